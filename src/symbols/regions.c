#include "symbols/regions.h"

#include <dwarf.h>

#include "base/scope.h"
#include "symbols/names.h"

struct search {
    struct units *units;
    struct unit *unit;
    const char *file;
    uint64_t line;
    uint64_t outer_line; /* of a region that has code on `line`, and starts before it; or 0 */
    Dwarf_Die parent;
    bool found, ambiguous;
};

static bool is_body(const char *symbol)
{
    return strstr(symbol, "_debug__");
}

/* With -g, clang makes a region two functions: one on the directive's line, which calls one on the
 * line of the statement after it. */
static struct error *find_directive(const struct search *search, Dwarf_Die *region, uint64_t *line)
{
    uint64_t own = *line = entry_number(region, DW_AT_decl_line);
    if (!is_body(entry_symbol(region)))
        return NULL;
    *line = 0;
    vector_for_each (scope, &search->unit->scopes) {
        Dwarf_Die entry = unit_scope_entry(search->unit, scope);
        if (dwarf_tag(&entry) != DW_TAG_subprogram)
            continue;
        uint64_t start = entry_number(&entry, DW_AT_decl_line);
        if (start <= *line || start > own || !strstr(entry_symbol(&entry), ".omp_outlined") ||
            is_body(entry_symbol(&entry)))
            continue;
        const char *file;
        TRY(units_entry_path(search->units, &entry, DW_AT_decl_file, &file));
        if (file == search->file)
            *line = start;
    }
    return NULL;
}

static struct error *consider_row(struct search *search, const struct line_row *row)
{
    const char *file;
    TRY(units_path(search->units, search->unit->root.cu, row->file, &file));
    const struct scope *scope = unit_scope_at(search->unit, row->address);
    /* The row that ends a sequence has the address of whatever comes next. */
    if (file != search->file || !scope ||
        line_table_find(&search->unit->lines, row->address) != row)
        return NULL;

    Dwarf_Die entry = unit_scope_entry(search->unit, scope);
    AUTO(source_name) struct source_name source = {0};
    TRY(source_name_init(&source, entry_symbol(&entry), false));
    if (source.outlined) {
        uint64_t line;
        TRY(find_directive(search, &entry, &line));
        if (line < search->line)
            search->outer_line = MAX(search->outer_line, line);
    } else if (!search->found) {
        search->found = true;
        search->parent = entry;
    } else if (strcmp(entry_symbol(&entry), entry_symbol(&search->parent)) != 0) {
        search->ambiguous = true;
    }
    return NULL;
}

struct error *regions_find_parent(struct units *units, Dwarf_Die *region, Dwarf_Die *parent,
                                  bool *found, bool *ambiguous)
{
    struct search search = {.units = units};
    TRY(units_read(units, region->cu, &search.unit));
    TRY(units_entry_path(units, region, DW_AT_decl_file, &search.file));
    TRY(find_directive(&search, region, &search.line));
    /* A task or a nested region is started by another region: go outwards. */
    for (; search.file && search.line && !search.found; search.line = search.outer_line) {
        search.outer_line = 0;
        vector_for_each (row, &search.unit->lines.rows)
            if (row->line == search.line)
                TRY(consider_row(&search, row));
    }
    *parent = search.parent;
    *found = search.found;
    *ambiguous = search.ambiguous;
    return NULL;
}
