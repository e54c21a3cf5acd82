/* Which parallel regions take the time, and how much of it is waiting? */
#include "analysis/analysis.h"
#include "analysis/openmp_scene.h"
#include "base/scope.h"
#include "profile/openmp_quality.h"

#define NOTABLE_SHARE 0.0005 /* what rounds to 0.1% */

struct row {
    struct tally_cells time;
    struct function_cells function;
    const char *file, *location, *team;
    double line, calls, elapsed_s, time_per_call_s, wait_s, imbalance;
    double mean_threads, min_threads, max_threads, sampled;
    struct openmp_time parts;
};

static const struct column columns[] = {
    {"share", "share", CELL(SHARE, time.share)},
    {"share_error", NULL, CELL(SHARE, time.share_error)},
    {"time_s", NULL, CELL(SECONDS, time.seconds)},
    {NULL, "time", CELL(SECONDS, time.mean_s)},
    {"min_s", NULL, CELL(SECONDS, time.min_s)},
    {"mean_s", NULL, CELL(SECONDS, time.mean_s)},
    {"max_s", "max", CELL(SECONDS, time.max_s), .spare = 4, .across_ranks = true},
    {"max_rank", "at", CELL(ID, time.max_rank), .spare = 5, .across_ranks = true},
    {"work_s", NULL, CELL(SECONDS, parts.work_s)},
    {"wait_s", NULL, CELL(SECONDS, wait_s)},
    {NULL, "wait", CELL(SECONDS_PER_RANK, wait_s)},
    {"barrier_s", NULL, CELL(SECONDS, parts.losses[LOSS_BARRIER])},
    {"lock_s", NULL, CELL(SECONDS, parts.losses[LOSS_LOCK])},
    {"overhead_s", NULL, CELL(SECONDS, parts.losses[LOSS_OVERHEAD])},
    {NULL, "overhead", CELL(SECONDS_PER_RANK, parts.losses[LOSS_OVERHEAD]), .spare = 2},
    {"imbalance", "imbalance", CELL(SHARE, imbalance)},
    {"calls", "calls", CELL(COUNT, calls)},
    {"elapsed_s", NULL, CELL(SECONDS, elapsed_s)},
    {"time_per_call_s", "per call", CELL(DURATION, time_per_call_s), .spare = 3},
    {"mean_threads", NULL, CELL(REAL, mean_threads)},
    {"min_threads", NULL, CELL(COUNT, min_threads)},
    {"max_threads", NULL, CELL(COUNT, max_threads)},
    {NULL, "team", CELL(TEXT, team), .spare = 1, .keep_whole = true},
    FUNCTION_COLUMNS(0, NULL),
    {"file", NULL, CELL(PATH, file)},
    {"line", NULL, CELL(ID, line)},
    {NULL, "line", CELL(PATH, location), .keep_whole = true},
    {"sampled", NULL, CELL(FLAG, sampled)},
    {0},
};

struct region {
    struct tally time;
    struct openmp_time parts;
    uint64_t calls, opened, opened_ns, opened_threads;
    uint32_t least_team, largest_team;
};

/* Without the probe only a region's function is known, and its line is SAMPLED. */
DEFINE_MAP(regions, struct place, struct region);
#define SAMPLED UINT32_MAX

struct state {
    struct regions regions;
    struct openmp_time whole;
};

static void deinit(void *memory)
{
    regions_deinit(&((struct state *)memory)->regions);
}

static struct error *add_sampled(struct regions *regions, const struct code *code,
                                 const struct slice *slice)
{
    vector_for_each (cost, &slice->costs) {
        uint32_t path = cost->path;
        while (path != PATH_ROOT &&
               !strstr(code_path_function(code, path)->name, SYMBOL_REGION_SUFFIX))
            path = code_caller(code, path);
        if (path == PATH_ROOT)
            continue;
        const struct place *place = code_place(code, path);
        struct place key = {code_function(code, place->function)->symbol->file, SAMPLED,
                            place->function};
        struct regions_entry *region;
        TRY(regions_insert(regions, key, &region));
        tally_add(&region->value.time, slice->number, cost);
    }
    return NULL;
}

/* Gives each construct the index of its region's row. */
static struct error *find_rows(struct regions *regions, struct code *code, const struct rank *rank,
                               struct u32_vector *rows)
{
    TRY(u32_vector_resize(rows, rank->openmp.constructs.count));
    for (uint32_t i = 0; i < rows->count; i++) {
        const struct rank_construct *construct = &rank->openmp.constructs.items[i];
        struct regions_entry *entry;
        uint32_t path;
        rows->items[i] = rows->items[construct->region];
        if (construct->region != i)
            continue;
        TRY(construct_site(code, rank, i, &path));
        TRY(regions_insert(regions, *code_place(code, path), &entry));
        rows->items[i] = (uint32_t)(entry - regions->items);
        struct region *region = &entry->value;
        if (construct->least_team &&
            (!region->least_team || construct->least_team < region->least_team))
            region->least_team = construct->least_team;
        region->largest_team = MAX(region->largest_team, construct->largest_team);
    }
    return NULL;
}

/* `entered` has the most entries of a thread, by construct. */
static void add_totals(struct regions *regions, const struct slice *slice,
                       const struct rank_openmp_totals *totals, const struct u32_vector *rows,
                       struct u64_vector *entered)
{
    vector_for_each (total, totals) {
        struct region *region = &regions->items[rows->items[total->construct]].value;
        struct openmp_time time = {0};
        openmp_time_add_total(&time, &slice->rank, total);
        openmp_time_add(&region->parts, &time);
        tally_add(&region->time, slice->number,
                  &(struct cost){.seconds = time.work_s + openmp_time_lost(&time)});
        region->opened += total->opened;
        region->opened_ns += total->opened_ns;
        region->opened_threads += total->opened_threads;
        entered->items[total->construct] = MAX(entered->items[total->construct], total->entries);
    }
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    struct regions *regions = &state->regions;
    struct profile *profile = analysis->question.profile;
    const struct rank_constructs *constructs = &slice->rank.openmp.constructs;
    openmp_time_add(&state->whole, &slice->openmp);
    if (!slice->openmp_timed)
        return add_sampled(regions, &profile->code, slice);

    AUTO(u32_vector) struct u32_vector rows = {0};
    AUTO(u64_vector) struct u64_vector entered = {0};
    TRY(find_rows(regions, &profile->code, &slice->rank, &rows));
    TRY(u64_vector_resize(&entered, rows.count));
    vector_for_each (thread, &slice->threads)
        add_totals(regions, slice, &thread->recorded->openmp.totals, &rows, &entered);
    if (!profile->selection->threads.count)
        add_totals(regions, slice, &slice->rank.openmp.others, &rows, &entered);
    for (size_t i = 0; i < constructs->count; i++)
        if (constructs->items[i].region == i)
            regions->items[rows.items[i]].value.calls += entered.items[i];

    /* Handing out iterations and tasks is work to the probe's clock. */
    vector_for_each (cost, &slice->costs) {
        if (cost->part != PART_OPENMP || !tag_is(cost->tag, OPENMP_WORK))
            continue;
        struct openmp_time *parts = &regions->items[rows.items[cost->tag->construct]].value.parts;
        double seconds = fmin(cost->seconds, parts->work_s);
        parts->work_s -= seconds;
        parts->losses[LOSS_OVERHEAD] += seconds;
    }
    return NULL;
}

static struct error *name_region(struct table *table, const struct code *code, struct place place,
                                 struct row *row)
{
    row->function = function_cells(code, place.function);
    const char **names[] = {&row->function.name, &row->function.label};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name = *names[i], *suffix = strstr(name, SYMBOL_REGION_SUFFIX);
        if (suffix)
            TRY(table_print(table, names[i], "%.*s%s", (int)(suffix - name), name,
                            suffix + strlen(SYMBOL_REGION_SUFFIX)));
    }
    if (place.function == PATH_UNKNOWN)
        row->function.name = row->function.label = "[other regions]";
    bool has_line = place.line && place.line != SAMPLED;
    row->file = place.file;
    row->line = has_line ? (double)place.line : NAN;
    row->location = place.file ? basename(place.file) : NULL;
    return has_line ? table_print(table, &row->location, "%s:%u", row->location, place.line) : NULL;
}

static struct error *count_region(struct table *table, const struct region *region,
                                  bool all_threads, struct row *row)
{
    double barrier_s = region->parts.losses[LOSS_BARRIER], lock_s = region->parts.losses[LOSS_LOCK];
    double opened = all_threads && region->opened ? (double)region->opened : NAN;
    row->parts = region->parts;
    row->wait_s = barrier_s + lock_s;
    row->imbalance = all_threads ? barrier_s / row->time.seconds : NAN;
    row->calls = all_threads ? (double)region->opened : (double)region->calls;
    row->elapsed_s = all_threads ? seconds_of(region->opened_ns) : NAN;
    row->time_per_call_s = row->elapsed_s / opened;
    row->mean_threads = (double)region->opened_threads / opened;
    if (!region->largest_team)
        return NULL;
    row->min_threads = region->least_team;
    row->max_threads = region->largest_team;
    return region->least_team == region->largest_team
               ? table_print(table, &row->team, "%u", region->largest_team)
               : table_print(table, &row->team, "%u-%u", region->least_team, region->largest_team);
}

static struct error *sum_up(struct table *table, const struct openmp_time *time, double thread_s)
{
    static const char *const names[LOSS_COUNT] = {
        [LOSS_BARRIER] = "waiting at barriers", [LOSS_LOCK] = "waiting for locks",
        [LOSS_OVERHEAD] = "overhead",           [LOSS_SERIAL] = "idle during serial code",
        [LOSS_MPI] = "idle during MPI calls",
    };
    if (isnan(time->work_s) || thread_s <= 0)
        return NULL;
    TRY(table_print(table, &table->headline, "Of the threads' time, %.1f%% is work in regions",
                    100 * time->work_s / thread_s));
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        if (time->losses[loss] >= NOTABLE_SHARE * thread_s)
            TRY(table_print(table, &table->headline, "%s, %.1f%% %s", table->headline,
                            100 * time->losses[loss] / thread_s, names[loss]));
    table->note = "Imbalance is the part of a region's time spent at barriers; --waits says why.";
    return table_print(table, &table->headline, "%s.", table->headline);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    const struct state *state = analysis->state;
    struct profile *profile = analysis->question.profile;
    static const struct row unknown = {.calls = NAN,
                                       .elapsed_s = NAN,
                                       .time_per_call_s = NAN,
                                       .wait_s = NAN,
                                       .imbalance = NAN,
                                       .mean_threads = NAN,
                                       .min_threads = NAN,
                                       .max_threads = NAN,
                                       .parts = {.losses = {NAN, NAN, NAN}, .work_s = NAN}};
    vector_for_each (region, &state->regions) {
        struct row row = unknown;
        if (region->value.time.seconds <= 0)
            continue;
        row.time = tally_cells(region->value.time, &analysis->whole);
        row.sampled = region->key.line == SAMPLED;
        TRY(name_region(table, &profile->code, region->key, &row));
        if (region->key.line == SAMPLED)
            table->note = "Regions that were not timed are sampled: one row for each function, "
                          "without the barriers that end them.";
        else
            TRY(count_region(table, &region->value, !profile->selection->threads.count, &row));
        TRY(table_add(table, &row, sizeof row, 0));
    }
    table->if_empty = "No OpenMP region was seen.";
    TRY(sum_up(table, &state->whole, analysis->whole.thread_s));
    return openmp_quality_warn(&profile->quality);
}

const struct view openmp_view = {
    .columns = columns,
    .caption = "OpenMP regions: seconds per rank, summed over threads; calls of all ranks",
    .order = "time_s",
    .ranked = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
