#include "symbols/symbols.h"

#include <dwarf.h>

#include "base/scope.h"
#include "symbols/module.h"

struct module_key {
    const char *path, *id; /* interned */
};

DEFINE_MAP(module_map, struct module_key, struct module *);

struct symbolizer {
    char *archive;
    struct text_pool texts;
    struct module_map modules;
    struct text_vector consulted;
};

struct error *symbolizer_create(const char *archive, struct symbolizer **symbolizer)
{
    elf_version(EV_CURRENT);
    AUTO_FREE struct symbolizer *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    TRY(text_set(&made->archive, "%s", archive));
    *symbolizer = TAKE(made);
    return NULL;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    vector_for_each (entry, &symbolizer->modules) {
        if (entry->value)
            module_deinit(entry->value);
        free(entry->value);
    }
    module_map_deinit(&symbolizer->modules);
    text_pool_deinit(&symbolizer->texts);
    text_list_deinit(&symbolizer->consulted);
    free(symbolizer->archive);
    free(symbolizer);
}

const struct text_vector *symbolizer_consulted(const struct symbolizer *symbolizer)
{
    return &symbolizer->consulted;
}

struct error *symbolizer_module(struct symbolizer *symbolizer, const char *path, const char *id,
                                struct symbol_module **module)
{
    struct module_key key;
    const char *name;
    TRY(text_pool_intern(&symbolizer->texts, path, &key.path));
    TRY(text_pool_intern(&symbolizer->texts, id, &key.id));
    TRY(text_pool_intern(&symbolizer->texts, basename(path), &name));
    struct module_map_entry *entry;
    TRY(module_map_insert(&symbolizer->modules, key, &entry));
    if (!entry->value) {
        if (!(entry->value = malloc(sizeof *entry->value)))
            return error_no_memory();
        *entry->value = (struct module){
            .shown = {.path = key.path, .name = name},
            .id = key.id,
            .texts = &symbolizer->texts,
            .tried = &symbolizer->consulted,
        };
    }
    *module = &entry->value->shown;
    return NULL;
}

static struct error *note_compiler(struct module *module, struct unit *unit)
{
    const char *compiler = entry_text(&unit->root, DW_AT_producer);
    if (!compiler)
        return NULL;
    TRY(text_pool_intern(module->texts, compiler, &compiler));
    vector_for_each (noted, &module->shown.compilers)
        if (*noted == compiler)
            return NULL;
    return text_vector_push(&module->shown.compilers, (char *)compiler);
}

static struct error *add_place(struct symbol_places *places, struct symbol_place place)
{
    /* Compilers give line 0 to an instruction that serves several lines. Its neighbour's line would
     * be a guess. */
    if (!place.line || !place.file) {
        place.file = place.function->file ? place.function->file : place.file;
        place.line = 0;
    }
    /* gcc splits a function and inlines one part into the other, and clang wraps a region in a
     * second one. Neither is a call in the source. */
    struct symbol_place *inner = places->count ? &places->items[places->count - 1] : NULL;
    if (inner && inner->function == place.function &&
        (place.line == place.function->line ||
         strstr(place.function->name, SYMBOL_REGION_SUFFIX))) {
        inner->inlined = place.inlined;
        return NULL;
    }
    return symbol_places_push(places, place);
}

/* Innermost first. */
static struct error *add_places(struct module *module, uint64_t address,
                                struct symbol_places *places)
{
    struct symbol_place place = {0};
    struct symbol_function *function = NULL;
    const struct scope *scope = NULL;
    struct unit *unit;
    TRY(units_find(&module->units, address, &unit));
    if (unit) {
        const struct line_row *row = line_table_find(&unit->lines, address);
        if (row) {
            TRY(units_path(&module->units, unit->root.cu, row->file, &place.file));
            place.line = row->line;
        }
        /* An assembler describes each alias as a function; the symbol table picks the best. */
        if (dwarf_srclang(&unit->root) != DW_LANG_Mips_Assembler) {
            TRY(note_compiler(module, unit));
            scope = unit_scope_at(unit, address);
        }
    }

    for (; scope; scope = unit_scope_parent(unit, scope)) {
        Dwarf_Die entry = unit_scope_entry(unit, scope);
        TRY(function_from_dwarf(module, entry, address, &function));
        if (dwarf_tag(&entry) != DW_TAG_inlined_subroutine)
            break;
        place.function = TAKE(function);
        place.inlined = true;
        if (place.function)
            TRY(add_place(places, place));
        TRY(units_entry_path(&module->units, &entry, DW_AT_call_file, &place.file));
        place.line = (uint32_t)entry_number(&entry, DW_AT_call_line);
    }
    if (!function)
        TRY(function_from_symbols(module, address, &function));
    place.function = function;
    place.inlined = false;
    return add_place(places, place);
}

struct error *symbolizer_look_up(struct symbolizer *symbolizer, struct symbol_module *module,
                                 uint64_t address, struct symbol_places *places)
{
    struct module *own = (struct module *)module;
    if (!own->opened) {
        own->opened = true;
        TRY(module_open(own, symbolizer->archive));
    }
    places->count = 0;
    TRY(add_places(own, address, places));
    for (size_t low = 0, high = places->count - 1; low < high; low++, high--) {
        struct symbol_place inner = places->items[low];
        places->items[low] = places->items[high];
        places->items[high] = inner;
    }
    return module_check_units(own);
}
