#include "unwind/code.h"

#include <gelf.h>

#include "base/text.h"
#include "unwind/cfi.h"

/* The loader's entry has no CFI, and calls its helpers within this many bytes. */
#define ENTRY_SIZE 128

static struct error *read_sections(struct code *code)
{
    size_t names;
    if (elf_getshdrstrndx(code->elf, &names))
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(code->elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(code->elf, names, header.sh_name) : NULL;
        if (!name)
            continue;
        if (text_starts_with(name, ".plt") || !strcmp(name, ".iplt"))
            TRY(code_ranges_push(&code->stubs, (struct code_range){header.sh_addr,
                                                                   header.sh_addr + header.sh_size,
                                                                   header.sh_offset}));
        /* These have no CFI, and their first instruction often takes a library's first page fault.
         */
        if (!strcmp(name, ".init") || !strcmp(name, ".fini"))
            TRY(code_ranges_push(
                &code->stubs,
                (struct code_range){header.sh_addr, header.sh_addr + 1, header.sh_offset}));
        if (!strcmp(name, ".debug_frame"))
            code->debug_frame_unread = true;
    }
    return NULL;
}

struct error *code_init(struct code *code, Elf *elf, code_reader *read, void *context)
{
    *code = (struct code){.elf = elf, .read = read, .context = context};
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            TRY(code_ranges_push(&code->segments,
                                 (struct code_range){segment.p_vaddr,
                                                     segment.p_vaddr + segment.p_filesz,
                                                     segment.p_offset}));
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64)
        return NULL;
    code->entry = header.e_entry;
    code->starts = function_starts_of(elf);
    code->eh_frame = dwarf_getcfi_elf(elf);
    return read_sections(code);
}

void code_deinit(struct code *code)
{
    if (code->eh_frame)
        dwarf_cfi_end(code->eh_frame);
    dwarf_end(code->dwarf);
    code_ranges_deinit(&code->segments);
    code_ranges_deinit(&code->stubs);
    code_rows_deinit(&code->rows);
    code_sites_deinit(&code->sites);
    code_rules_deinit(&code->rules);
    code_verdicts_deinit(&code->verdicts);
    *code = (struct code){0};
}

static const struct code_range *range_holding(const struct code_ranges *ranges, uint64_t address)
{
    vector_for_each (range, ranges)
        if (address >= range->start && address < range->end)
            return range;
    return NULL;
}

const struct code_range *code_segment(const struct code *code, uint64_t address)
{
    return range_holding(&code->segments, address);
}

bool code_is_stub(const struct code *code, uint64_t address)
{
    return range_holding(&code->stubs, address);
}

static struct rule rule_make(struct code *code, uint64_t address, uint64_t *end)
{
    struct rule rule = cfi_rule(code->eh_frame, address, end);
    if (rule.kind != RULE_NONE)
        return rule;
    if (code_is_stub(code, address)) /* lld and mold describe no stubs */
        return rule_at_entry;
    if (code->entry && address - code->entry < ENTRY_SIZE &&
        function_starts_find(&code->starts, address) <= code->entry)
        return (struct rule){.kind = RULE_ROOT};
    /* Last, since opening the DWARF inflates all its compressed sections. */
    if (code->debug_frame_unread) {
        code->debug_frame_unread = false;
        code->dwarf = dwarf_begin_elf(code->elf, DWARF_C_READ, NULL);
    }
    return cfi_rule(dwarf_getcfi(code->dwarf), address, end);
}

static struct code_facts *facts_of(struct code *code, uint64_t address)
{
    struct code_sites_entry *site;
    struct error *error = code_sites_insert(&code->sites, address, &site);
    if (!error)
        return &site->value;
    error_free(error);
    return NULL;
}

/* Most of a function shares one row, and asking libdw is slow. It reports a wrong start for rows
 * after DW_CFA_restore_state, so a row starts at the lowest address that was asked for. */
static struct error *rule_find(struct code *code, uint64_t address, uint32_t *rule)
{
    struct code_rows *rows = &code->rows;
    struct code_rules_entry *entry;
    TRY(code_rows_reserve(rows, rows->count + 1));
    struct code_row *next = rows->items, *const last = rows->items + rows->count;
    for (struct code_row *high = last; next < high;) {
        struct code_row *middle = next + (high - next) / 2;
        if (middle->start + middle->size > address)
            high = middle;
        else
            next = middle + 1;
    }
    if (next == last || next->start > address) {
        uint64_t end;
        TRY(code_rules_insert(&code->rules, rule_make(code, address, &end), &entry));
        if (next == last || next->start + next->size != end) {
            end = next == last ? end : MIN(end, next->start);
            memmove(next + 1, next, (size_t)(last - next) * sizeof *next);
            rows->count++;
        }
        *next = (struct code_row){address, (uint32_t)(end - address),
                                  (uint32_t)(entry - code->rules.items) + 1};
    }
    *rule = next->rule;

    struct rule mended;
    if (arch_mend_rule(code, address, &code->rules.items[next->rule - 1].key, &mended)) {
        TRY(code_rules_insert(&code->rules, mended, &entry));
        *rule = (uint32_t)(entry - code->rules.items) + 1;
    }
    return NULL;
}

const struct rule *code_rule(struct code *code, uint64_t address)
{
    static const struct rule none = {.kind = RULE_NONE};
    struct code_facts *facts = code->elf ? facts_of(code, address) : NULL;
    if (facts && !facts->rule)
        error_free(rule_find(code, address, &facts->rule));
    return facts && facts->rule ? &code->rules.items[facts->rule - 1].key : &none;
}

uint32_t *site_tag(struct site site)
{
    struct code_facts *facts = facts_of(site.code, site.address);
    return facts ? &facts->tag : NULL;
}

bool code_read(struct code *code, uint64_t address, void *bytes, size_t size)
{
    const struct code_range *segment = code_segment(code, address + size - 1);
    return segment &&
           code->read(code->context, address - segment->start + segment->file_offset, bytes, size);
}

static enum arch_call site_call(struct site site, uint64_t *target)
{
    struct code *code = site.code;
    const struct code_range *segment = code_segment(code, site.address);
    struct code_facts *facts = segment ? facts_of(code, site.address) : NULL;
    if (!facts)
        return ARCH_NO_CALL;
    uint64_t next = site.address + 1;
    if (!facts->call) {
        uint8_t bytes[ARCH_CALL_BYTES];
        int64_t distance = 0;
        int64_t lowest = (int64_t)(code->segments.items[0].start - next);
        int64_t highest = (int64_t)(code->segments.items[code->segments.count - 1].end - next);
        facts->call = 1 + (code_read(code, next - sizeof bytes, bytes, sizeof bytes)
                               ? arch_call_before(bytes, lowest, highest, &distance)
                               : ARCH_NO_CALL);
        facts->target = (int32_t)distance;
        if (facts->call == 1 + ARCH_DIRECT_CALL && arch_is_veneer(code, next + (uint64_t)distance))
            facts->call = 1 + ARCH_INDIRECT_CALL;
    }
    *target = next + (uint64_t)(int64_t)facts->target;
    return facts->call - 1;
}

bool site_is_call(struct site site)
{
    uint64_t target;
    return site_call(site, &target) != ARCH_NO_CALL;
}

enum edge site_edge(struct site caller, struct site callee)
{
    struct code *code = caller.code;
    uint64_t target;
    enum arch_call call = site_call(caller, &target);
    if (call == ARCH_NO_CALL)
        return EDGE_MISMATCH;
    if (call == ARCH_INDIRECT_CALL || code_is_stub(code, target))
        return EDGE_POSSIBLE;
    if (callee.code != code || target > callee.address)
        return EDGE_MISMATCH;
    if (!code->starts.count)
        return EDGE_POSSIBLE;
    uint64_t start = function_starts_find(&code->starts, callee.address);
    /* Code without CFI is not in the table: it lies somewhere after the function that is. */
    const struct rule *rule = code_rule(code, callee.address);
    if (rule->kind == RULE_NONE || rule->undescribed)
        return target > start ? EDGE_PROVEN : EDGE_MISMATCH;
    return target == start ? EDGE_PROVEN : EDGE_MISMATCH;
}
