/* A trace's file, which must leave room on the disk for the profile and the job's own output. */
#ifndef RANKPROF_RECORD_TRACE_FILE_H
#define RANKPROF_RECORD_TRACE_FILE_H

#include "base/buffer.h"

/* Where a batch ends. */
struct trace_boundary {
    uint64_t size, until_ns;
};

struct trace_file {
    int fd;
    char *path;
    struct trace_boundary end;
    struct trace_boundary older, newer; /* to go back to; `older` is well before the end */
    uint64_t reserve;                   /* of the file system, which it leaves free */
    uint64_t checked_size;              /* when that was last looked at */
};

/* On failure there is nothing to deinit. */
MUST_USE struct error *trace_file_init(struct trace_file *file, const char *folder, unsigned rank);
void trace_file_deinit(struct trace_file *file);

/* Fails if `size` more bytes would cut into the reserve. */
MUST_USE struct error *trace_file_check_room(struct trace_file *file, uint64_t size);

/* Appends whole batches. On failure the file ends with an earlier one, and a full disk or quota
 * gets some megabytes back. */
MUST_USE struct error *trace_file_append(struct trace_file *file, const struct buffer *batch,
                                         uint64_t until_ns);

#endif
