/* Picks the names nearest to a misspelt one. */
#ifndef RANKPROF_EVENTS_SPELLING_H
#define RANKPROF_EVENTS_SPELLING_H

#include <stddef.h>

#include "base/error.h"

/* With the NUL. libpfm4's longest name with all its unit masks stays well below. */
#define EVENT_NAME_SIZE 1024

#define SPELLING_MATCHES 4

/* Set `typed`, which is shorter than EVENT_NAME_SIZE, and leave the rest zero. */
struct spelling {
    const char *typed;
    struct {
        char name[128];
        size_t distance;
    } matches[SPELLING_MATCHES]; /* the nearest first; of equals, the first offered */
    size_t count;
};

void spelling_offer(struct spelling *spelling, const char *name);

/* Sets `*advice` to "did you mean A or B?", or to where the names are listed. */
MUST_USE struct error *spelling_advise(const struct spelling *spelling, char **advice);

#endif
