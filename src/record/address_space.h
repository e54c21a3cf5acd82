/* Which code lies where in one process. */
#ifndef RANKPROF_RECORD_ADDRESS_SPACE_H
#define RANKPROF_RECORD_ADDRESS_SPACE_H

#include "record/module.h"

struct mapping {
    uint64_t start, end;
    uint64_t offset; /* in the file, of `start` */
    uint64_t inode;
    struct module *module;
    bool bias_known;
    uint64_t bias;
};

DEFINE_VECTOR(mappings, struct mapping);

/* Unmapping is not reported to us; code is forgotten when other replaces it. All zeroes is empty.
 */
struct address_space {
    struct mappings all; /* sorted and disjoint */
    uint32_t edition;    /* new with each change, and unlike that of any other space */
};

void address_space_deinit(struct address_space *space);

MUST_USE struct error *address_space_map(struct address_space *space, struct mapping mapping);

/* Replaces the content by what /proc/PID/maps says, if that can be read. */
MUST_USE struct error *address_space_reload(struct address_space *space,
                                            struct module_vector *modules, pid_t pid);

bool address_space_locate(struct address_space *space, uint64_t address, struct site *site);

#endif
