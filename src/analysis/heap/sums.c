#include "analysis/heap/sums.h"

#include "base/scope.h"

#define NOTABLE_THREADLESS_SHARE 0.01

void heap_slice_deinit(struct heap_slice *heap)
{
    heap_site_list_deinit(&heap->sites);
}

void heap_sums_add_site(struct heap_sums *sums, const struct rank_heap_site *site,
                        const struct heap_known *known)
{
    for (int measure = 0; measure < HEAP_MEASURE_COUNT; measure++) {
        if (!known->measures[measure])
            continue;
        const double error = (double)site->amounts[measure].error;
        sums->bytes[measure] += (double)site->amounts[measure].bytes;
        sums->variances[measure] += error * error;
    }
    /* As if the blocks of one call path were all of one size. */
    const struct heap_amount allocated = site->amounts[HEAP_ALLOCATED];
    const double calls_error =
        (double)site->calls * (double)allocated.error / fmax((double)allocated.bytes, 1);
    sums->calls += (double)site->calls;
    sums->calls_variance += calls_error * calls_error;
    sums->mapped += (double)site->mapped_bytes;
    sums->reserved += (double)site->reserved_bytes;
    sums->untouched += known->untouched ? (double)site->untouched_bytes : 0;
}

void heap_sums_add(struct heap_sums *sums, const struct heap_sums *more)
{
    for (int measure = 0; measure < HEAP_MEASURE_COUNT; measure++) {
        sums->bytes[measure] += more->bytes[measure];
        sums->variances[measure] += more->variances[measure];
    }
    sums->calls += more->calls;
    sums->calls_variance += more->calls_variance;
    sums->mapped += more->mapped;
    sums->reserved += more->reserved;
    sums->untouched += more->untouched;
}

void heap_known_add(struct heap_known *known, const struct heap_known *more)
{
    for (int measure = 0; measure < HEAP_MEASURE_COUNT; measure++)
        known->measures[measure] |= more->measures[measure];
    known->untouched |= more->untouched;
}

struct heap_cells heap_cells(const struct heap_sums *sums, const struct heap_known *known)
{
    const bool has_calls = known->measures[HEAP_ALLOCATED];
    struct heap_cells cells = {.calls = has_calls ? sums->calls : NAN,
                               .calls_error = sqrt(sums->calls_variance),
                               .mapped = has_calls ? sums->mapped : NAN,
                               .reserved = has_calls ? sums->reserved : NAN,
                               .untouched = known->untouched ? sums->untouched : NAN};
    for (int measure = 0; measure < HEAP_MEASURE_COUNT; measure++) {
        const bool is_known = known->measures[measure];
        cells.bytes[measure] = is_known ? sums->bytes[measure] : NAN;
        cells.errors[measure] = is_known ? round(sqrt(sums->variances[measure])) : NAN;
    }
    return cells;
}

double slice_peak_heap(const struct slice *slice, const struct selection *selection,
                       struct window window, double *at_s)
{
    const struct rank_heap *heap = &slice->rank.heap;
    if (heap->probe != RANK_HEAP_OBSERVED || !heap->step_ns || slice->region ||
        selection->threads.count)
        return NAN;
    const double step_s = seconds_of(heap->step_ns), count = (double)heap->highs.count;
    const double first = fmin(fmax(floor((window.from - slice->offset_s) / step_s), 0), count);
    const double end = fmin(fmax(ceil((window.to - slice->offset_s) / step_s), 0), count);
    double peak = NAN;
    for (size_t i = (size_t)first; i < (size_t)end; i++) {
        if ((double)heap->highs.items[i] <= peak)
            continue;
        peak = (double)heap->highs.items[i];
        if (at_s)
            *at_s = fmax(slice->offset_s + (double)i * step_s, window.from);
    }
    return peak;
}

static void find_peak(struct heap_slice *heap, const struct slice *slice,
                      const struct selection *selection)
{
    const struct rank_heap *recorded = &slice->rank.heap;
    const double peak_s = slice->offset_s + seconds_of(recorded->peak_ns);
    const bool is_within =
        !selection->timed || (peak_s >= selection->window.from && peak_s <= selection->window.to);
    heap->known.measures[HEAP_AT_PEAK] = is_within;
    /* Pages can have been touched since the look. The resident size bounds how many were not. */
    heap->known.untouched = is_within && recorded->has_untouched &&
                            recorded->peak.bytes > slice->rank.info.max_rss_bytes;
    if (slice->region || selection->threads.count)
        return;
    if (!is_within) {
        heap->peak_bytes = slice_peak_heap(slice, selection, selection->window, &heap->peak_s);
        return;
    }
    heap->peak_bytes = (double)recorded->peak.bytes;
    heap->peak_error = (double)recorded->peak.error;
    heap->peak_s = peak_s;
}

struct error *heap_slice_fill(struct heap_slice *heap, const struct slice *slice,
                              const struct selection *selection)
{
    const struct rank *rank = &slice->rank;
    heap->peak_bytes = heap->peak_error = heap->peak_s = NAN;
    if (rank->heap.probe != RANK_HEAP_OBSERVED)
        return NULL;
    find_peak(heap, slice, selection);
    heap->known.measures[HEAP_ALLOCATED] = !selection->timed;
    heap->known.measures[rank->heap.has_exited ? HEAP_LEAKED : HEAP_HELD] = !selection->timed;

    AUTO(u32_vector) struct u32_vector is_selected = {0};
    TRY(u32_vector_resize(&is_selected, rank->threads.count));
    for (uint32_t number = 0; number < slice->cast.count; number++)
        is_selected.items[slice->cast.items[number].thread - rank->threads.items] =
            spans_admit(&selection->threads, number);
    double threadless = 0, all = 0;
    vector_for_each (site, &rank->heap.sites) {
        const bool has_thread = site->thread != RANK_HEAP_NO_THREAD;
        all += (double)site->amounts[HEAP_ALLOCATED].bytes;
        threadless += has_thread ? 0 : (double)site->amounts[HEAP_ALLOCATED].bytes;
        if (!slice_selects_node(slice, site->node) ||
            (selection->threads.count && !(has_thread && is_selected.items[site->thread])))
            continue;
        TRY(heap_site_list_push(&heap->sites, site));
        heap_sums_add_site(&heap->sums, site, &heap->known);
    }
    heap->lacks_threads = selection->threads.count && threadless > NOTABLE_THREADLESS_SHARE * all;
    return NULL;
}
