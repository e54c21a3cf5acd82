/* Names that mean the same on every CPU, and what each CPU counts for them. Each list ends with an
 * entry that has no name. Look-ups ignore case, and give NULL for what is not there. */
#ifndef RANKPROF_EVENTS_PRESETS_H
#define RANKPROF_EVENTS_PRESETS_H

#include "events/machine.h"

struct group {
    const char *name;
    const char *members[5]; /* up to a NULL */
};

struct preset {
    const char *name;
    const char *meaning;
    /* A PAPI name's plain one, which holds on CPUs where it has no recipe of its own; "" if it has
     * none. NULL in a plain preset, whose name is also its role. */
    const char *plain;
};

#define RECIPE_MAX_TERMS 5

/* The weight of an event that counts per 128 bits of an SVE vector. */
#define PER_SVE_GRANULE 0

struct recipe {
    const char *name; /* of a preset */
    unsigned cpus;
    struct {
        const char *event; /* native or generic; NULL after the last */
        int32_t weight;
    } terms[RECIPE_MAX_TERMS];
};

extern const struct group groups[];
extern const struct preset presets[];

const struct group *group_find(const char *name);
const struct preset *preset_find(const char *name);
const struct recipe *recipe_find(const char *name, enum cpu cpu);

/* Whether PAPI has the name, though there may be no preset for it here. */
bool preset_is_papi_name(const char *name);

#endif
