/* Runs GNU objdump on pieces of code. Not for use outside this folder. */
#ifndef RANKPROF_MACHINE_OBJDUMP_H
#define RANKPROF_MACHINE_OBJDUMP_H

#include "machine/listing.h"

#define OBJDUMP_MOST_JOBS 4096 /* in one run */

/* The listing has all but its instructions. */
struct job {
    struct listing *listing;
    const uint8_t *bytes;
};

DEFINE_VECTOR(jobs, struct job);

/* The path of the objdump for an architecture. Adds those that it looked at to the list `tried`. */
MUST_USE struct error *objdump_find(enum architecture architecture, struct text_vector *tried,
                                    char **path);

/* Fills in the instructions of jobs of one architecture, all but `callee`, with texts in `texts`.
 */
MUST_USE struct error *objdump_run(const char *path, const struct jobs *jobs,
                                   struct text_pool *texts);

/* transcript.c: the part of that which reads what objdump wrote. It changes `output`. */
MUST_USE struct error *transcript_read(char *output, const struct jobs *jobs,
                                       struct text_pool *texts);

#endif
