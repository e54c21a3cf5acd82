/* What the findings about I/O rest on, gathered as the ranks stream in. */
#ifndef RANKPROF_ANALYSIS_IO_EVIDENCE_H
#define RANKPROF_ANALYSIS_IO_EVIDENCE_H

#include "analysis/requesters.h"
#include "profile/io_calls.h"
#include "profile/profile.h"

/* The costliest of some calls. */
struct io_example {
    uint32_t caller;
    double seconds;
    const char *path; /* interned in the code's texts */
    bool is_mpi_io;
};

/* The writes below IO_SMALL_BYTES at one line. */
struct small_writes {
    struct io_example example;
    uint64_t calls, all_calls, all_bytes;
    double seconds;
    struct spans ranks;
};

/* A rank, as a writer. */
struct io_writer {
    uint32_t rank, threads;
    uint64_t bytes;
    double output_s; /* of its main thread: the calls, and the formatting at their lines */
    double busy_s;   /* that thread's time outside MPI */
    struct io_example example;
};

/* A file that the first ranks read. */
struct common_file {
    struct io_example example;
    uint64_t bytes, size;
    double seconds;
    uint64_t offsets; /* of its first reader */
    uint32_t readers; /* that went to the same offsets */
};

DEFINE_MAP(small_writes_by_line, struct place, struct small_writes);
DEFINE_MAP(common_files, uint64_t, struct common_file);

struct io_evidence {
    struct requesters callers;
    struct spans ranks;
    size_t rank_count;
    struct small_writes_by_line small;
    struct io_writer writer, all; /* the one with the most bytes; the sums over the ranks */
    struct common_files read;
};

MUST_USE struct error *io_evidence_add(struct io_evidence *evidence, struct profile *profile,
                                       const struct slice *slice);
void io_evidence_deinit(struct io_evidence *evidence);

#endif
