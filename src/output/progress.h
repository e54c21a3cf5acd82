/* A bar on a terminal for work that turns out to be long. Elsewhere it prints nothing. */
#ifndef RANKPROF_OUTPUT_PROGRESS_H
#define RANKPROF_OUTPUT_PROGRESS_H

#include "output/screen.h"

struct progress {
    FILE *terminal; /* or NULL */
    uint64_t due_ns;
    bool drawn;
};

struct progress progress_start(const struct screen *screen);
void progress_update(struct progress *progress, size_t done, size_t all);

/* Wipes the bar off. A later update draws it again. */
void progress_deinit(struct progress *progress);

#endif
