#include "symbols/module.h"

#include <elfutils/libdwelf.h>

#include "base/scope.h"
#include "binary/binary.h"
#include "symbols/files.h"
#include "symbols/sections.h"

/* The first problem stands: later ones tend to follow from it. */
static struct error *set_problem(struct module *module, const char *before, const char *subject,
                                 const char *after)
{
    if (module->shown.problem)
        return NULL;
    AUTO_FREE char *problem = NULL;
    TRY(text_set(&problem, "%s %s%s%s", module->shown.name, before, subject, after));
    return text_pool_intern(module->texts, problem, &module->shown.problem);
}

static struct error *set_damaged(struct module *module)
{
    return set_problem(module, "has debug information that is damaged or in an unknown format", "",
                       ", so lines are missing: rebuild it with -g and profile again");
}

struct error *module_check_units(struct module *module)
{
    if (module->units.damaged)
        return set_damaged(module);
    if (module->units.missing_dwo)
        return set_problem(module, "needs ", module->units.missing_dwo,
                           ", which is gone or from another build, so inlined functions count as "
                           "their callers: restore it, or build without -gsplit-dwarf");
    return NULL;
}

static struct error *open_dwarf(struct module *module, Elf *elf, const char *path)
{
    if (!(module->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL)))
        return set_damaged(module);
    const char *link;
    const void *id;
    if (dwelf_dwarf_gnu_debugaltlink(module->dwarf, &link, &id) > 0) {
        /* Left to itself, libdw would take any file of that name. */
        TRY(files_find_shared(module->dwarf, path, module->tried, &module->shared));
        if (module->shared)
            module->shared_dwarf = dwarf_begin_elf(module->shared, DWARF_C_READ, NULL);
        if (!module->shared_dwarf)
            return set_problem(module, "has no lines, since its shared debug file ", link,
                               " is gone or from another build: put it in a folder named in "
                               "RANKPROF_DEBUG_DIRS");
        dwarf_setalt(module->dwarf, module->shared_dwarf);
    }
    TRY(units_init(&module->units, module->dwarf, module->built, &module->code, module->texts,
                   module->tried));
    module->shown.has_lines = module->units.extents.count > 0;
    return module_check_units(module);
}

static struct error *explain_missing_files(struct module *module)
{
    const char *path = module->shown.path;
    if (!module->build && !module->debug)
        return set_problem(module, "has no names, since the build that ran is no longer at ", path,
                           " and the profile has no copy: report on a machine that has that build, "
                           "or copy it to a folder named in RANKPROF_DEBUG_DIRS");
    /* Nearly every system library links to a debug file that nobody has installed. */
    GElf_Word checksum;
    const char *link = module->build ? dwelf_elf_gnu_debuglink(module->build, &checksum) : NULL;
    if (link && !module->debug && !binary_path_is_system(path))
        return set_problem(module, "has no lines, since its debug file ", link,
                           " is gone or from another build: put it beside the binary, or in a "
                           "folder named in RANKPROF_DEBUG_DIRS");
    return NULL;
}

struct error *module_open(struct module *module, const char *archive)
{
    const char *path = module->shown.path;
    if (!module->id[0] && path[0] == '[')
        return NULL; /* no file: code that the program made itself */
    if (!module->id[0])
        return set_problem(module, "has no names, since ", path,
                           " could not be read during the run: keep it in place and readable, and "
                           "profile again");

    TRY(files_find_build(archive, path, module->id, module->tried, &module->build, &module->built));
    /* People know libgomp.so.1.0.0 as libgomp.so.1. */
    const char *soname = sections_soname(module->build);
    if (soname && *soname && text_starts_with(module->shown.name, soname))
        module->shown.name = soname;

    AUTO_FREE char *debug_path = NULL;
    if (!section_of_dwarf(module->build, "info"))
        TRY(files_find_debug(module->build, path, module->id, module->tried, &module->debug,
                             &debug_path));
    TRY(sections_list_code(module->build ? module->build : module->debug, &module->code));
    TRY(symbol_table_init(&module->table, module->build, module->debug, &module->code));

    if (section_of_dwarf(module->build, "info"))
        return open_dwarf(module, module->build, path);
    if (section_of_dwarf(module->debug, "info"))
        return open_dwarf(module, module->debug, debug_path);
    return explain_missing_files(module);
}

void module_deinit(struct module *module)
{
    vector_for_each (entry, &module->functions)
        free(entry->value);
    function_map_deinit(&module->functions);
    function_map_deinit(&module->known);
    text_vector_deinit(&module->shown.compilers);
    stubs_deinit(&module->stubs);
    ranges_deinit(&module->frames);
    units_deinit(&module->units);
    symbol_table_deinit(&module->table);
    ranges_deinit(&module->code);
    dwarf_end(module->dwarf);
    dwarf_end(module->shared_dwarf);
    elf_end(module->shared);
    elf_end(module->debug);
    elf_end(module->build);
}

struct error *module_function(struct module *module, struct function_facts facts,
                              struct symbol_function **function)
{
    const char *identity;
    TRY(text_pool_intern(module->texts, facts.identity, &identity));
    struct function_map_entry *entry;
    TRY(function_map_insert(&module->functions, identity, &entry));
    if (!entry->value) {
        struct function *made = malloc(sizeof *made);
        if (!made)
            return error_no_memory();
        *made = (struct function){.shown.module = &module->shown, .identity = identity};
        entry->value = &made->shown;
    }

    struct symbol_function *found = *function = entry->value;
    if (!found->name)
        TRY(text_pool_intern(module->texts, facts.name, &found->name));
    if (!found->symbol && facts.symbol)
        TRY(text_pool_intern(module->texts, facts.symbol, &found->symbol));
    if (!found->file) {
        found->file = facts.file;
        found->line = facts.line;
    }
    return NULL;
}

struct error *module_region(struct module *module, struct function_facts parent,
                            struct symbol_function **function)
{
    AUTO_FREE char *identity = NULL;
    AUTO_FREE char *name = NULL;
    TRY(text_set(&identity, "%s" SYMBOL_REGION_SUFFIX, parent.identity));
    TRY(text_set(&name, "%s" SYMBOL_REGION_SUFFIX, parent.name));
    parent.identity = identity;
    parent.name = name;
    return module_function(module, parent, function);
}
