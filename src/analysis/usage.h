/* How a rank, a thread or a host spent its time: the cells that those three views share. */
#ifndef RANKPROF_ANALYSIS_USAGE_H
#define RANKPROF_ANALYSIS_USAGE_H

#include "analysis/analysis.h"

struct usage {
    const char *host;
    double rank, threads, wall_s, thread_s, mpi_runqueue_s, max_rss_bytes;
    double parts[PART_COUNT];
    struct openmp_time openmp;
    double share, share_error, compute_share, mpi_share; /* see usage_finish */
    struct readings readings;                            /* the view fills and frees them */
};

/* Its host lives as long as the profile. */
MUST_USE struct error *usage_of_rank(struct analysis *analysis, const struct slice *slice,
                                     struct usage *usage);

/* Leaves unknown what only samples or the probe can tell, if the rank has none. */
void usage_set_parts(struct usage *usage, const double parts[PART_COUNT],
                     const struct slice *slice);

void usage_finish(struct usage *usage, const struct whole *whole);

/* Adds a row that starts with its usage, and that row's figures. */
MUST_USE struct error *usage_add_row(const struct analysis *analysis, struct table *table,
                                     const struct usage *row, size_t size);

/* For a `struct row` with a `struct usage usage`. */
/* clang-format off */
#define USAGE_COLUMNS                                                                              \
    {"wall_s", "wall", CELL(SECONDS, usage.wall_s)},                                               \
    {"thread_s", NULL, CELL(SECONDS, usage.thread_s)},                                             \
    {NULL, "computing", CELL(SHARE, usage.compute_share), .spare = 4},                             \
    {NULL, "", CELL(BAR, usage.compute_share), .spare = 7},                                        \
    {"compute_s", "compute", CELL(SECONDS, usage.parts[PART_COMPUTE])},                            \
    {"mpi_s", "MPI", CELL(SECONDS, usage.parts[PART_MPI]), .hide_zeroes = true},                   \
    {NULL, "MPI %", CELL(SHARE, usage.mpi_share), .spare = 1, .hide_zeroes = true},                \
    {"openmp_s", "OpenMP", CELL(SECONDS, usage.parts[PART_OPENMP]), .hide_zeroes = true},          \
    {"io_s", "I/O", CELL(SECONDS, usage.parts[PART_IO])},                                          \
    {"kernel_s", "kernel", CELL(SECONDS, usage.parts[PART_KERNEL])},                               \
    {"blocked_s", "blocked", CELL(SECONDS, usage.parts[PART_BLOCKED])},                            \
    {"runqueue_s", "no CPU", CELL(SECONDS, usage.parts[PART_RUNQUEUE])},                           \
    {"max_rss_bytes", "memory", CELL(BYTES, usage.max_rss_bytes), .spare = 2},                     \
    {"share", NULL, CELL(SHARE, usage.share)},                                                     \
    {"share_error", NULL, CELL(SHARE, usage.share_error)},                                         \
    {"mpi_share", NULL, CELL(SHARE, usage.mpi_share)},                                             \
    {"mpi_runqueue_s", NULL, CELL(SECONDS, usage.mpi_runqueue_s)},                                 \
    {"openmp_work_s", NULL, CELL(SECONDS, usage.openmp.work_s)},                                   \
    {"openmp_barrier_s", NULL, CELL(SECONDS, usage.openmp.losses[LOSS_BARRIER])},                  \
    {"openmp_lock_s", NULL, CELL(SECONDS, usage.openmp.losses[LOSS_LOCK])},                        \
    {"openmp_overhead_s", NULL, CELL(SECONDS, usage.openmp.losses[LOSS_OVERHEAD])},                \
    {"openmp_idle_serial_s", NULL, CELL(SECONDS, usage.openmp.losses[LOSS_SERIAL])},               \
    {"openmp_idle_mpi_s", NULL, CELL(SECONDS, usage.openmp.losses[LOSS_MPI])},                     \
    {"openmp_runqueue_s", NULL, CELL(SECONDS, usage.openmp.runqueue_s)},                           \
    FIGURE_COLUMNS
/* clang-format on */

#endif
