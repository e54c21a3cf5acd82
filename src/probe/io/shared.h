/*
 * The memory that the I/O probe shares with the recorder: one sparse file of zeroes for all threads
 * and processes of a rank. Its tables only grow, and take no locks, so a signal handler or a forked
 * child can use them at any moment. The recorder only reads, and trusts nothing here.
 */
#ifndef RANKPROF_PROBE_IO_SHARED_H
#define RANKPROF_PROBE_IO_SHARED_H

#include <stdatomic.h>
#include <stdint.h>

#include "format/io_kinds.h"

#define IO_VARIABLE "RANKPROF_IO"

#define IO_MAX_ROWS 163840
#define IO_ROWS_WITH_FILES 147456 /* later ones keep their call path, but not their file */
/* The first rows are for calls that found no other: the program's, and then MPI's own. */
#define IO_SPARE_ROWS (2 * IO_LAYER_COUNT * IO_OPERATION_COUNT)
#define IO_NAME_ROOM (IO_MAX_FILES * 256)
#define IO_BUCKET_BITS 12
#define IO_WATCHED_CALLS 64

enum io_news {
    IO_NEWS_LOADED = 1,
    IO_NEWS_NO_STDIO = 2,
    IO_NEWS_CROWDED = 4,
};

struct io_shared_file {
    uint32_t next;           /* in its bucket, plus 1; or 0 */
    uint32_t hash, name_at;  /* the name has no NUL */
    _Atomic uint32_t length; /* written last */
    _Atomic uint64_t size;
};

struct io_key {
    uint32_t pid, tid, path;
    uint16_t file; /* enum io_file */
    uint8_t operation, layer;
};

/* See struct rank_io_calls. A call is counted when it returns. */
struct io_row {
    uint32_t next;
    _Atomic uint32_t is_ready; /* its key */
    struct io_key key;
    _Atomic uint64_t entered; /* of the call under way, or 0 */
    _Atomic uint64_t name;    /* the address of the path that it was given, or 0 */
    _Atomic uint64_t calls, failed, ticks, max_ticks, first, last;
    _Atomic uint64_t bytes, max_bytes, inverted_min_bytes, small_calls, small_ticks, offsets;
    _Atomic uint64_t squares; /* the bits of a double */
};

struct io_memory {
    _Atomic uint32_t news;
    _Atomic uint32_t file_count, name_bytes, row_count; /* claimed; each can exceed its limit */
    /* The row of each thread's latest call, by its id, so that a hung one is found at a glance. */
    _Atomic uint32_t latest[IO_WATCHED_CALLS];
    _Atomic uint32_t file_buckets[1 << IO_BUCKET_BITS], row_buckets[1 << IO_BUCKET_BITS];
    struct io_row rows[IO_SPARE_ROWS + IO_MAX_ROWS];
    struct io_shared_file files[IO_MAX_FILES];
    char names[IO_NAME_ROOM];
};

#define IO_FILE_SIZE sizeof(struct io_memory)
#define IO_LEAST_SIZE IO_FILE_SIZE

#endif
