/*
 * Keeps paused time out of a recording. The probes do that for their own counts. Timers and
 * counters run on, so that their samples can tell how to split what the kernel accounts.
 */
#ifndef RANKPROF_RECORD_REGIONS_PAUSES_H
#define RANKPROF_RECORD_REGIONS_PAUSES_H

#include "record/recording.h"

void pauses_begin(struct recording *recording);

/* Works --delay and --duration. Returns how long they can now be left alone. */
uint64_t pauses_run_timer(struct recording *recording, uint64_t now);

/* Whether the accounts are to be read now, since there has been a switch. */
bool pauses_want_reading(struct recording *recording, uint64_t now);

/* Before each save, once the rank has its wall time. */
void pauses_settle(struct recording *recording);

/* At the end, if nothing was recorded. */
void pauses_warn(struct recording *recording);

bool pauses_have_been(const struct recording *recording);
bool pauses_hold(const struct recording *recording, uint64_t time_ns);

/* Of the time between two readings of the probes' clock, the share that was recorded. */
double pauses_share(const struct recording *recording, uint64_t from_ticks, uint64_t to_ticks);

/* The nanoseconds between two times of the recording's that were recorded. */
uint64_t pauses_recorded_ns(const struct recording *recording, uint64_t from_ns, uint64_t to_ns);

/* Each of a thread's samples is evidence, whether it is kept or not. */
static inline void pauses_witness(struct ledger_witness *witness, uint64_t value, bool is_paused)
{
    witness->samples++;
    witness->all += (double)value;
    witness->within += is_paused ? 0 : (double)value;
}

/* These two turn a thread's own reading at that time into the part that was recorded. The counts
 * are those of all the rank's counters. */
void pauses_sift_ledger(struct recording *recording, struct thread *thread, uint64_t time_ns,
                        struct rank_ledger *ledger);
MUST_USE struct error *pauses_sift_counts(struct recording *recording, struct thread *thread,
                                          struct rank_counts *counts);

#endif
