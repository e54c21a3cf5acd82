#include "page/track.h"

#define DIGITS 5 /* of a full bin */
#define MICROSECONDS 1e6

/* The least round number of milliseconds that is enough. */
static double round_step_ms(double least)
{
    static const double steps[] = {5, 10, 20, 25};
    for (int power = 0;; power++)
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            if (steps[i] * pow(10, power) >= least)
                return steps[i] * pow(10, power);
}

void bins_lay_out(struct bins *bins, const struct profile *profile, size_t most)
{
    const struct launch_survey *survey = &profile->survey;
    const struct selection *selection = profile->selection;
    struct window span = {
        0, seconds_of(subtract_or_zero(survey->ended_unix_ns, survey->started_unix_ns))};
    if (selection->timed)
        span = (struct window){selection->window.from, fmin(selection->window.to, span.to)};
    /* Both ends can be parts of a step. */
    double step_ms = round_step_ms((span.to - span.from) * 1e3 / (double)(most - (span.from > 0)));
    double first = floor(span.from * 1e3 / step_ms + 1e-6);
    *bins = (struct bins){.edges = {span.from}};
    do {
        bins->count++;
        /* This quotient is the very number that --time makes of its digits. */
        double edge = (first + (double)bins->count) * step_ms / 1e3;
        bins->edges[bins->count] = bins->count < most ? fmin(edge, span.to) : span.to;
    } while (bins->edges[bins->count] < span.to);
}

json_t *bins_value(const struct bins *bins)
{
    json_t *edges = json_array();
    for (size_t i = 0; i <= bins->count; i++)
        value_append(&edges, real_value(bins->edges[i]));
    return edges;
}

static void add_ledger(struct track *track, const struct bins *bins, const struct slice *slice,
                       const struct rank_thread *thread)
{
    const double offset_s = slice->offset_s;
    double before[RANK_STATE_COUNT], after[RANK_STATE_COUNT];
    size_t passed = 0;
    thread_ledger_at(thread, bins->edges[0] - offset_s, &passed, before);
    for (size_t bin = 0; bin < bins->count; bin++) {
        thread_ledger_at(thread, bins->edges[bin + 1] - offset_s, &passed, after);
        /* The samples of others in its lane say nothing of a thread that has none. */
        for (int state = 0; state < RANK_STATE_COUNT; state++)
            track->ledger[bin]
                         [state == RANK_USER && !thread->moments.count ? RANK_UNSAMPLED : state] +=
                after[state] - before[state];
        double left_out = fmin(bins->edges[bin + 1] - offset_s, seconds_of(thread->end_ns)) -
                          fmax(bins->edges[bin] - offset_s, seconds_of(thread->start_ns));
        for (int state = 0; state < RANK_STATE_COUNT; state++)
            left_out -= after[state] - before[state];
        if (slice_is_partial(slice))
            track->left_out[bin] += fmax(left_out, 0);
        memcpy(before, after, sizeof before);
    }
}

struct error *track_add(struct track *track, struct cell_sums *moments, uint32_t row,
                        const struct bins *bins, const struct code *code, const struct slice *slice,
                        const struct slice_thread *thread)
{
    add_ledger(track, bins, slice, thread->recorded);
    uint32_t bin = 0;
    vector_for_each (moment, &thread->recorded->moments) {
        double time = (double)moment->time_ms / 1e3;
        while (bin && time < bins->edges[bin] - slice->offset_s)
            bin--;
        while (bin < bins->count && time >= bins->edges[bin + 1] - slice->offset_s)
            bin++;
        if (bin == bins->count || time < bins->edges[0] - slice->offset_s ||
            moment->metric >= RANK_METRIC_COUNT)
            continue;
        struct cost cost = {.path = slice->paths.items[moment->node]};
        slice_place_cost(slice, code, thread->role, (int)moment->metric, &cost);
        uint32_t bucket = (bin * RANK_METRIC_COUNT + moment->metric) * PART_COUNT + cost.part;
        TRY(cell_sums_add(moments, (struct cell_key){row, bucket, cost.path},
                          (double)moment->value_us / MICROSECONDS, moment->metric != RANK_BLOCKED));
    }
    return NULL;
}

json_t *track_value(const struct track *track, const struct cells *moments, const struct bins *bins,
                    double threads)
{
    double bin_s = (bins->edges[bins->count] - bins->edges[0]) / (double)bins->count;
    double unit = fmax(unit_for(bin_s * threads, DIGITS), 1 / MICROSECONDS);
    double sums[RANK_STATE_COUNT] = {0}, samples[MOST_BINS] = {0};
    vector_for_each (cell, moments)
        samples[cell->key.bucket / PART_COUNT / RANK_METRIC_COUNT] += cell->value.samples;
    json_t *ledger = json_array(), *counts = json_array(), *left_out = json_array();
    json_t *value = json_object();
    for (size_t bin = 0; bin < bins->count; bin++) {
        value_append(&counts, rounded_value(samples[bin]));
        value_append(&left_out, rounded_value(track->left_out[bin] / unit));
        for (int state = 0; state < RANK_STATE_COUNT; state++) {
            double written = round(sums[state]);
            sums[state] += track->ledger[bin][state] / unit;
            value_append(&ledger, integer_value(round(sums[state]) - written));
        }
    }
    value_set(&value, "unit", real_value(unit));
    value_set(&value, "ledger", ledger);
    value_set(&value, "left_out", left_out);
    value_set(&value, "samples", counts);
    value_set(&value, "runs", cells_runs_value(moments, unit));
    value_set(&value, "thinned", json_boolean(cells_thinned(moments)));
    return value;
}
