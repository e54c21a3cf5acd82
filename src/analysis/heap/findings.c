#include "analysis/heap/findings.h"

void heap_findings_deinit(struct heap_findings *findings)
{
    (void)findings;
}

struct error *heap_findings_add(struct heap_findings *findings, struct analysis *analysis,
                                const struct slice *slice)
{
    (void)findings, (void)analysis, (void)slice;
    return NULL;
}

struct error *heap_findings_find(struct heap_findings *findings, struct analysis *analysis,
                                 struct table *table)
{
    (void)findings, (void)analysis, (void)table;
    return NULL;
}
