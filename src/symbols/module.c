#include "symbols/module.h"

#include <elfutils/libdwelf.h>

#include "base/scope.h"
#include "binary/binary.h"
#include "symbols/files.h"
#include "symbols/sections.h"

/* The first problem stands: later ones tend to follow from it. */
static struct error *word_problem(struct module *module, const char *before, const char *subject,
                                  const char *after, const char **problem)
{
    if (*problem)
        return NULL;
    AUTO_FREE char *text = NULL;
    TRY(text_set(&text, "%s %s%s%s", module->shown.name, before, subject, after));
    return text_pool_intern(module->texts, text, problem);
}

static struct error *set_problem(struct module *module, const char *before, const char *subject,
                                 const char *after)
{
    return word_problem(module, before, subject, after, &module->problem);
}

static struct error *word_damage(struct module *module, const char **problem)
{
    return word_problem(module, "has debug information that is damaged or in an unknown format", "",
                        ", so lines are missing: rebuild it with -g and profile again", problem);
}

struct error *module_check_units(struct module *module, const char **problem)
{
    const char *missing_dwo = TAKE(module->units.missing_dwo);
    if (module->units.damaged) {
        module->units.damaged = false;
        return word_damage(module, problem);
    }
    if (missing_dwo)
        return word_problem(module, "needs ", missing_dwo,
                            ", which is gone or from another build, so inlined functions count as "
                            "their callers: restore it, or build without -gsplit-dwarf",
                            problem);
    return NULL;
}

static struct error *open_dwarf(struct module *module, Elf *elf, const char *path)
{
    if (!(module->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL)))
        return word_damage(module, &module->problem);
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
    return module_check_units(module, &module->problem);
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
    function_map_deinit(&module->joined);
    vector_for_each (entry, &module->facts)
        free(entry->value);
    facts_pool_deinit(&module->facts);
    facts_map_deinit(&module->known);
    confirmed_map_deinit(&module->confirmed);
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
                              const struct function_facts **function)
{
    TRY(function_facts_intern(&facts, module->texts));
    struct facts_pool_entry *entry;
    TRY(facts_pool_insert(&module->facts, facts, &entry));
    if (!entry->value) {
        if (!(entry->value = malloc(sizeof facts)))
            return error_no_memory();
        *entry->value = facts;
    }
    *function = entry->value;
    return NULL;
}

struct error *module_region(struct module *module, struct function_facts parent,
                            const struct function_facts **function)
{
    AUTO_FREE char *identity = NULL;
    AUTO_FREE char *name = NULL;
    TRY(text_set(&identity, "%s" SYMBOL_REGION_SUFFIX, parent.identity));
    TRY(text_set(&name, "%s" SYMBOL_REGION_SUFFIX, parent.name));
    parent.identity = identity;
    parent.name = name;
    return module_function(module, parent, function);
}
