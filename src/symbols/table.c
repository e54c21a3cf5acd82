#include "symbols/table.h"

#include <strings.h>

#include "symbols/names.h"
#include "symbols/sections.h"

static bool is_fortran_file(const char *name)
{
    static const char *const endings[] = {".f",   ".for", ".ftn", ".fpp", ".f77",
                                          ".f90", ".f95", ".f03", ".f08", ".f18"};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (!strcasecmp(ending, endings[i]))
            return true;
    return !strcmp(name, "FIRModule"); /* flang's name for every file */
}

static bool names_code(const GElf_Sym *symbol, const char *name, const struct ranges *code)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    /* Assemblers and compiler plug-ins leave marks such as $x, .L3 and .annobin_main.c. */
    bool label = type == STT_NOTYPE && name[0] != '$' && name[0] != '.';
    return (type == STT_FUNC || type == STT_GNU_IFUNC || label) && name[0] && name[0] != '@' &&
           symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
           ranges_find(code, symbol->st_value);
}

static enum symbol_reach reach_of(const GElf_Sym *symbol)
{
    int binding = GELF_ST_BIND(symbol->st_info);
    return binding == STB_LOCAL ? REACH_LOCAL : binding == STB_WEAK ? REACH_WEAK : REACH_GLOBAL;
}

static struct error *read_symbols(struct symbol_table *table, Elf *elf, const char *section_name,
                                  const struct ranges *code)
{
    Elf_Scn *section = section_named(elf, section_name);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    if (!data || !gelf_getshdr(section, &header))
        return NULL;
    uint32_t file = 0;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (!name)
            continue;
        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
            /* After a file without a name come the symbols that the linker made local. */
            file = name[0] ? (uint32_t)i : 0;
            table->has_fortran |= is_fortran_file(name);
        } else if (names_code(&symbol, name, code)) {
            enum symbol_reach reach = reach_of(&symbol);
            bool hidden = GELF_ST_VISIBILITY(symbol.st_other) != STV_DEFAULT;
            TRY(table_symbols_push(&table->symbols,
                                   (struct table_symbol){
                                       .name = name,
                                       .address = symbol.st_value,
                                       .size = symbol.st_size,
                                       .file = reach != REACH_LOCAL || hidden ? 0 : file,
                                       .reach = reach,
                                       .label = GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE,
                                   }));
        }
    }
    return NULL;
}

/* Negative if `a` is the better name for their common address. */
static int compare_aliases(const struct table_symbol *a, const struct table_symbol *b)
{
    int order = COMPARE(!a->size, !b->size);
    if (!order)
        order = COMPARE(a->label, b->label);
    if (!order)
        order = COMPARE(symbol_decoration(a->name), symbol_decoration(b->name));
    if (!order)
        order = COMPARE(b->reach, a->reach); /* memcmp before bcmp */
    if (!order)
        order = COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
    return order ? order : strcmp(b->name, a->name); /* mpi_send before MPI_SEND */
}

static int by_address(const void *left, const void *right)
{
    const struct table_symbol *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : compare_aliases(a, b);
}

static struct error *list_extents(struct symbol_table *table, const struct ranges *code)
{
    const struct table_symbol *symbols = table->symbols.items;
    size_t count = table->symbols.count;
    uint64_t covered = 0;
    for (size_t best = 0, next; best < count; best = next) {
        uint64_t start = symbols[best].address, size = 0;
        for (next = best; next < count && symbols[next].address == start; next++)
            size = MAX(size, symbols[next].size);
        if (!size && start < covered)
            continue; /* a label inside a function */
        uint64_t end = size ? start + size : next < count ? symbols[next].address : UINT64_MAX;
        end = MIN(end, ranges_find(code, start)->end);
        TRY(ranges_add(&table->extents, start, end, best));
        covered = MAX(covered, end);
    }
    ranges_finish(&table->extents);
    return NULL;
}

struct error *symbol_table_init(struct symbol_table *table, Elf *build, Elf *debug,
                                const struct ranges *code)
{
    TRY(read_symbols(table, debug, ".symtab", code));
    if (!table->symbols.count)
        TRY(read_symbols(table, build, ".symtab", code));
    if (!table->symbols.count)
        TRY(read_symbols(table, build, ".dynsym", code));
    table_symbols_sort(&table->symbols, by_address);
    return list_extents(table, code);
}

void symbol_table_deinit(struct symbol_table *table)
{
    table_symbols_deinit(&table->symbols);
    ranges_deinit(&table->extents);
    table_names_deinit(&table->names);
}

const struct table_symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    const struct range *extent = ranges_find(&table->extents, address);
    return extent ? &table->symbols.items[extent->value] : NULL;
}

static uint64_t name_key(const char *name, uint32_t file)
{
    return hash_bytes(name, strcspn(name, "@")) + file;
}

struct error *symbol_table_find_name(struct symbol_table *table, const char *name, uint32_t file,
                                     const struct table_symbol **symbol)
{
    struct table_names_entry *entry;
    if (!table->names.count) {
        vector_for_each (each, &table->symbols) {
            size_t before = table->names.count;
            TRY(table_names_insert(&table->names, name_key(each->name, each->file), &entry));
            if (table->names.count > before ||
                each->reach > table->symbols.items[entry->value].reach)
                entry->value = (uint32_t)(each - table->symbols.items);
        }
    }
    entry = table_names_find(&table->names, name_key(name, file));
    *symbol = entry ? &table->symbols.items[entry->value] : NULL;
    return NULL;
}
