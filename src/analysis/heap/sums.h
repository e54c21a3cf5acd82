/* Sums of heap sites, and which of them a selection leaves known. */
#ifndef RANKPROF_ANALYSIS_HEAP_SUMS_H
#define RANKPROF_ANALYSIS_HEAP_SUMS_H

#include "analysis/analysis.h"

/* Which figures mean something for some ranks. */
struct heap_known {
    bool measures[HEAP_MEASURE_COUNT];
    bool untouched;
};

/* All zeroes is an empty one. */
struct heap_sums {
    double bytes[HEAP_MEASURE_COUNT], variances[HEAP_MEASURE_COUNT];
    double calls, calls_variance, mapped, reserved, untouched;
};

DEFINE_VECTOR(heap_site_list, const struct rank_heap_site *);

/* What the selection leaves of one rank's heap. All zeroes is empty. */
struct heap_slice {
    struct heap_known known;
    struct heap_site_list sites;
    struct heap_sums sums;
    bool lacks_threads; /* a notable part of it has no thread, and threads are selected */
    double peak_bytes, peak_error, peak_s; /* NAN where they are not known */
};

MUST_USE struct error *heap_slice_fill(struct heap_slice *heap, const struct slice *slice,
                                       const struct selection *selection);
void heap_slice_deinit(struct heap_slice *heap);

void heap_sums_add_site(struct heap_sums *sums, const struct rank_heap_site *site,
                        const struct heap_known *known);
void heap_sums_add(struct heap_sums *sums, const struct heap_sums *more);
void heap_known_add(struct heap_known *known, const struct heap_known *more);

/* The most that was live in a window of the launch's time, or NAN if the rank has no such figure.
 * `at_s` can be NULL. */
double slice_peak_heap(const struct slice *slice, const struct selection *selection,
                       struct window window, double *at_s);

struct heap_cells {
    double bytes[HEAP_MEASURE_COUNT], errors[HEAP_MEASURE_COUNT];
    double calls, calls_error, mapped, reserved, untouched;
};

struct heap_cells heap_cells(const struct heap_sums *sums, const struct heap_known *known);

/* These are for a `struct row` with a `struct heap_cells heap`. */
#define HEAP_CELL(measure) CELL(BYTES, heap.bytes[measure]), CELL_ERROR(heap.errors[measure])

/* All but the peak. */
/* clang-format off */
#define HEAP_COLUMNS                                                                               \
    {"untouched_bytes", "untouched", CELL(BYTES, heap.untouched), .hide_zeroes = true},            \
    {"held_bytes", "at the end", HEAP_CELL(HEAP_HELD)},                                            \
    {"held_error_bytes", NULL, CELL(BYTES, heap.errors[HEAP_HELD])},                               \
    {"leaked_bytes", "never freed", HEAP_CELL(HEAP_LEAKED), .spare = 1},                           \
    {"leaked_error_bytes", NULL, CELL(BYTES, heap.errors[HEAP_LEAKED])},                           \
    {"allocated_bytes", "allocated", HEAP_CELL(HEAP_ALLOCATED), .spare = 1},                       \
    {"allocated_error_bytes", NULL, CELL(BYTES, heap.errors[HEAP_ALLOCATED])},                     \
    {"allocations", "blocks", CELL(COUNT, heap.calls), CELL_ERROR(heap.calls_error), .spare = 6},  \
    {"mapped_bytes", NULL, CELL(BYTES, heap.mapped)},                                              \
    {"reserved_bytes", "reserved", CELL(BYTES, heap.reserved), .spare = 7, .hide_zeroes = true}
/* clang-format on */

#endif
