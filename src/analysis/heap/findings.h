/* The summary's findings about heap. */
#ifndef RANKPROF_ANALYSIS_HEAP_FINDINGS_H
#define RANKPROF_ANALYSIS_HEAP_FINDINGS_H

#include "analysis/analysis.h"
#include "analysis/finding.h"

/* All zeroes is the start. */
struct heap_findings {
    int ranks;
};

void heap_findings_deinit(struct heap_findings *findings);

MUST_USE struct error *heap_findings_add(struct heap_findings *findings, struct analysis *analysis,
                                         const struct slice *slice);

/* Adds rows to a table of findings. */
MUST_USE struct error *heap_findings_find(struct heap_findings *findings, struct analysis *analysis,
                                          struct table *table);

#endif
