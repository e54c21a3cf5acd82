/* Follows the file I/O probe, and copies its counts into the rank. */
#ifndef RANKPROF_RECORD_IO_TOTALS_H
#define RANKPROF_RECORD_IO_TOTALS_H

#include "record/preload.h"
#include "record/recording.h"

MUST_USE struct error *io_totals_begin(struct recording *recording, const struct preload *preload);
void io_totals_end(struct recording *recording);

/* At each of the recorder's steps, and once more while the program's processes are still known. */
MUST_USE struct error *io_totals_catch_up(struct recording *recording);

/* How long the oldest call under way had taken at the last step, in ns; 0 if there was none. */
uint64_t io_longest_wait(const struct recording *recording);

/* Before each save, and after the MPI totals. */
MUST_USE struct error *io_totals_settle(struct recording *recording);

#endif
