/* What the files of this folder share. */
#ifndef RANKPROF_RECORD_PATHS_STATE_H
#define RANKPROF_RECORD_PATHS_STATE_H

#include "record/paths/paths.h"

/* A site's number is its place in the map, plus 1. */
struct published {
    struct path_site site;
    uint64_t told; /* the view that heard of it last */
};
struct published_key {
    struct site site;
    uint64_t interrupted;
};
DEFINE_MAP(published_sites, struct published_key, struct published);
DEFINE_MAP(published_rules, struct rule, bool);

/* The mappings of a process whose rings do not tell all. */
struct stranger {
    pid_t pid;
    uint64_t view;
    struct address_space space;
};

struct paths {
    struct paths_memory *memory;
    uint32_t word_limit;
    struct arch_cpu cpu;

    uint32_t questions;         /* as last seen */
    uint32_t waiting;           /* bits by box */
    uint32_t asked[PATH_BOXES]; /* the numbers of their questions */

    struct published_sites sites;
    struct published_rules rules;
    struct stranger strangers[8];
    unsigned next_stranger;

    struct u32_vector nodes; /* by id; 0 until asked for */
    size_t nodes_added;
    uint32_t last_seen; /* by paths_catch_up */
};

/* Sets `*published` to NULL if no frame can be at that site, or there is no room. It lasts until
 * the next call. */
MUST_USE struct error *paths_publish(struct paths *paths, struct site site, bool interrupted,
                                     struct published **published);

/* The followed process, if we hear of all that it maps. */
struct process *paths_heard_process(const struct recording *recording, pid_t pid);

/* Mappings that are right for the stack of the thread that asks. They last until the next call. */
MUST_USE struct error *paths_space(struct recording *recording,
                                   const struct path_question *question,
                                   struct address_space **space);

#endif
