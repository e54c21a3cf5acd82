/* The heap probe's memory, as the recorder sees it. The program can write anything there. */
#ifndef RANKPROF_RECORD_HEAP_VIEW_H
#define RANKPROF_RECORD_HEAP_VIEW_H

#include "probe/heap/shared.h"
#include "record/heap/rises.h"
#include "record/recording.h"

DEFINE_MAP(bytes_by_site, uint64_t, uint64_t);

struct heap_totals {
    struct heap_memory *memory;
    struct tick_mark first;
    struct heap_rises rises;
    uint32_t failures; /* that have brought on a checkpoint */

    struct u32_vector nodes; /* of each site, plus 1; 0 while it has none */
    size_t placed_sites;

    /* What the last look near a peak found. */
    const struct heap_process *looked_at;
    uint64_t looked_ns, looked_bytes, random;
    uint64_t risen_ns, risen_bytes; /* the peak's last large rise */
    struct bytes_by_site untouched;
};

static inline size_t heap_process_count(const struct heap_memory *memory)
{
    const uint32_t count = memory->process_count;
    return MIN(count, HEAP_MAX_PROCESSES);
}

static inline bool heap_is_near_peak(uint64_t bytes, uint64_t peak)
{
    return bytes >= peak - peak / 8;
}

/* The one with the highest peak, or NULL if none is observed. */
const struct heap_process *heap_largest_process(const struct heap_memory *memory);

/* The program that the process has become by exec, or else itself. */
const struct heap_process *heap_last_image(const struct heap_memory *memory,
                                           const struct heap_process *process);

/* Finds out now and then how much of the huge blocks is not in memory. */
void heap_look_for_untouched(struct recording *recording, uint64_t now);

/* Steps of heap_totals_settle. They need the rank's `has_exited` and `has_untouched`. */
MUST_USE struct error *heap_settle_sites(struct recording *recording,
                                         const struct heap_process *largest);
MUST_USE struct error *heap_settle_highs(struct recording *recording, double tick_ns);

struct heap_amount heap_amount_of(struct heap_sum sum);

#endif
