/* What the recorder keeps of the I/O probe's memory. */
#ifndef RANKPROF_RECORD_IO_STATE_H
#define RANKPROF_RECORD_IO_STATE_H

#include "probe/io/shared.h"
#include "record/recording.h"

DEFINE_MAP(io_numbers, uint64_t, uint32_t);

/* What a process had loaded when one of its threads was last seen. */
struct io_seat {
    uint32_t edition; /* of its address space */
    bool lacks_probe;
};

DEFINE_VECTOR(io_seats, struct io_seat);

struct io_totals {
    const struct io_memory *memory;
    struct tick_mark first, last;
    uint64_t longest_wait_ns;
    uint32_t rows_seen;
    struct io_numbers records;      /* of threads, by id */
    struct io_numbers files;        /* the rank's numbers, by the hash of their paths */
    struct u32_vector shared_files; /* the same by the probe's index; 0 if not yet copied */
    struct io_seats seats;          /* by record */
    struct io_awaited {
        uint64_t entered;
        char *path; /* or NULL */
    } awaited[IO_WATCHED_CALLS];
};

/* The rank's number for one of the probe's. */
MUST_USE struct error *io_file_copy(struct recording *recording, uint32_t shared, uint32_t *file);

/* Reads the path that a call under way was given from the program's memory, while that is there. */
MUST_USE struct error *io_file_note_awaited(struct recording *recording, const struct io_row *row,
                                            uint64_t entered);

/* The rank's number for it, or IO_FILE_UNKNOWN. */
MUST_USE struct error *io_file_awaited(struct recording *recording, const struct io_row *row,
                                       uint64_t entered, uint32_t *file);

#endif
