/* Which lines of the program do I/O, and in pieces of what size? */
#include "analysis/io/families.h"
#include "analysis/io/sums.h"
#include "analysis/requesters.h"
#include "base/scope.h"

struct row {
    struct io_cells io;
    struct finding_place place;
    struct exact calls, bytes;
    const char *operation, *shown_operation, *module, *location, *path, *shown_path;
    double several_paths;
};

static const struct column columns[] = {
    {"function", NULL, CELL(FUNCTION, place.function)},
    {"module", NULL, CELL(TEXT, module)},
    {"file", NULL, CELL(PATH, place.file)},
    {"line", NULL, CELL(ID, place.line)},
    {"operation", NULL, CELL(TEXT, operation)},
    IO_TIME_COLUMNS,
    {NULL, "does", CELL(TEXT, shown_operation), .keep_whole = true},
    {"calls", "calls", CELL(EXACT_COUNT, calls)},
    {"bytes", "bytes", CELL(EXACT_BYTES, bytes)},
    {"bytes_read", NULL, CELL(EXACT_BYTES, io.bytes_read)},
    {"bytes_written", NULL, CELL(EXACT_BYTES, io.bytes_written)},
    IO_SHOWN_SIZE_COLUMNS(0, 4),
    IO_DETAIL_COLUMNS,
    {NULL, "called from", CELL(FUNCTION, location), .place = true},
    {"path", NULL, CELL(PATH, path)},
    {"several_paths", NULL, CELL(FLAG, several_paths)},
    {NULL, "mostly on", CELL(PATH, shown_path), .spare = 3},
    {0},
};

struct key {
    struct place place;
    uint32_t operation, layer;
};

struct site_sum {
    struct io_sum sum;
    uint32_t caller;
    /* The family of files with most of the site's time if any has, by a running majority vote. */
    struct file_family leader;
    uint64_t leader_key;
    double lead_s;
    bool several;
};

DEFINE_MAP(site_sums, struct key, struct site_sum);

struct state {
    struct io_overview totals;
    struct requesters callers;
    struct site_sums sites;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    io_overview_deinit(&state->totals);
    requesters_deinit(&state->callers);
    vector_for_each (site, &state->sites)
        family_deinit(&site->value.leader);
    site_sums_deinit(&state->sites);
}

static struct error *vote(struct site_sum *site, const char *path, double seconds)
{
    const uint64_t key = family_key(path);
    const bool is_rival = site->leader.first && key != site->leader_key;
    site->several |= is_rival;
    site->lead_s += is_rival ? -seconds : seconds;
    if (is_rival && site->lead_s >= 0)
        return NULL;
    if (is_rival) {
        family_deinit(&site->leader);
        site->leader = (struct file_family){0};
        site->lead_s = -site->lead_s;
    }
    site->leader_key = key;
    return family_add(&site->leader, path);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    const struct code *code = &analysis->question.profile->code;
    AUTO(io_pieces) struct io_pieces pieces = {0};
    TRY(io_overview_add(&state->totals, analysis, slice, &pieces));
    vector_for_each (piece, &pieces) {
        const struct rank_io_calls *calls = piece->calls;
        struct site_sums_entry *site;
        uint32_t caller;
        if (piece->owner != IO_OF_PROGRAM)
            continue;
        TRY(requester_find(&state->callers, code, slice->paths.items[calls->node], &caller));
        TRY(site_sums_insert(
            &state->sites,
            (struct key){requester_key(code, caller), calls->operation, calls->layer}, &site));
        if (!site->value.caller)
            site->value.caller = caller;
        io_sum_add(&site->value.sum, slice->number, piece);
        TRY(vote(&site->value, io_file_name(&slice->rank.io, calls->file), seconds_of(calls->ns)));
    }
    return NULL;
}

static struct error *add_row(struct analysis *analysis, struct table *table,
                             const struct site_sums_entry *entry)
{
    static const char *const names[IO_OPERATION_COUNT] = {
        [IO_OTHER] = "other", [IO_READ] = "read",   [IO_WRITE] = "write",
        [IO_OPEN] = "open",   [IO_CLOSE] = "close", [IO_STAT] = "stat",
        [IO_SYNC] = "sync",   [IO_SEEK] = "seek",   [IO_MAP] = "map"};
    const struct profile *profile = analysis->question.profile;
    const struct code *code = &profile->code;
    const struct site_sum *site = &entry->value;
    const uint32_t operation = entry->key.operation;
    struct row row = {.io = io_cells(&site->sum, &analysis->whole),
                      .place = requester_cells(code, site->caller),
                      .module =
                          function_cells(code, code_place(code, site->caller)->function).module,
                      .operation = names[operation],
                      .bytes = exact_if(false, 0),
                      .several_paths = site->several || site->leader.varied};
    row.calls = row.io.calls[operation];
    if (io_moves_bytes(operation))
        row.bytes = operation == IO_READ ? row.io.bytes_read : row.io.bytes_written;
    AUTO_FREE char *path = NULL;
    TRY(family_describe(&site->leader, &path));
    TRY(text_pool_intern(&table->texts, path, &row.path));
    row.shown_path = io_short_path(profile, row.path);
    TRY(table_print(table, &row.shown_operation, "%s%s", entry->key.layer == IO_MPI ? "MPI " : "",
                    row.operation));
    TRY(requester_describe(table, code, site->caller, &row.location));
    return table_add(table, &row, sizeof row, 0);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    const struct state *state = analysis->state;
    bool has_lines = false;
    vector_for_each (entry, &state->sites) {
        TRY(add_row(analysis, table, entry));
        has_lines |= entry->key.place.line != 0;
    }
    if (!has_lines && state->sites.count)
        table->note = "These are functions, for want of lines: compile with -g and do not strip.";
    return io_overview_describe(&state->totals, analysis, table);
}

const struct view io_sites_view = {
    .columns = columns,
    .caption = "I/O by line: time per rank; calls and bytes are sums over the ranks",
    .order = "time_s",
    .ranked = true,
    .no_samples = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
