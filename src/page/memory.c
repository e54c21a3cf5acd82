#include "page/memory.h"

#include "analysis/heap/sums.h"

/* As slice_peak_rss for each bin, in one pass. */
static void add_resident(struct memory *memory, const struct bins *bins, const struct slice *slice)
{
    double peaks[MOST_BINS], from = slice->offset_s;
    for (size_t bin = 0; bin < MOST_BINS; bin++)
        peaks[bin] = NAN;
    size_t first = 0;
    vector_for_each (point, &slice->rank.memory) {
        double to = slice->offset_s + (double)point->time_ms / 1e3;
        while (first < bins->count && bins->edges[first + 1] <= from)
            first++;
        for (size_t bin = first; bin < bins->count && bins->edges[bin] < to; bin++)
            peaks[bin] = fmax(peaks[bin], (double)point->rss_bytes);
        from = to;
    }
    for (size_t bin = 0; bin < bins->count; bin++)
        if (!isnan(peaks[bin]))
            extremes_add(&memory->resident[bin], slice->number, peaks[bin]);
}

void memory_add(struct memory *memory, const struct bins *bins, const struct slice *slice,
                const struct selection *selection)
{
    add_resident(memory, bins, slice);
    for (size_t bin = 0; bin < bins->count; bin++) {
        const struct window step = {bins->edges[bin], bins->edges[bin + 1]};
        const double peak = slice_peak_heap(slice, selection, step, NULL);
        if (!isnan(peak))
            extremes_add(&memory->heap[bin], slice->number, peak);
    }
}

static json_t *course_value(const struct extremes *peaks, size_t count)
{
    static const char *const keys[] = {"ranks", "sum", "min", "mean", "max", "max_rank"};
    json_t *value = json_object();
    for (size_t key = 0; key < COUNT_OF(keys); key++) {
        json_t *list = json_array();
        for (const struct extremes *at = peaks; at < peaks + count; at++) {
            double numbers[] = {at->ranks, at->sum,     at->min, at->sum / MAX(at->ranks, 1),
                                at->max,   at->max_rank};
            value_append(&list, rounded_value(at->ranks ? numbers[key] : NAN));
        }
        value_set(&value, keys[key], list);
    }
    return value;
}

json_t *memory_value(const struct memory *memory, const struct bins *bins)
{
    json_t *value = json_object();
    value_set(&value, "resident", course_value(memory->resident, bins->count));
    value_set(&value, "heap", course_value(memory->heap, bins->count));
    return value;
}
