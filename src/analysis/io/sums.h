/* What the two tables of I/O have in common: the sums of a row, their cells, and the totals. */
#ifndef RANKPROF_ANALYSIS_IO_SUMS_H
#define RANKPROF_ANALYSIS_IO_SUMS_H

#include "analysis/analysis.h"
#include "profile/io_calls.h"

/* Of the reads or the writes that returned a size. */
struct io_sizes {
    uint64_t count, bytes, min, max;
    double squares;
};

/* All zeroes is an empty one. */
struct io_sum {
    struct tally time;
    uint64_t calls[IO_OPERATION_COUNT], ns[IO_OPERATION_COUNT];
    struct io_sizes read, written;
    uint64_t failed, under_way, small_calls, max_ns;
    uint64_t system_read, system_written;
    bool has_mpi_io;
    bool straddles; /* so none of its figures is known */
};

/* A rank's pieces come together. */
void io_sum_add(struct io_sum *sum, uint32_t rank, const struct io_piece *piece);

struct io_size_cells {
    struct exact min, max;
    double mean, deviation;
};

struct io_cells {
    struct tally_cells time;
    struct exact transfers, bytes_read, bytes_written, system_read, system_written;
    struct exact calls[IO_OPERATION_COUNT], failed, under_way, small_calls;
    double seconds[IO_OPERATION_COUNT], max_call_s, ranks, mpi_io;
    struct io_size_cells sizes, read, written;
};

struct io_cells io_cells(const struct io_sum *sum, const struct whole *whole);

/* The state that both views start with. */
struct io_overview {
    struct io_sum program, mpi;
    size_t known_ranks;
    struct ranks_by_text warnings; /* what is wrong with each rank's counts */
};

void io_overview_deinit(struct io_overview *totals);

/* Adds a rank, and fills an empty list with its pieces. */
MUST_USE struct error *io_overview_add(struct io_overview *totals, struct analysis *analysis,
                                       const struct slice *slice, struct io_pieces *pieces);

/* Gives the table its totals and its words, and the profile its warnings. */
MUST_USE struct error *io_overview_describe(const struct io_overview *totals,
                                            struct analysis *analysis, struct table *table);

/* For people: from the folder that the launch ran in, if it lies there. Points into `path`. */
const char *io_short_path(const struct profile *profile, const char *path);

/* For a `struct row` with a `struct io_cells io`. */
/* clang-format off */
#define IO_TIME_COLUMNS                                                                            \
    {"share", "share", CELL(SHARE, io.time.share)},                                                \
    {"share_error", NULL, CELL(SHARE, io.time.share_error)},                                       \
    {"time_s", NULL, CELL(SECONDS, io.time.seconds)},                                              \
    {NULL, "time", CELL(DURATION, io.time.mean_s), .show_unknown = true},                          \
    {"min_s", NULL, CELL(SECONDS, io.time.min_s)},                                                 \
    {"mean_s", NULL, CELL(SECONDS, io.time.mean_s)},                                               \
    {"max_s", NULL, CELL(SECONDS, io.time.max_s)},                                                 \
    {"max_rank", NULL, CELL(ID, io.time.max_rank)},                                                \
    {"ranks", "ranks", CELL(COUNT, io.ranks), .spare = 2, .across_ranks = true}
#define IO_SIZE_COLUMNS(prefix, member)                                                            \
    {prefix "min_bytes", NULL, CELL(EXACT_BYTES, member.min)},                                     \
    {prefix "mean_bytes", NULL, CELL(REAL, member.mean)},                                          \
    {prefix "max_bytes", NULL, CELL(EXACT_BYTES, member.max)},                                     \
    {prefix "stddev_bytes", NULL, CELL(REAL, member.deviation)}
#define IO_SHOWN_SIZE_COLUMNS(spare_mean, spare_rest)                                              \
    {NULL, "smallest", CELL(EXACT_BYTES, io.sizes.min), .spare = (spare_rest)},                    \
    {NULL, "mean", CELL(BYTES, io.sizes.mean), .spare = (spare_mean)},                             \
    {NULL, "largest", CELL(EXACT_BYTES, io.sizes.max), .spare = (spare_rest)},                     \
    {NULL, "s.d.", CELL(BYTES, io.sizes.deviation), .spare = (spare_rest) + 1}
#define IO_DETAIL_COLUMNS                                                                          \
    IO_SIZE_COLUMNS("", io.sizes),                                                                 \
    {"small_calls", NULL, CELL(EXACT_COUNT, io.small_calls)},                                      \
    {"failed", NULL, CELL(EXACT_COUNT, io.failed)},                                                \
    {"under_way", "under way", CELL(EXACT_COUNT, io.under_way), .hide_zeroes = true},              \
    {"max_call_s", NULL, CELL(DURATION, io.max_call_s)},                                           \
    {"mpi_io", NULL, CELL(FLAG, io.mpi_io)}
#define IO_AMOUNT_COLUMNS                                                                          \
    {"bytes_read", "read", CELL(EXACT_BYTES, io.bytes_read), .hide_zeroes = true},                 \
    {"bytes_written", "written", CELL(EXACT_BYTES, io.bytes_written), .hide_zeroes = true},        \
    {"calls", "calls", CELL(EXACT_COUNT, io.transfers)}
#define IO_OPERATION_COLUMNS                                                                       \
    {"reads", NULL, CELL(EXACT_COUNT, io.calls[IO_READ])},                                         \
    {"writes", NULL, CELL(EXACT_COUNT, io.calls[IO_WRITE])},                                       \
    {"opens", "opens", CELL(EXACT_COUNT, io.calls[IO_OPEN]), .spare = 3, .hide_zeroes = true},     \
    {"stats", "stats", CELL(EXACT_COUNT, io.calls[IO_STAT]), .spare = 5, .hide_zeroes = true},     \
    {"syncs", "syncs", CELL(EXACT_COUNT, io.calls[IO_SYNC]), .spare = 3, .hide_zeroes = true},     \
    {"seeks", "seeks", CELL(EXACT_COUNT, io.calls[IO_SEEK]), .spare = 9, .hide_zeroes = true},     \
    {"closes", NULL, CELL(EXACT_COUNT, io.calls[IO_CLOSE])},                                       \
    {"maps", "maps", CELL(EXACT_COUNT, io.calls[IO_MAP]), .hide_zeroes = true},                    \
    {"other_calls", NULL, CELL(EXACT_COUNT, io.calls[IO_OTHER])},                                  \
    {"read_s", NULL, CELL(SECONDS, io.seconds[IO_READ])},                                          \
    {"write_s", NULL, CELL(SECONDS, io.seconds[IO_WRITE])},                                        \
    {"open_s", NULL, CELL(SECONDS, io.seconds[IO_OPEN])},                                          \
    {"stat_s", NULL, CELL(SECONDS, io.seconds[IO_STAT])},                                          \
    {"sync_s", NULL, CELL(SECONDS, io.seconds[IO_SYNC])},                                          \
    {"seek_s", NULL, CELL(SECONDS, io.seconds[IO_SEEK])},                                          \
    {"close_s", NULL, CELL(SECONDS, io.seconds[IO_CLOSE])},                                        \
    {"map_s", NULL, CELL(SECONDS, io.seconds[IO_MAP])},                                            \
    {"other_s", NULL, CELL(SECONDS, io.seconds[IO_OTHER])},                                        \
    {"system_bytes_read", NULL, CELL(EXACT_BYTES, io.system_read)},                                \
    {"system_bytes_written", NULL, CELL(EXACT_BYTES, io.system_written)}
/* clang-format on */

#endif
