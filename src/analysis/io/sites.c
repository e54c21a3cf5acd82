/* Which lines of the program do I/O, and in pieces of what size? */
#include "analysis/io/families.h"
#include "analysis/io/sums.h"
#include "analysis/requesters.h"
#include "base/scope.h"

#define MOST_TARGETS 200000 /* in a report; later ones cannot lead */
#define SHORT_PATH 22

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
    {NULL, "mostly on", CELL(PATH, shown_path), .spare = 1},
    {0},
};

struct key {
    struct place place;
    uint32_t operation, layer;
};

struct site_sum {
    struct io_sum sum;
    uint32_t caller;
    size_t leader; /* the index of its target with the most time, plus 1 */
    bool several;
};

/* A family of files, as one site uses it. */
struct target_key {
    uint64_t site, family;
};

struct target {
    struct file_family names;
    uint64_t ns;
};

DEFINE_MAP(targets, struct target_key, struct target);
DEFINE_MAP(site_sums, struct key, struct site_sum);

struct state {
    struct io_overview totals;
    struct requesters callers;
    struct site_sums sites;
    struct targets targets;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    io_overview_deinit(&state->totals);
    requesters_deinit(&state->callers);
    vector_for_each (target, &state->targets)
        family_deinit(&target->value.names);
    targets_deinit(&state->targets);
    site_sums_deinit(&state->sites);
}

static struct error *add_target(struct state *state, struct site_sums_entry *entry,
                                const char *path, uint64_t ns)
{
    struct site_sum *site = &entry->value;
    struct targets *targets = &state->targets;
    const struct target_key key = {(uint64_t)(entry - state->sites.items), family_key(path)};
    if (site->leader && targets->count >= MOST_TARGETS && !targets_find(targets, key)) {
        site->several = true;
        return NULL;
    }
    struct targets_entry *target;
    TRY(targets_insert(targets, key, &target));
    const size_t number = (size_t)(target - targets->items) + 1;
    target->value.ns += ns;
    site->several |= site->leader && site->leader != number;
    if (!site->leader || target->value.ns > targets->items[site->leader - 1].value.ns)
        site->leader = number;
    return family_add(&target->value.names, path);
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
        TRY(add_target(state, site, io_file_name(&slice->rank.io, calls->file), calls->ns));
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
    const struct state *state = analysis->state;
    const struct target *leader = &state->targets.items[site->leader - 1].value;
    const uint32_t operation = entry->key.operation;
    struct row row = {.io = io_cells(&site->sum, &analysis->whole),
                      .place = requester_cells(code, site->caller),
                      .module =
                          function_cells(code, code_place(code, site->caller)->function).module,
                      .operation = names[operation],
                      .bytes = exact_if(false, 0),
                      .several_paths = site->several || leader->names.varied};
    row.calls = row.io.calls[operation];
    if (io_moves_bytes(operation))
        row.bytes = operation == IO_READ ? row.io.bytes_read : row.io.bytes_written;
    AUTO_FREE char *path = NULL;
    TRY(2 * leader->ns >= site->sum.ns[operation] ? family_describe(&leader->names, &path)
                                                  : text_set(&path, "[several files]"));
    TRY(text_pool_intern(&table->texts, path, &row.path));
    row.shown_path = io_short_path(profile, row.path);
    /* The function needs the room more. */
    if (strlen(row.shown_path) > SHORT_PATH)
        row.shown_path = basename(row.shown_path);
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
