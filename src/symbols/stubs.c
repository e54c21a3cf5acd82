/*
 * Linkers differ in the size and order of stubs and in what they put first. But every stub holds
 * one jump through a slot, and the slot's relocation names the target.
 */
#include "symbols/stubs.h"

#include "base/scope.h"
#include "base/text.h"
#include "symbols/sections.h"

#define JUMP_SIZE 6

DEFINE_MAP(slots, uint64_t, const char *);

struct machine {
    unsigned number;
    uint64_t jump_slot, global, indirect; /* types of relocation */
    struct error *(*read)(struct stubs *stubs, struct cursor code, uint64_t base,
                          const struct slots *slots);
};

bool stubs_are_in(const char *section_name)
{
    return !strcmp(section_name, ".plt") || !strcmp(section_name, ".iplt") ||
           text_starts_with(section_name, ".plt.");
}

static const char *target_of(const struct machine *machine, Elf *elf, Elf_Scn *symbols,
                             const GElf_Rela *relocation, const struct symbol_table *table)
{
    uint64_t type = GELF_R_TYPE(relocation->r_info);
    if (type == machine->indirect) {
        /* An indirect function's symbol lies at its resolver. */
        uint64_t resolver = (uint64_t)relocation->r_addend;
        const struct table_symbol *symbol = symbol_table_find(table, resolver);
        return symbol && symbol->address == resolver ? symbol->name : NULL;
    }
    GElf_Shdr header;
    GElf_Sym symbol;
    if ((type != machine->jump_slot && type != machine->global) ||
        !gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static struct error *read_slots(struct slots *slots, const struct machine *machine, Elf *elf,
                                const struct symbol_table *table)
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
            const char *target = target_of(machine, elf, symbols, &relocation, table);
            if (!target || !*target)
                continue;
            struct slots_entry *slot;
            TRY(slots_insert(slots, relocation.r_offset, &slot));
            slot->value = target;
        }
    }
    return NULL;
}

static struct error *add_stub(struct stubs *stubs, uint64_t start, uint64_t end, const char *target)
{
    TRY(ranges_add(&stubs->extents, start, end, stubs->targets.count));
    return stub_targets_push(&stubs->targets, target);
}

/* jmp *slot(%rip) */
static struct error *read_x86_64(struct stubs *stubs, struct cursor code, uint64_t base,
                                 const struct slots *slots)
{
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
        TRY(add_stub(stubs, base + start, base + start + size, slot->value));
    }
    return NULL;
}

/* 0 outside the section. */
static uint32_t word_at(struct cursor code, size_t at)
{
    cursor_take(&code, at);
    return cursor_u32(&code);
}

/* [bti c]; adrp x16, slot; ldr x17, [x16, #:lo12:slot]; [add x16, ...]; [autia1716]; br x17 */
static struct error *read_aarch64(struct stubs *stubs, struct cursor code, uint64_t base,
                                  const struct slots *slots)
{
    static const uint32_t bti_c = 0xd503245f, br_x17 = 0xd61f0220;
    for (size_t at = 0; at < code.left; at += 4) {
        uint32_t adrp = word_at(code, at), load = word_at(code, at + 4);
        if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
            continue;
        int64_t pages = (int64_t)((int32_t)(adrp << 8) >> 13) * 4 + (adrp >> 29 & 3);
        uint64_t page = ((base + at) & ~UINT64_C(0xfff)) + (uint64_t)pages * 4096;
        const struct slots_entry *slot =
            slots_find(slots, page + 8 * (uint64_t)(load >> 10 & 0xfff));
        if (!slot)
            continue;
        size_t start = at && word_at(code, at - 4) == bti_c ? at - 4 : at, last = at + 8;
        while (last < at + 16 && word_at(code, last) != br_x17)
            last += 4;
        TRY(add_stub(stubs, base + start, base + last + 4, slot->value));
    }
    return NULL;
}

static const struct machine *machine_of(Elf *elf)
{
    static const struct machine machines[] = {
        {EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE, read_x86_64},
        {EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE, read_aarch64},
    };
    GElf_Ehdr file;
    for (size_t i = 0; i < COUNT_OF(machines) && gelf_getehdr(elf, &file); i++)
        if (file.e_machine == machines[i].number)
            return &machines[i];
    return NULL;
}

struct error *stubs_init(struct stubs *stubs, Elf *elf, const struct symbol_table *table)
{
    const struct machine *machine = machine_of(elf);
    if (!machine)
        return NULL;
    AUTO(slots) struct slots slots = {0};
    TRY(read_slots(&slots, machine, elf, table));
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (stubs_are_in(section_name(elf, section)) && gelf_getshdr(section, &header))
            TRY(machine->read(stubs, section_bytes(section), header.sh_addr, &slots));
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
