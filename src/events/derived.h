/* Figures worked out from events, which they know by role. Needs no libpfm4. */
#ifndef RANKPROF_EVENTS_DERIVED_H
#define RANKPROF_EVENTS_DERIVED_H

#include <stdbool.h>

/* factor x numerator / denominator. A list of them ends with one that has no name. */
struct derived_metric {
    const char *name;        /* in JSON and for --sort, as in "ipc" */
    const char *heading;     /* for people, short, as in "IPC" */
    const char *meaning;     /* a few words, as in "instructions per cycle" */
    const char *numerator;   /* a role */
    const char *denominator; /* a role, or NULL for seconds */
    double factor;
    bool share; /* from 0 to 1, which people see as a percentage */
};

extern const struct derived_metric derived_metrics[];

#endif
