/* How did resident memory and the heap change over the run? */
#include <math.h>

#include "analysis/heap/sums.h"

#define MOST_STEPS 20
#define SHORTEST_STEP_S 0.01

struct row {
    double from_s, to_s, ranks;
    double sum, min, mean, max, max_rank, of_peak;
    double heap_sum, heap_max, heap_max_rank;
};

static const struct column columns[] = {
    {"from_s", "from", CELL(SECONDS, from_s)},
    {"to_s", "to", CELL(SECONDS, to_s)},
    {"ranks", "ranks", CELL(COUNT, ranks), .spare = 2, .across_ranks = true},
    {"rss_bytes", "all ranks", CELL(BYTES, sum), .across_ranks = true},
    {"min_rss_bytes", "min", CELL(BYTES, min), .across_ranks = true},
    {"mean_rss_bytes", "mean", CELL(BYTES, mean), .across_ranks = true},
    {"max_rss_bytes", "max", CELL(BYTES, max)},
    {NULL, "", CELL(BAR, of_peak), .spare = 1},
    {"max_rank", "at", CELL(ID, max_rank), .across_ranks = true},
    {"heap_bytes", NULL, CELL(BYTES, heap_sum)},
    {"max_heap_bytes", "heap", CELL(BYTES, heap_max)},
    {"max_heap_rank", "on", CELL(ID, heap_max_rank), .spare = 3, .across_ranks = true},
    {0},
};

struct state {
    struct row rows[MOST_STEPS];
    size_t count;
};

/* The least of 1, 2 or 5 times a power of ten that gives few enough steps. */
static double round_step(double length)
{
    double least = fmax(length / MOST_STEPS, SHORTEST_STEP_S);
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void lay_out(struct state *state, const struct profile *profile)
{
    const struct launch_survey *survey = &profile->survey;
    struct window span = {
        0, seconds_of(subtract_or_zero(survey->ended_unix_ns, survey->started_unix_ns))};
    if (profile->selection->timed)
        span = (struct window){profile->selection->window.from,
                               fmin(profile->selection->window.to, span.to)};
    double step = round_step(span.to - span.from);
    for (; state->count < MOST_STEPS; state->count++) {
        double from = span.from + (double)state->count * step;
        if (from >= span.to)
            break;
        state->rows[state->count] = (struct row){.from_s = from,
                                                 .to_s = fmin(from + step, span.to),
                                                 .min = NAN,
                                                 .max = NAN,
                                                 .max_rank = NAN,
                                                 .heap_sum = NAN,
                                                 .heap_max = NAN,
                                                 .heap_max_rank = NAN};
    }
}

static void add_heap(struct row *row, double bytes, uint32_t rank)
{
    if (isnan(bytes))
        return;
    row->heap_sum = fmax(row->heap_sum, 0) + bytes;
    if (bytes <= row->heap_max)
        return;
    row->heap_max = bytes;
    row->heap_max_rank = rank;
}

/* The heap is followed to the very end, a moment beyond the last resident size. */
static double peak_heap_in(const struct analysis *analysis, const struct slice *slice,
                           struct window step)
{
    const struct state *state = analysis->state;
    const struct window rest = {step.to, state->rows[state->count - 1].to_s};
    if (isnan(slice_peak_rss(slice, rest)))
        step.to = rest.to;
    return slice_peak_heap(slice, analysis->question.profile->selection, step, NULL);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    if (!state->count)
        lay_out(state, analysis->question.profile);
    for (struct row *row = state->rows; row < state->rows + state->count; row++) {
        const struct window step = {row->from_s, row->to_s};
        double bytes = slice_peak_rss(slice, step);
        if (isnan(bytes))
            continue;
        if (slice->rank.heap.probe == RANK_HEAP_OBSERVED)
            add_heap(row, peak_heap_in(analysis, slice, step), slice->number);
        if (isnan(row->max) || bytes > row->max)
            row->max_rank = slice->number;
        row->ranks++;
        row->sum += bytes;
        row->min = fmin(row->min, bytes);
        row->max = fmax(row->max, bytes);
    }
    return NULL;
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct state *state = analysis->state;
    double peak = 1;
    for (size_t i = 0; i < state->count; i++)
        peak = fmax(peak, state->rows[i].max);
    for (struct row *row = state->rows; row < state->rows + state->count; row++) {
        if (row->ranks < 1)
            continue;
        if (!isnan(row->heap_max))
            table->caption = "Memory: a rank's highest resident size and heap in each stretch of "
                             "seconds";
        row->mean = round(row->sum / row->ranks);
        row->of_peak = row->max / peak;
        TRY(table_add(table, row, sizeof *row, 0));
    }
    return NULL;
}

const struct view memory_view = {
    .columns = columns,
    .caption = "Memory: a rank's highest resident size in each stretch of seconds",
    .timeline = true,
    .no_samples = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
};
