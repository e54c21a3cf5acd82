/* What the recorder keeps of each thread, for named regions and pauses. All zeroes is the start. */
#ifndef RANKPROF_RECORD_REGIONS_SEAT_H
#define RANKPROF_RECORD_REGIONS_SEAT_H

#include "format/ledger_part.h"

/* A moment, and what the clock that stands still in pauses read then. */
struct sieve_mark {
    uint64_t ticks, clock;
};

struct counter_sieve {
    double read, kept;
    struct ledger_witness witness;
};
DEFINE_VECTOR(counter_sieves, struct counter_sieve);

/* The kernel's accounts run on through pauses. At each reading, the part of their growth that was
 * recorded is kept. */
struct sieve {
    struct sieve_mark ledger_mark, counters_mark;
    double read[RANK_STATE_COUNT], kept[RANK_STATE_COUNT];
    struct ledger_witness witnesses[RANK_METRIC_COUNT]; /* since the last reading */
    struct counter_sieves counters;
};

struct regions_seat {
    uint32_t blocked_context; /* in which its last look was put */
    uint32_t paused_samples;
    struct sieve sieve;
};

#endif
