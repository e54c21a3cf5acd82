/* Names a function without DWARF: by its stub, its symbol or its start. */
#include <inttypes.h>

#include "base/scope.h"
#include "symbols/module.h"
#include "symbols/names.h"
#include "symbols/sections.h"

static struct error *from_name(struct module *module, const char *name,
                               const struct function_facts **function)
{
    return module_function(module, (struct function_facts){.identity = name, .name = name},
                           function);
}

static struct error *name_by_start(struct module *module, uint64_t start, char **name)
{
    return text_set(name, "%s+0x%" PRIx64, module->shown.name, start);
}

static struct error *from_stub(struct module *module, uint64_t address,
                               const struct function_facts **function)
{
    if (!module->has_stubs) {
        module->has_stubs = true;
        TRY(stubs_init(&module->stubs, module->build, &module->table));
    }
    AUTO_FREE char *name = NULL;
    const char *target = stubs_find(&module->stubs, address);
    if (!target) { /* the code that binds stubs on their first use */
        TRY(text_set(&name, "%s@plt", module->shown.name));
        return from_name(module, name, function);
    }
    AUTO(source_name) struct source_name source = {0};
    AUTO_FREE char *identity = NULL;
    TRY(source_name_init(&source, target, module->table.has_fortran));
    TRY(text_set(&name, "%s@plt", source.name));
    TRY(text_set(&identity, "%s@plt", source.signature));
    return module_function(module, (struct function_facts){.identity = identity, .name = name},
                           function);
}

/* Adds to a signature what tells a static function from others of its name. */
static struct error *add_origin(struct module *module, const struct table_symbol *symbol,
                                struct source_name *source)
{
    if (symbol->reach != REACH_LOCAL)
        return NULL;
    /* `strip -g` removes the names of files, and then only addresses differ. */
    const struct table_symbol *found;
    TRY(symbol_table_find_name(&module->table, symbol->name, symbol->file, &found));
    if (found != symbol)
        return text_set(&source->signature, "%s\n0x%" PRIx64, source->signature, symbol->address);

    /* Clones and regions are local even if their function is not. They belong to a static function
     * of their own file if there is one, and else to a global one if there is one. */
    TRY(symbol_table_find_name(&module->table, source->symbol, symbol->file, &found));
    if (!found)
        TRY(symbol_table_find_name(&module->table, source->symbol, 0, &found));
    uint32_t file = found ? found->file : symbol->file;
    return file ? text_set(&source->signature, "%s\n%" PRIu32, source->signature, file) : NULL;
}

static struct error *from_symbol(struct module *module, const struct table_symbol *symbol,
                                 const struct function_facts **function)
{
    AUTO(source_name) struct source_name source = {0};
    TRY(source_name_init(&source, symbol->name, module->table.has_fortran));
    if (!source.name[0]) {
        TRY(name_by_start(module, symbol->address, &source.name));
        TRY(text_set(&source.signature, "%s", source.name));
    }
    TRY(add_origin(module, symbol, &source));
    struct function_facts facts = {
        .identity = source.signature,
        .name = source.name,
        .symbol = source.outlined ? symbol->name : source.symbol,
    };
    return (source.outlined ? module_region : module_function)(module, facts, function);
}

static struct error *from_known_symbol(struct module *module, const struct table_symbol *symbol,
                                       const struct function_facts **function)
{
    struct facts_map_entry *known;
    TRY(facts_map_insert(&module->known, symbol, &known));
    if (!known->value)
        TRY(from_symbol(module, symbol, &known->value));
    *function = known->value;
    return NULL;
}

/* Where the code around `address` starts that neither a symbol nor unwind information covers. */
static uint64_t start_of_gap(const struct module *module, const struct range *section,
                             uint64_t address)
{
    const struct range *frame = ranges_before(&module->frames, address);
    const struct range *symbol = ranges_before(&module->table.extents, address);
    uint64_t start = MAX(section->start, frame ? frame->end : 0);
    return symbol && symbol->end <= address ? MAX(start, symbol->end) : start;
}

/* On many kernels an export of the vdso is one jump, to a function that has no symbol. */
static const struct table_symbol *find_vdso_export(const struct module *module, uint64_t start)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, jump = 0xe9;
    if (strcmp(module->shown.path, "[vdso]") != 0)
        return NULL;
    vector_for_each (extent, &module->table.extents) {
        const struct range *section = ranges_find(&module->code, extent->start);
        struct cursor bytes = section_bytes(elf_getscn(module->build, section->value));
        cursor_take(&bytes, extent->start - section->start);
        struct cursor in = cursor_take(&bytes, extent->end - extent->start);
        if (in.left > sizeof endbr64 && !memcmp(in.at, endbr64, sizeof endbr64))
            cursor_take(&in, sizeof endbr64);
        if (in.left == 5 && cursor_unsigned(&in, 1) == jump &&
            extent->end + (uint64_t)(int64_t)(int32_t)cursor_u32(&in) == start)
            return &module->table.symbols.items[extent->value];
    }
    return NULL;
}

struct error *function_from_symbols(struct module *module, uint64_t address,
                                    const struct function_facts **function)
{
    AUTO_FREE char *name = NULL;
    const struct range *section = ranges_find(&module->code, address);
    if (!section) {
        /* Nothing says where functions start, and a row for each address would hide the total. */
        const char *own = module->shown.name;
        TRY(own[0] == '[' ? text_set(&name, "%s", own) : text_set(&name, "[%s]", own));
        return from_name(module, name, function);
    }
    if (stubs_are_in(section_name(module->build, elf_getscn(module->build, section->value))))
        return from_stub(module, address, function);

    const struct table_symbol *symbol = symbol_table_find(&module->table, address);
    if (symbol && symbol->size)
        return from_known_symbol(module, symbol, function);

    if (!module->has_frames) {
        module->has_frames = true;
        TRY(sections_list_frames(module->build, &module->code, &module->frames));
    }
    /* A symbol without a size ends, at the latest, where unwind information starts a function. */
    const struct range *frame = ranges_before(&module->frames, address);
    if (symbol && (!frame || frame->start <= symbol->address))
        return from_known_symbol(module, symbol, function);

    frame = ranges_find(&module->frames, address);
    if (frame && (symbol = find_vdso_export(module, frame->start)))
        return from_known_symbol(module, symbol, function);
    TRY(name_by_start(module, frame ? frame->start : start_of_gap(module, section, address),
                      &name));
    return from_name(module, name, function);
}
