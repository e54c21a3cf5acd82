/* One thread in TAU's format: a row for each function, and for each caller with its callee. */
#ifndef RANKPROF_EXPORT_TAU_PROFILE_H
#define RANKPROF_EXPORT_TAU_PROFILE_H

#include <stdio.h>

#include "export/call_graph.h"

/* What all threads' files share. Start with the first two members, and zeroes. */
struct tau_common {
    const struct profile *profile;
    const struct sheet *sheet;
    struct text_vector names; /* by function */
    struct text_vector remarks;
    char *command;
};

MUST_USE struct error *tau_common_fill(struct tau_common *common);
void tau_common_deinit(struct tau_common *common);

struct tau_row {
    uint64_t calls, calls_made; /* that were counted */
};

DEFINE_MAP(tau_rows, uint32_t, struct tau_row);

/* Likewise. */
struct tau_profile {
    const struct tau_common *common;
    const struct strand *strand;
    struct call_graph graph;
    struct tau_rows rows;    /* by function, the root first */
    struct flow_table flows; /* for each row, one for each metric */
};

MUST_USE struct error *tau_profile_fill(struct tau_profile *profile);
void tau_profile_deinit(struct tau_profile *profile);

/* `column` is the metric's in the sheet. */
MUST_USE struct error *tau_profile_print(const struct tau_profile *profile, FILE *file,
                                         size_t column, const char *metric);

#endif
