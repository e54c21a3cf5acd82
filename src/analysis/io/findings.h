/* The summary's findings about file I/O. */
#ifndef RANKPROF_ANALYSIS_IO_FINDINGS_H
#define RANKPROF_ANALYSIS_IO_FINDINGS_H

#include "analysis/analysis.h"
#include "analysis/diagnosis.h"

/* All zeroes is the start. */
struct io_findings {
    struct io_evidence *evidence; /* NULL until a rank has any */

    /* Set by io_findings_find. */
    struct explanation explained; /* of PART_IO */
    bool uneven;                  /* ranks wait for one's output */
};

void io_findings_deinit(struct io_findings *findings);

MUST_USE struct error *io_findings_add(struct io_findings *findings, struct analysis *analysis,
                                       const struct slice *slice);

/* Adds rows to a table of findings, which has those of the waits already. */
MUST_USE struct error *io_findings_find(struct io_findings *findings, struct analysis *analysis,
                                        struct table *table);

#endif
