/* The file I/O of one rank, as the probe counted it. A part of `struct rank`. */
#ifndef RANKPROF_FORMAT_RANK_IO_H
#define RANKPROF_FORMAT_RANK_IO_H

#include "base/text.h"
#include "format/io_kinds.h"

/* A reader takes a value that it does not know for RANK_IO_ABSENT. */
enum rank_io_probe {
    RANK_IO_ABSENT,     /* recorded without --io */
    RANK_IO_FAILED,     /* could not be set up; `detail` says why, and the fix */
    RANK_IO_NOT_LOADED, /* a static program, or a script that drops LD_PRELOAD */
    RANK_IO_COUNTED,
    RANK_IO_PROBE_COUNT,
};

/* What is known to be missing. */
enum rank_io_gap {
    RANK_IO_NO_STDIO = 1, /* the C library is of a kind whose streams cannot be observed */
    RANK_IO_CROWDED = 2,  /* some calls have no call path, or no thread, since the table was full */
    RANK_IO_NO_PROGRAM = 4, /* only a wrapper around the program had the probe */
};

/* One thread's calls of one kind, on one file, by one call path. A key can occur several times. A
 * call that is under way counts, with its time so far. */
struct rank_io_calls {
    uint32_t thread;
    uint32_t file; /* enum io_file, or IO_FILE_FIRST_NAMED plus an index of `files` */
    uint32_t node; /* the root if the path is not known */
    uint16_t operation, layer;
    uint64_t calls, failed, under_way; /* the last two are among the first, and have no size */
    uint64_t ns, max_ns;
    uint64_t first_ms, last_ms; /* the start of the first, and the end of the last */
    uint64_t bytes, min_bytes, max_bytes;
    uint64_t small_calls, small_ns; /* of more than 0 bytes and fewer than IO_SMALL_BYTES */
    uint64_t offsets; /* the sum of those named or sought, which tells equal reading from other */
    double squares;   /* the sum of the sizes' squares */
};

#define RANK_IO_MOST_SQUARES 0x1p192

struct rank_io_file {
    char *path;
    uint64_t size; /* the largest that it had when it was opened */
};

DEFINE_VECTOR(rank_io_files, struct rank_io_file);
DEFINE_VECTOR(rank_io_list, struct rank_io_calls);

struct rank_io {
    uint64_t probe; /* enum rank_io_probe */
    uint64_t gaps;  /* bits of enum rank_io_gap */
    char *detail;   /* can be NULL with RANK_IO_ABSENT */
    struct rank_io_files files;
    struct rank_io_list calls;
};

void rank_io_deinit(struct rank_io *io);

/* `nodes` has the new number for each old one. */
void rank_io_renumber(struct rank_io *io, const uint32_t *nodes);

#endif
