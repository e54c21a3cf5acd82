/* The findings that say why time was lost: waits with their causes, placement, and transfer. */
#ifndef RANKPROF_ANALYSIS_DIAGNOSIS_H
#define RANKPROF_ANALYSIS_DIAGNOSIS_H

#include "analysis/efficiency.h"
#include "analysis/finding.h"
#include "analysis/placement.h"
#include "analysis/slow_hosts.h"
#include "analysis/waiting.h"

/* How much is known of one part of the thread time. */
struct explanation {
    double seconds;   /* of a known kind, with a finding or too little for one */
    const char *kind; /* of the costliest finding about it, or NULL */
    double kind_s;
};

/* All zeroes is ready for the first rank. */
struct diagnosis {
    struct waiting waiting;
    struct placement placement;
    struct slow_hosts slow;
    struct efficiency efficiency;

    /* Set by diagnosis_tabulate. */
    struct explanation parts[PART_COUNT];
    bool faulty; /* it found a fault of balance or placement */
    bool even;   /* it saw the whole of a parallel run, and none waited much */
};

MUST_USE struct error *diagnosis_add(struct diagnosis *diagnosis, struct profile *profile,
                                     const struct slice *slice);

/* Adds its findings to a table of finding_columns. */
MUST_USE struct error *diagnosis_tabulate(struct diagnosis *diagnosis, struct profile *profile,
                                          const struct whole *whole, struct table *table);
void diagnosis_deinit(struct diagnosis *diagnosis);

#endif
