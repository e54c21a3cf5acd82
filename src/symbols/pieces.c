/* A module's machine code, cut into pieces where symbols or unwind information start and end. */
#include "symbols/module.h"
#include "symbols/sections.h"

const char *symbol_module_id(const struct symbol_module *module)
{
    return ((const struct module *)module)->id;
}

struct cursor symbol_module_bytes(const struct symbol_module *module, uint64_t address)
{
    Elf *elf = ((const struct module *)module)->build;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
            header.sh_type == SHT_PROGBITS && address - header.sh_addr < header.sh_size) {
            struct cursor bytes = section_bytes(section);
            cursor_take(&bytes, address - header.sh_addr);
            return bytes;
        }
    }
    return cursor_over(NULL, 0);
}

/* Narrows `gap` to what lies between the ranges on both sides of `address`. */
static void keep_between(const struct ranges *ranges, uint64_t address, struct range *gap)
{
    const struct range *before = ranges_before(ranges, address);
    size_t next = before ? (size_t)(before - ranges->items) + 1 : 0;
    if (before)
        gap->start = MAX(gap->start, before->end <= address ? before->end : before->start);
    if (next < ranges->count)
        gap->end = MIN(gap->end, ranges->items[next].start);
}

static struct range extent_around(const struct module *module, struct range section,
                                  uint64_t address)
{
    const struct range *found = ranges_find(&module->stubs.extents, address);
    if (found)
        return *found;
    found = ranges_find(&module->table.extents, address);
    if (found && module->table.symbols.items[found->value].size)
        return *found;
    if ((found = ranges_find(&module->frames, address)))
        return *found;
    keep_between(&module->frames, address, &section);
    keep_between(&module->table.extents, address, &section);
    return section;
}

struct error *symbolizer_name_code(struct symbolizer *symbolizer, struct symbol_module *module,
                                   uint64_t address, const char **name)
{
    struct module *own = (struct module *)module;
    const struct function_facts *function;
    if (!own->opened) {
        own->opened = true;
        TRY(module_open(own, symbolizer->archive));
    }
    TRY(function_from_symbols(own, address, &function));
    *name = function->name;
    return NULL;
}

struct error *symbolizer_piece(struct symbolizer *symbolizer, struct symbol_module *module,
                               uint64_t address, struct symbol_piece *piece)
{
    const struct module *own = (struct module *)module;
    const char *name;
    /* This reads the stubs or the unwind information, if the address needs them. */
    TRY(symbolizer_name_code(symbolizer, module, address, &name));
    *piece = (struct symbol_piece){0};
    const struct range *section = ranges_find(&own->code, address);
    GElf_Ehdr header;
    if (!section || !gelf_getehdr(own->build, &header))
        return NULL;
    struct range extent = extent_around(own, *section, address);
    struct cursor bytes = symbol_module_bytes(module, extent.start);
    if (bytes.left >= extent.end - extent.start)
        *piece = (struct symbol_piece){extent.start, extent.end, bytes.at, header.e_machine};
    return NULL;
}
