/* From where in the program is MPI called, and by way of which callers? */
#include <inttypes.h>

#include "analysis/mpi_sums.h"
#include "base/scope.h"

struct place_cells {
    const char *function, *file;
    double line;
};

struct row {
    struct call_cells call;
    struct place_cells site, outer;
    const char *module, *address, *path, *location, *callers;
};

static const struct column columns[] = {
    CALL_COLUMNS,
    {"caller", NULL, CELL(FUNCTION, site.function)},
    {NULL, "called from", CELL(FUNCTION, location), .place = true},
    {"file", NULL, CELL(PATH, site.file)},
    {"line", NULL, CELL(ID, site.line)},
    {"module", NULL, CELL(TEXT, module)},
    {"address", NULL, CELL(TEXT, address)},
    {"path", NULL, CELL(TEXT, path)},
    {"outer_caller", NULL, CELL(FUNCTION, outer.function)},
    {"outer_file", NULL, CELL(PATH, outer.file)},
    {"outer_line", NULL, CELL(ID, outer.line)},
    {NULL, "callers", CELL(UNDER, callers)},
    {0},
};

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    return call_sums_add(analysis, slice, true);
}

static struct place_cells place_cells(const struct code *code, uint32_t path)
{
    const struct place *place = code_place(code, path);
    return (struct place_cells){code_function(code, place->function)->name, place->file,
                                place->line ? (double)place->line : NAN};
}

/* Appends each step of a path, innermost first, as "solve (cg.c:40)" after a separator. */
static struct error *describe_steps(const struct code *code, uint32_t path, const char *separator,
                                    char **text)
{
    for (; path != PATH_ROOT; path = code_caller(code, path)) {
        const struct place *place = code_place(code, path);
        TRY(text_set(text, "%s%s%s", *text ? *text : "", *text ? separator : "",
                     code_function(code, place->function)->name));
        if (place->file && place->line)
            TRY(text_set(text, "%s (%s:%u)", *text, basename(place->file), place->line));
    }
    return NULL;
}

/* Sites that people would take for one: the same call, from the same line or lineless function. */
struct look {
    const char *caller, *file;
    uint32_t function, line;
};

DEFINE_MAP(sites_by_look, struct look, struct u32_vector);

static void lookalikes_deinit(struct sites_by_look *looks)
{
    vector_for_each (look, looks)
        u32_vector_deinit(&look->value);
    sites_by_look_deinit(looks);
}

static struct look look_of(const struct code *code, const struct call_key *key)
{
    const struct place *place = code_place(code, key->frame);
    return (struct look){code_function(code, place->function)->name,
                         place->line ? place->file : NULL, key->function, place->line};
}

static struct error *note_look(struct sites_by_look *looks, const struct code *code,
                               const struct call_key *key)
{
    struct sites_by_look_entry *look;
    TRY(sites_by_look_insert(looks, look_of(code, key), &look));
    vector_for_each (site, &look->value)
        if (*site == key->site)
            return NULL;
    return u32_vector_push(&look->value, key->site);
}

static bool has_lookalikes(const struct sites_by_look *looks, const struct code *code,
                           const struct call_key *key)
{
    const struct sites_by_look_entry *look = sites_by_look_find(looks, look_of(code, key));
    return look && look->value.count > 1;
}

static struct error *describe_site(struct table *table, const struct code *code,
                                   const struct call_key *key, bool alike, struct row *row)
{
    const struct site_key *site = &code->sites.items[key->site].key;
    row->module = code->modules.items[site->module].value.name;
    TRY(table_print(table, &row->address, "0x%" PRIx64, site->address));
    const char *mark = "";
    /* A serial number would depend on which ranks are selected. */
    if (alike)
        TRY(table_print(table, &mark, " @%" PRIx64, site->address));
    if (!row->site.file || isnan(row->site.line))
        return table_print(table, &row->location, "%s%s", row->site.function, mark);
    return table_print(table, &row->location, "%s (%s:%.0f%s)", row->site.function,
                       basename(row->site.file), row->site.line, mark);
}

static struct error *describe_route(struct table *table, const struct code *code,
                                    const struct call_key *key, uint32_t route, struct row *row)
{
    AUTO_FREE char *path = NULL;
    AUTO_FREE char *callers = NULL;
    TRY(describe_steps(code, route, " < ", &path));
    TRY(describe_steps(code, code_caller(code, route), "\n", &callers));
    if (key->reach == REACH_UNSAMPLED) {
        TRY(text_set(&path, "%s < [callers not sampled]", path));
        TRY(text_set(&callers, "%s%s[callers not sampled]", callers ? callers : "",
                     callers ? "\n" : ""));
    }
    TRY(text_pool_intern(&table->texts, path, &row->path));
    while (callers && code_caller(code, route) != PATH_ROOT) {
        route = code_caller(code, route);
        row->outer = place_cells(code, route);
    }
    return callers ? text_pool_intern(&table->texts, callers, &row->callers) : NULL;
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    const struct call_sums *sums = analysis->state;
    const struct code *code = &analysis->question.profile->code;
    AUTO(lookalikes) struct sites_by_look looks = {0};
    vector_for_each (entry, &sums->rows)
        if (entry->key.call.site != NO_SITE)
            TRY(note_look(&looks, code, &entry->key.call));
    vector_for_each (entry, &sums->rows) {
        const struct call_key *key = &entry->key.call;
        struct row row = {.call = call_cells(analysis, entry),
                          .site = place_cells(code, key->frame),
                          .outer.line = NAN};
        if (key->reach == REACH_SPILLED)
            row.site.function = "[other sites]";
        row.location = row.path = row.site.function;
        if (key->site != NO_SITE) {
            bool alike = has_lookalikes(&looks, code, key);
            /* The copies of an inlined wrapper are best told apart by where they were inlined. */
            bool inlined = alike && !analysis->question.depth;
            TRY(describe_site(table, code, key, alike, &row));
            TRY(describe_route(table, code, key, inlined ? key->frame : key->route, &row));
        }
        TRY(table_add(table, &row, sizeof row, 0));
    }
    return call_sums_describe(analysis, table);
}

const struct view mpi_sites_view = {
    .columns = columns,
    .caption = "MPI call sites: seconds per rank; calls and bytes are sums over the ranks",
    .order = "time_s",
    .ranked = true,
    .calls = true,
    .state_size = sizeof(struct call_sums),
    .add = add,
    .tabulate = tabulate,
    .deinit = call_sums_deinit,
};
