#include "symbols/units.h"

#include <dwarf.h>

#include "base/scope.h"
#include "symbols/files.h"
#include "symbols/paths.h"
#include "symbols/sections.h"

/* Ranges outside the code belong to functions that the linker dropped. They start at or near 0, and
 * may reach into real code. */
static struct error *add_extents(struct units *units, Dwarf_Die *entry, struct ranges *extents,
                                 size_t value, bool *live)
{
    *live = false;
    Dwarf_Addr base, start, end;
    ptrdiff_t at = 0;
    while ((at = dwarf_ranges(entry, at, &base, &start, &end)) > 0) {
        if (ranges_find(units->code, start)) {
            TRY(ranges_add(extents, start, end, value));
            *live = true;
        }
    }
    units->damaged |= at < 0;
    return NULL;
}

struct error *units_init(struct units *units, Dwarf *dwarf, uint64_t built,
                         const struct ranges *code, struct text_pool *texts,
                         struct text_vector *tried)
{
    units->built = built;
    units->code = code;
    units->texts = texts;
    units->tried = tried;
    /* libdw has inflated the section in place. */
    units->line_programs = section_bytes(section_of_dwarf(dwarf_getelf(dwarf), "line"));

    /* .debug_aranges would be quicker, but lacks the units that clang compiled. */
    Dwarf_CU *cu = NULL;
    Dwarf_Die root;
    uint8_t type;
    int status;
    while (!(status = dwarf_get_units(dwarf, cu, &cu, NULL, &type, &root, NULL))) {
        if (!root.addr || dwarf_tag(&root) == DW_TAG_invalid) {
            units->damaged = true;
        } else if (type == DW_UT_compile || type == DW_UT_skeleton) {
            bool live;
            TRY(add_extents(units, &root, &units->extents, units->roots.count, &live));
            TRY(unit_roots_push(&units->roots, root));
        }
    }
    units->damaged |= status < 0 || !units->roots.count;
    ranges_finish(&units->extents);
    return NULL;
}

void units_deinit(struct units *units)
{
    vector_for_each (entry, &units->opened) {
        struct unit *unit = entry->value;
        if (!unit)
            continue;
        scopes_deinit(&unit->scopes);
        ranges_deinit(&unit->extents);
        line_table_deinit(&unit->lines);
        unit_paths_deinit(&unit->paths);
        free(unit);
    }
    unit_map_deinit(&units->opened);
    unit_roots_deinit(&units->roots);
    ranges_deinit(&units->extents);
}

/* libdw takes a .dwo file only if its id is the skeleton's. But clang's id leaves out lines and
 * addresses, so an edit may keep it: the file must also be older than the binary. */
static struct error *open_split(struct units *units, struct unit *unit)
{
    const char *name = entry_text(&unit->skeleton, DW_AT_dwo_name);
    if (!name)
        name = entry_text(&unit->skeleton, DW_AT_GNU_dwo_name);
    if (!name) {
        units->damaged = true;
        return NULL;
    }
    const char *folder = name[0] == '/' ? NULL : entry_text(&unit->skeleton, DW_AT_comp_dir);
    AUTO_FREE char *path = NULL;
    TRY(folder ? text_set(&path, "%s/%s", folder, name) : text_set(&path, "%s", name));
    TRY(text_list_add(units->tried, "%s", path));

    struct stat status;
    Dwarf_Die split = {0};
    if (!stat(path, &status) && S_ISREG(status.st_mode) && files_time(&status) <= units->built)
        dwarf_cu_info(unit->skeleton.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    if (!split.addr)
        return text_pool_intern(units->texts, path, &units->missing_dwo);
    unit->root = split;
    return NULL;
}

/* NULL for lack of memory. */
static struct unit *open_unit(struct units *units, Dwarf_CU *cu)
{
    uint8_t type = 0;
    Dwarf_Die root = {0}, skeleton = {0};
    units->damaged |= dwarf_cu_info(cu, NULL, &type, &root, NULL, NULL, NULL, NULL) != 0;
    if (type == DW_UT_split_compile)
        dwarf_cu_info(cu, NULL, NULL, NULL, &skeleton, NULL, NULL, NULL);

    struct unit_map_entry *entry;
    AUTO_ERROR struct error *error =
        unit_map_insert(&units->opened, skeleton.addr ? skeleton.cu : cu, &entry);
    if (!error && !entry->value && (entry->value = malloc(sizeof *entry->value))) {
        *entry->value = (struct unit){.root = root, .skeleton = root};
        if (type == DW_UT_skeleton)
            error = open_split(units, entry->value);
    }
    return error ? NULL : entry->value;
}

struct walk {
    uint32_t parent;
    unsigned depth;
    bool live; /* within a function that has code */
};

static struct error *add_children(struct units *units, struct unit *unit, Dwarf_Die *entry,
                                  struct walk walk, bool *intact);

static struct error *add_entry(struct units *units, struct unit *unit, Dwarf_Die *entry,
                               struct walk walk, bool *intact)
{
    bool has_code;
    switch (dwarf_tag(entry)) {
    case DW_TAG_invalid:
        *intact = false;
        return NULL;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        return add_children(units, unit, entry, walk, intact);
    case DW_TAG_subprogram:
        walk.live = false;
        /* Asked for the ranges of an entry without any, libdw gives a split unit's own. */
        if (dwarf_hasattr(entry, DW_AT_low_pc) || dwarf_hasattr(entry, DW_AT_ranges))
            TRY(add_extents(units, entry, &unit->extents, unit->scopes.count, &walk.live));
        break;
    case DW_TAG_inlined_subroutine:
        if (!walk.live)
            return NULL;
        TRY(add_extents(units, entry, &unit->extents, unit->scopes.count, &has_code));
        break;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        walk.live = false;
        break;
    default:
        return NULL;
    }
    TRY(scopes_push(&unit->scopes, (struct scope){entry->addr, walk.parent}));
    walk.parent = (uint32_t)unit->scopes.count;
    return add_children(units, unit, entry, walk, intact);
}

static struct error *add_children(struct units *units, struct unit *unit, Dwarf_Die *entry,
                                  struct walk walk, bool *intact)
{
    Dwarf_Die child;
    int status = ++walk.depth > DEEPEST_SCOPE ? -1 : dwarf_child(entry, &child);
    for (; !status && *intact; status = dwarf_siblingof(&child, &child))
        TRY(add_entry(units, unit, &child, walk, intact));
    *intact &= status >= 0;
    return NULL;
}

static struct error *read_scopes(struct units *units, struct unit *unit)
{
    if (unit->has_scopes)
        return NULL;
    unit->has_scopes = true;
    bool intact = true;
    TRY(add_children(units, unit, &unit->root, (struct walk){0}, &intact));
    if (!intact) {
        units->damaged = true;
        unit->scopes.count = unit->extents.count = 0;
    }
    ranges_finish(&unit->extents);
    return NULL;
}

static struct error *read_lines(struct units *units, struct unit *unit)
{
    if (unit->has_lines || !dwarf_hasattr(&unit->skeleton, DW_AT_stmt_list))
        return NULL;
    unit->has_lines = true;
    struct cursor in = units->line_programs;
    cursor_take(&in, entry_number(&unit->skeleton, DW_AT_stmt_list));
    bool intact;
    TRY(line_table_init(&unit->lines, in, units->code, &intact));
    units->damaged |= !intact;
    return NULL;
}

struct error *units_read(struct units *units, Dwarf_CU *cu, struct unit **unit)
{
    if (!(*unit = open_unit(units, cu)))
        return error_no_memory();
    TRY(read_scopes(units, *unit));
    return read_lines(units, *unit);
}

struct error *units_find(struct units *units, uint64_t address, struct unit **unit)
{
    /* Several units may claim an inline function or a template. The linker kept the first. */
    uint32_t first = UINT32_MAX;
    for (const struct range *extent = ranges_find(&units->extents, address); extent;
         extent = ranges_find_next(&units->extents, extent, address))
        first = MIN(first, extent->value);
    *unit = NULL;
    return first == UINT32_MAX ? NULL : units_read(units, units->roots.items[first].cu, unit);
}

static int by_entry(const void *left, const void *right)
{
    const struct scope *a = left, *b = right;
    return COMPARE((uintptr_t)a->entry, (uintptr_t)b->entry);
}

struct error *units_parent(struct units *units, Dwarf_Die *entry, Dwarf_Die *parent, bool *found)
{
    struct unit *unit = open_unit(units, entry->cu);
    if (!unit)
        return error_no_memory();
    TRY(read_scopes(units, unit));
    const struct scope key = {.entry = entry->addr}, *scope = NULL;
    if (unit->scopes.count)
        scope = bsearch(&key, unit->scopes.items, unit->scopes.count, sizeof key, by_entry);
    if ((*found = scope && scope->parent))
        *parent = unit_scope_entry(unit, unit_scope_parent(unit, scope));
    return NULL;
}

struct error *units_path(struct units *units, Dwarf_CU *cu, uint64_t number, const char **path)
{
    struct unit *unit = open_unit(units, cu);
    if (!unit)
        return error_no_memory();
    struct unit_paths_entry *known;
    TRY(unit_paths_insert(&unit->paths, number, &known));
    Dwarf_Half version = 0;
    dwarf_cu_info(cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
    if (!known->value && (number || version >= 5)) { /* before DWARF 5, 0 is no file */
        Dwarf_Files *files;
        const char *file = NULL;
        if (!dwarf_getsrcfiles(&unit->skeleton, &files, NULL))
            file = dwarf_filesrc(files, number, NULL, NULL);
        units->damaged |= !file;
        if (file) {
            AUTO_FREE char *whole = NULL;
            TRY(source_path_set(&whole, entry_text(&unit->skeleton, DW_AT_comp_dir), file));
            TRY(text_pool_intern(units->texts, whole, &known->value));
        }
    }
    *path = known->value;
    return NULL;
}

const struct scope *unit_scope_at(const struct unit *unit, uint64_t address)
{
    /* One range of an inlined call may span two of its caller's, so the narrowest need not be the
     * innermost. But an entry always comes after those around it. */
    const struct scope *innermost = NULL;
    for (const struct range *extent = ranges_find(&unit->extents, address); extent;
         extent = ranges_find_next(&unit->extents, extent, address))
        if (!innermost || &unit->scopes.items[extent->value] > innermost)
            innermost = &unit->scopes.items[extent->value];
    return innermost;
}

const struct scope *unit_scope_parent(const struct unit *unit, const struct scope *scope)
{
    return scope->parent ? &unit->scopes.items[scope->parent - 1] : NULL;
}

Dwarf_Die unit_scope_entry(const struct unit *unit, const struct scope *scope)
{
    Dwarf_Die entry = {0};
    dwarf_die_addr_die(dwarf_cu_getdwarf(unit->root.cu), scope->entry, &entry);
    return entry;
}

struct error *units_entry_path(struct units *units, Dwarf_Die *entry, unsigned attribute,
                               const char **path)
{
    *path = NULL;
    Dwarf_Attribute found;
    Dwarf_Word number;
    if (dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &number))
        return NULL;
    /* The number belongs to the unit with the attribute, which after LTO or dwz is another. */
    return units_path(units, found.cu, number, path);
}
