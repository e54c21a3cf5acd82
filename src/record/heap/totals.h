/* Follows the heap probe, and copies its counts into the rank. */
#ifndef RANKPROF_RECORD_HEAP_TOTALS_H
#define RANKPROF_RECORD_HEAP_TOTALS_H

#include "record/preload.h"
#include "record/recording.h"

MUST_USE struct error *heap_totals_begin(struct recording *recording,
                                         const struct preload *preload);
void heap_totals_end(struct recording *recording);

/* At each of the recorder's steps. Whether the heap has risen so much that a kill for lack of
 * memory would leave a profile that hides the cause. */
bool heap_totals_watch(struct recording *recording, uint64_t now);

/* Before each save, and once the rank's ending is set. */
MUST_USE struct error *heap_totals_settle(struct recording *recording);

#endif
