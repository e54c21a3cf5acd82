/* How long did the program spend in the regions that it named, and how often? */
#include "profile/regions.h"
#include "analysis/analysis.h"
#include "base/scope.h"

struct row {
    struct tally_cells time;
    struct exact calls;
    const char *region, *inside, *shown_threads;
    double self_s, elapsed_s, time_per_call_s, ranks, threads, open, sampled;
};

static const struct column columns[] = {
    {"share", "share", CELL(SHARE, time.share)},
    {NULL, "", CELL(BAR, time.share), .spare = 7},
    {"time_s", NULL, CELL(SECONDS, time.seconds)},
    {NULL, "time", CELL(SECONDS, time.mean_s)},
    SPREAD_COLUMNS,
    {"self_s", NULL, CELL(SECONDS, self_s)},
    {NULL, "self", CELL(SECONDS_PER_RANK, self_s), .spare = 2},
    {"elapsed_s", NULL, CELL(SECONDS, elapsed_s)},
    {"calls", "calls", CELL(EXACT_COUNT, calls)},
    {"time_per_call_s", "per call", CELL(DURATION, time_per_call_s), .spare = 4},
    {"open_calls", "open", CELL(COUNT, open), .hide_zeroes = true},
    {"ranks_entered", NULL, CELL(COUNT, ranks)},
    {"max_threads", NULL, CELL(COUNT, threads)},
    {NULL, "threads", CELL(TEXT, shown_threads), .spare = 1, .keep_whole = true},
    {"region", "region", CELL(TEXT, region)},
    {"inside", "inside", CELL(TEXT, inside), .spare = 1},
    {"sampled", NULL, CELL(FLAG, sampled)},
    {0},
};

struct region {
    struct tally time;
    double self_s, elapsed_s;
    uint64_t calls, open;
    uint32_t most_threads;
    uint32_t outer; /* plus 1: the region that most of its time lies directly within; or 0 */
    double outer_s;
};

/* The second is an index plus 1, or 0 for none. */
struct nesting {
    uint32_t inner, outer;
};

DEFINE_MAP(regions, const char *, struct region);
DEFINE_MAP(nestings, struct nesting, double);

struct state {
    struct regions regions;
    struct nestings nestings;
    double wall_s;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    regions_deinit(&state->regions);
    nestings_deinit(&state->nestings);
}

/* Of one region, in the thread at hand and in the rank. */
struct stay {
    double seconds, self_s;
    struct region_turns turns; /* in the rank only */
    uint64_t calls, open;
    size_t last_total; /* plus 1: that was added, so that no nest counts twice */
    uint32_t threads;
};

DEFINE_MAP(stays, uint32_t, struct stay); /* by the region's index in the view */

struct folding {
    struct state *state;
    const struct slice *slice;
    struct u32_vector indexes; /* in the view, of each of the rank's regions */
    struct rank_region_totals totals;
    struct stays of_rank;
};

static void folding_deinit(struct folding *folding)
{
    u32_vector_deinit(&folding->indexes);
    rank_region_totals_deinit(&folding->totals);
    vector_for_each (entry, &folding->of_rank)
        region_turns_deinit(&entry->value.turns);
    stays_deinit(&folding->of_rank);
}

static bool is_selected(const struct slice *slice, uint32_t context)
{
    return context != RANK_OUTSIDE_REGIONS && slice_selects_context(slice, context);
}

static uint32_t index_of(const struct folding *folding, uint32_t context)
{
    return folding->indexes.items[folding->slice->rank.regions.contexts.items[context].region];
}

static struct error *add_total(struct folding *folding, struct stays *stays,
                               const struct rank_region_total *total)
{
    const struct rank_context *contexts = folding->slice->rank.regions.contexts.items;
    const size_t number = (size_t)(total - folding->totals.items) + 1;
    uint32_t context = total->context;
    for (int depth = 0; context && depth < RANK_MAX_DEPTH; depth++) {
        const uint32_t index = index_of(folding, context), parent = contexts[context].parent;
        struct stays_entry *entry;
        struct nestings_entry *nesting;
        TRY(stays_insert(stays, index, &entry));
        struct stay *stay = &entry->value;
        if (!depth) {
            stay->self_s += seconds_of(total->ns);
            stay->calls += total->calls;
            stay->open += total->open;
        }
        if (stay->last_total != number) {
            stay->last_total = number;
            stay->seconds += seconds_of(total->ns);
            TRY(nestings_insert(&folding->state->nestings,
                                (struct nesting){index, parent ? index_of(folding, parent) + 1 : 0},
                                &nesting));
            nesting->value += seconds_of(total->ns + 1);
        }
        context = parent;
    }
    return NULL;
}

/* A worker's own regions lie within its opener's, whose time is the opener's alone. */
static struct error *add_thread(struct folding *folding, size_t first, size_t end)
{
    AUTO(stays) struct stays stays = {0};
    for (size_t i = first; i < end; i++)
        if (is_selected(folding->slice, folding->totals.items[i].context))
            TRY(add_total(folding, &stays, &folding->totals.items[i]));
    vector_for_each (entry, &stays) {
        const struct stay *stay = &entry->value;
        struct stays_entry *sum;
        if (!stay->calls)
            continue;
        TRY(stays_insert(&folding->of_rank, entry->key, &sum));
        sum->value.seconds += stay->seconds;
        sum->value.self_s += stay->self_s;
        TRY(region_turns_add(&sum->value.turns, &folding->slice->rank,
                             folding->totals.items[first].thread, stay->seconds));
        sum->value.calls += stay->calls;
        sum->value.open += stay->open;
        sum->value.threads++;
    }
    return NULL;
}

DEFINE_MAP(values, uint32_t, double); /* by context */

/* Totals have no timeline, so the window's moments share out the thread's time in it. */
static struct error *sample_totals(struct rank_region_total *totals, size_t count,
                                   const struct slice *slice, const struct slice_thread *thread,
                                   struct window window)
{
    AUTO(values) struct values values = {0};
    struct values_entry *entry;
    double all = 0;
    vector_for_each (moment, &thread->recorded->moments) {
        const double time = slice->offset_s + (double)moment->time_ms / 1e3;
        if (time < window.from || time >= window.to)
            continue;
        TRY(values_insert(&values, rank_node_context(&slice->rank.regions, moment->node), &entry));
        entry->value += (double)moment->value_us;
        all += (double)moment->value_us;
    }
    for (struct rank_region_total *total = totals; total < totals + count; total++) {
        entry = all > 0 ? values_find(&values, total->context) : NULL;
        total->ns = entry ? (uint64_t)fmin(thread->thread_s * entry->value / all * 1e9, 0x1p62) : 0;
        if (entry)
            entry->value = 0;
    }
    return NULL;
}

static int compare_threads(const void *a, const void *b)
{
    return COMPARE(((const struct rank_region_total *)a)->thread,
                   ((const struct rank_region_total *)b)->thread);
}

static struct error *add_threads(struct folding *folding, const struct selection *selection)
{
    const struct slice *slice = folding->slice;
    struct rank_region_totals *totals = &folding->totals;
    AUTO(u32_vector) struct u32_vector places = {0}; /* in the slice, plus 1 */
    TRY(u32_vector_resize(&places, slice->rank.threads.count));
    for (uint32_t i = 0; i < slice->threads.count; i++)
        places.items[slice->threads.items[i].recorded - slice->rank.threads.items] = i + 1;
    vector_for_each (total, &slice->rank.regions.totals)
        TRY(rank_region_totals_push(totals, *total));
    rank_region_totals_sort(totals, compare_threads);

    for (size_t first = 0, end = 0; first < totals->count; first = end) {
        const uint32_t thread = totals->items[first].thread;
        const uint32_t place = thread == RANK_NO_THREAD ? 0 : places.items[thread];
        while (end < totals->count && totals->items[end].thread == thread)
            end++;
        if (place && selection->timed)
            TRY(sample_totals(&totals->items[first], end - first, slice,
                              &slice->threads.items[place - 1], selection->window));
        if (place || (!selection->timed && !selection->threads.count))
            TRY(add_thread(folding, first, end));
    }
    return NULL;
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    struct profile *profile = analysis->question.profile;
    AUTO(folding) struct folding folding = {.state = state, .slice = slice};
    state->wall_s += slice->wall_s;
    vector_for_each (region, &slice->rank.regions.list) {
        const char *name;
        struct regions_entry *entry;
        TRY(text_pool_intern(&profile->code.texts, region->name, &name));
        TRY(regions_insert(&state->regions, name, &entry));
        TRY(u32_vector_push(&folding.indexes, (uint32_t)(entry - state->regions.items)));
    }
    TRY(add_threads(&folding, profile->selection));
    vector_for_each (entry, &folding.of_rank) {
        const struct stay *stay = &entry->value;
        struct region *region = &state->regions.items[entry->key].value;
        tally_add(&region->time, slice->number, &(struct cost){.seconds = stay->seconds});
        region->self_s += stay->self_s;
        region->elapsed_s += region_turns_elapsed(&entry->value.turns);
        region->calls += stay->calls;
        region->open += stay->open;
        region->most_threads = MAX(region->most_threads, stay->threads);
    }
    return NULL;
}

static struct error *add_row(struct analysis *analysis, struct table *table,
                             const struct regions_entry *entry)
{
    const struct state *state = analysis->state;
    const struct region *region = &entry->value;
    const bool is_sampled = analysis->question.profile->selection->timed;
    if (!region->calls || (is_sampled && region->time.seconds <= 0))
        return NULL;
    struct row row = {
        .time = tally_cells(region->time, &analysis->whole),
        .calls = exact_if(!is_sampled, region->calls),
        .region = entry->key,
        .inside = region->outer ? state->regions.items[region->outer - 1].key : NULL,
        .self_s = region->self_s,
        .elapsed_s = region->elapsed_s,
        .ranks = region->time.ranks,
        .threads = region->most_threads,
        .open = is_sampled ? NAN : (double)region->open,
        .sampled = is_sampled,
    };
    row.time.share = state->wall_s > 0 ? fmin(region->elapsed_s / state->wall_s, 1) : NAN;
    row.time_per_call_s = region->time.seconds / row.calls.value;
    if (region->most_threads > 1)
        TRY(table_print(table, &row.shown_threads, "%u", region->most_threads));
    if (row.open > 0)
        table->note = "Open calls had not ended when their thread did, or at the last checkpoint; "
                      "they count up to then.";
    return table_add(table, &row, sizeof row, 0);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct state *state = analysis->state;
    struct profile *profile = analysis->question.profile;
    vector_for_each (nesting, &state->nestings) {
        struct region *inner = &state->regions.items[nesting->key.inner].value;
        if (nesting->value > inner->outer_s) {
            inner->outer = nesting->key.outer;
            inner->outer_s = nesting->value;
        }
    }
    vector_for_each (entry, &state->regions)
        TRY(add_row(analysis, table, entry));
    table->if_empty =
        state->regions.count ? "No named region is in what was recorded and selected."
        : profile->quality.regions.lacks_probe
            ? "Named regions need the probe, which a static program lacks, as does one recorded "
              "with --no-mpi --no-openmp."
            : "The program named no regions; do that with rankprof_begin and rankprof_end, from "
              "rankprof.h.";
    if (profile->selection->timed && state->regions.count)
        TRY(quality_warn(&profile->quality, "regions' calls have no timeline, so with --time they "
                                            "are not known, and seconds are sampled"));
    return regions_quality_warn(&profile->quality);
}

const struct view regions_view = {
    .columns = columns,
    .caption = "Named regions: share of the wall time; seconds per rank; calls of all ranks",
    .order = "time_s",
    .ranked = true,
    .no_samples = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
