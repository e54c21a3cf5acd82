#include "analysis/io/findings.h"

void io_findings_deinit(struct io_findings *findings)
{
    (void)findings;
}

struct error *io_findings_add(struct io_findings *findings, struct analysis *analysis,
                              const struct slice *slice)
{
    (void)findings, (void)analysis, (void)slice;
    return NULL;
}

struct error *io_findings_find(struct io_findings *findings, struct analysis *analysis,
                               struct table *table)
{
    (void)findings, (void)analysis, (void)table;
    return NULL;
}
