/* Where the time goes in one rank's stretches between MPI calls, class by class. */
#ifndef RANKPROF_ANALYSIS_STRETCHES_H
#define RANKPROF_ANALYSIS_STRETCHES_H

#include "analysis/meetings.h"

/* Samples that belong to a class. Their seconds are of all its stretches. */
struct booked {
    uint32_t class, path;
    bool timer;
    double seconds, variance;
};

DEFINE_VECTOR(booked_list, struct booked);

/* What a thread's samples leave out. */
struct blind_spot {
    double factors[RANK_METRIC_COUNT]; /* from a sample's value to seconds */
    double no_cpu_share, kernel_share; /* of the time without samples */
    double sample_s;                   /* what one stands for, on average over the time */
};

DEFINE_VECTOR(blind_spots, struct blind_spot);

struct stretch_book {
    const struct rank *rank;
    struct blind_spots threads;
    struct booked_list booked; /* by class */
    struct u32_vector firsts;  /* in that list, for each class and one more */
};

/* Keeps about `most_hits` samples. The slice must outlive it. Call deinit after a failure too. */
MUST_USE struct error *stretch_book_init(struct stretch_book *book, const struct slice *slice,
                                         const struct code *code, size_t most_hits);
void stretch_book_deinit(struct stretch_book *book);

/* Appends what one stretch of the class is made of. */
MUST_USE struct error *stretch_book_copy(const struct stretch_book *book, uint32_t class,
                                         struct outlays *outlays);

#endif
