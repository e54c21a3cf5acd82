/* Follows the heap probe, and copies its counts into the rank. */
#ifndef RANKPROF_RECORD_HEAP_TOTALS_H
#define RANKPROF_RECORD_HEAP_TOTALS_H

#include "record/preload.h"
#include "record/recording.h"

MUST_USE struct error *heap_totals_begin(struct recording *recording,
                                         const struct preload *preload);
void heap_totals_end(struct recording *recording);

/* At each of the recorder's steps, and once more while the program's processes are still known. */
MUST_USE struct error *heap_totals_catch_up(struct recording *recording);

/* Before each save. */
MUST_USE struct error *heap_totals_settle(struct recording *recording);

#endif
