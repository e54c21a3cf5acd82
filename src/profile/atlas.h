/*
 * What `struct code` has made of earlier ranks' frames and nodes, in a form that any thread can
 * read. Ranks mostly run the same code, so most of a new one's paths are found without it.
 */
#ifndef RANKPROF_PROFILE_ATLAS_H
#define RANKPROF_PROFILE_ATLAS_H

#include <pthread.h>

#include "profile/code.h"

struct atlas_module {
    const char *path, *id;
    uint32_t index;
};

DEFINE_MAP(atlas_modules, uint64_t, struct atlas_module); /* by a hash of path and id */
DEFINE_MAP(atlas_pairs, uint64_t, uint32_t);

struct atlas_pages {
    struct atlas_modules modules;
    struct atlas_pairs sites; /* module and address -> the site's twin */
    struct atlas_pairs steps; /* path and such a site -> path */
};

/* Start with `lock` initialised, and zeroes. */
struct atlas {
    pthread_rwlock_t lock;
    struct atlas_pages known; /* under the lock */
    struct atlas_pages fresh; /* waits there until no thread is reading */
};

void atlas_deinit(struct atlas *atlas);

/* One rank's modules, frames and nodes as the code's modules, sites and paths. */
struct bearings {
    struct u32_vector modules, sites, paths;
};

void bearings_deinit(struct bearings *bearings);

/* Fills in what is known already. Thread-safe. */
MUST_USE struct error *atlas_look_up(struct atlas *atlas, const struct rank *rank,
                                     struct bearings *bearings);

/* Adds the rest to the code. Only for the thread that owns the code. */
MUST_USE struct error *atlas_complete(struct atlas *atlas, struct code *code,
                                      const struct rank *rank, struct bearings *bearings);

#endif
