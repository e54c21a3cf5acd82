/* What one event's name means on a machine. */
#ifndef RANKPROF_EVENTS_DEFINITION_H
#define RANKPROF_EVENTS_DEFINITION_H

#include "events/counter.h"
#include "events/presets.h"

enum {
    MODE_USER = 1,
    MODE_KERNEL = 2,
};

struct definition_term {
    const char *name;
    int32_t weight;
    struct counter counter; /* without its name and modes */
};

/* Its strings are static, or the name that it was made from. */
struct definition {
    const char *role;    /* or "" */
    const char *problem; /* or ""; with a problem there are no terms */
    unsigned modes;
    struct definition_term terms[RECIPE_MAX_TERMS];
    size_t term_count;
};

/* `name` is shorter than EVENT_NAME_SIZE, and is no group. `modes` are those asked for, or 0. */
MUST_USE struct error *definition_find(const struct machine *machine, const char *name,
                                       unsigned modes, struct definition *definition);

#endif
