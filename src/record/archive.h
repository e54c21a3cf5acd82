/*
 * Saves binaries under their ids, so that a rebuild loses nothing. Copies run in threads of their
 * own, since a big one takes longer than the rings hold. One rank of a launch makes each copy.
 */
#ifndef RANKPROF_RECORD_ARCHIVE_H
#define RANKPROF_RECORD_ARCHIVE_H

#include "base/vector.h"

struct archive_copy;
DEFINE_VECTOR(archive_copies, struct archive_copy *);

/* Copies must not use up the time or the room that the job needs. */
#define ARCHIVE_MAX_FILE_MIB 256
#define ARCHIVE_MAX_TOTAL_MIB 1024

/* Start with the two folders, which are borrowed, and zeroes. */
struct archive {
    const char *output, *launch_folder;
    struct archive_copies copies;
    uint64_t bytes;
};

/* `fd` must stay open until archive_finish. `path` is for messages. */
MUST_USE struct error *archive_add(struct archive *archive, int fd, const char *id,
                                   const char *path);

/* Waits for the copies, frees all, and returns the first failure. */
MUST_USE struct error *archive_finish(struct archive *archive);

#endif
