/*
 * Linkers differ in the size and order of stubs and in what they put first. But every stub holds
 * one `jmp *slot(%rip)`, and the slot's relocation names the target.
 */
#include "symbols/stubs.h"

#include "base/scope.h"
#include "base/text.h"
#include "symbols/sections.h"

#define JUMP_SIZE 6

DEFINE_MAP(slots, uint64_t, const char *);

bool stubs_are_in(const char *section_name)
{
    return !strcmp(section_name, ".plt") || !strcmp(section_name, ".iplt") ||
           text_starts_with(section_name, ".plt.");
}

static const char *target_of(Elf *elf, Elf_Scn *symbols, const GElf_Rela *relocation,
                             const struct symbol_table *table)
{
    uint64_t type = GELF_R_TYPE(relocation->r_info);
    if (type == R_X86_64_IRELATIVE) {
        /* An indirect function's symbol lies at its resolver. */
        uint64_t resolver = (uint64_t)relocation->r_addend;
        const struct table_symbol *symbol = symbol_table_find(table, resolver);
        return symbol && symbol->address == resolver ? symbol->name : NULL;
    }
    GElf_Shdr header;
    GElf_Sym symbol;
    if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
        !gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static struct error *read_slots(struct slots *slots, Elf *elf, const struct symbol_table *table)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            const char *target = target_of(elf, symbols, &relocation, table);
            if (!target || !*target)
                continue;
            struct slots_entry *slot;
            TRY(slots_insert(slots, relocation.r_offset, &slot));
            slot->value = target;
        }
    }
    return NULL;
}

static struct error *read_section(struct stubs *stubs, Elf_Scn *section, uint64_t base,
                                  const struct slots *slots)
{
    struct cursor code = section_bytes(section);
    for (size_t at = 0; at + JUMP_SIZE <= code.left; at++) {
        struct cursor in = cursor_over(code.at + at, JUMP_SIZE);
        if (cursor_unsigned(&in, 2) != 0x25ff)
            continue;
        uint64_t address = base + at + JUMP_SIZE + (uint64_t)(int64_t)(int32_t)cursor_u32(&in);
        const struct slots_entry *slot = slots_find(slots, address);
        if (!slot)
            continue;
        /* Stubs take 16 bytes, except those that are only the jump and a two-byte filler. */
        bool small = at % 8 == 0 && at + 8 <= code.left &&
                     (!memcmp(code.at + at + JUMP_SIZE, "\x66\x90", 2) ||
                      !memcmp(code.at + at + JUMP_SIZE, "\xcc\xcc", 2));
        size_t size = small ? 8 : 16, start = at - at % size;
        TRY(ranges_add(&stubs->extents, base + start, base + start + size, stubs->targets.count));
        TRY(stub_targets_push(&stubs->targets, slot->value));
    }
    return NULL;
}

struct error *stubs_init(struct stubs *stubs, Elf *elf, const struct symbol_table *table)
{
    GElf_Ehdr file;
    if (!gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64)
        return NULL;
    AUTO(slots) struct slots slots = {0};
    TRY(read_slots(&slots, elf, table));
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (stubs_are_in(section_name(elf, section)) && gelf_getshdr(section, &header))
            TRY(read_section(stubs, section, header.sh_addr, &slots));
    ranges_finish(&stubs->extents);
    return NULL;
}

void stubs_deinit(struct stubs *stubs)
{
    ranges_deinit(&stubs->extents);
    stub_targets_deinit(&stubs->targets);
}

const char *stubs_find(const struct stubs *stubs, uint64_t address)
{
    const struct range *extent = ranges_find(&stubs->extents, address);
    return extent ? stubs->targets.items[extent->value] : NULL;
}
