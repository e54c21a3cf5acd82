/* A file or folder that is written under a name of its own, and gets the final one when whole. */
#ifndef RANKPROF_BASE_DRAFT_H
#define RANKPROF_BASE_DRAFT_H

#include <stdbool.h>

#include "base/error.h"

/* All zeroes is one that was never begun. */
struct draft {
    char *path;
    char *target; /* `path`, or what it links to */
    char *name;   /* NULL unless the draft exists */
    int fd;       /* then open on a file, or else -1 */
    bool is_folder;
};

/* Call draft_deinit after a failure too. */
MUST_USE struct error *draft_init(struct draft *draft, const char *path, bool is_folder);

/* Removes what was written, unless it was published. */
void draft_deinit(struct draft *draft);

/* Only the removing, which is safe in a signal handler. */
void draft_remove(const struct draft *draft);

/* Sends a file to the disk, and closes it. */
MUST_USE struct error *draft_close(struct draft *draft);

/* Then this replaces whatever has the final name, even a full folder: check that first. */
MUST_USE struct error *draft_publish(struct draft *draft);

/* "cannot write PATH", with the text of errno and a fix. */
MUST_USE NEVER_NULL struct error *error_cannot_write(const char *path);

#endif
