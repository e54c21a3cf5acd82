#include "symbols/compilation.h"

#include <dwarf.h>

#include "base/scope.h"
#include "symbols/module.h"
#include "symbols/paths.h"

struct error *symbolizer_unit(struct symbol_module *module, uint64_t address,
                              struct symbol_unit *found)
{
    struct module *own = (struct module *)module;
    struct unit *unit = NULL;
    *found = (struct symbol_unit){0};
    if (own->opened)
        TRY(units_find(&own->units, address, &unit));
    if (!unit)
        return NULL;
    const char *name = entry_text(&unit->root, DW_AT_name);
    const char *folder = entry_text(&unit->skeleton, DW_AT_comp_dir);
    const char *compiler = entry_text(&unit->root, DW_AT_producer);
    AUTO_FREE char *path = NULL;
    if (!name || !folder || !compiler)
        return NULL;
    TRY(source_path_set(&path, folder, name));
    TRY(text_pool_intern(own->texts, path, &found->source));
    TRY(text_pool_intern(own->texts, folder, &found->folder));
    return text_pool_intern(own->texts, compiler, &found->compiler);
}
