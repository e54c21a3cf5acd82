/* Sums of MPI calls over ranks: what the tables of functions and of sites share. */
#ifndef RANKPROF_ANALYSIS_MPI_SUMS_H
#define RANKPROF_ANALYSIS_MPI_SUMS_H

#include "analysis/analysis.h"
#include "analysis/mpi_calls.h"

struct call_sum {
    struct tally time;
    uint64_t calls, ns, min_ns, max_ns, bytes_sent, bytes_received; /* of the counted pieces */
    bool sampled, split;
};

struct call_sum_key {
    struct call_key call;
    uint32_t host; /* indexes `hosts` */
};

struct split_key {
    uint32_t function, site, host;
};

DEFINE_MAP(split_sites, struct split_key, bool);
DEFINE_MAP(call_sum_map, struct call_sum_key, struct call_sum);
DEFINE_MAP(wholes_by_host, const char *, struct whole);

/* All zeroes is empty. Without --by-node the only host is NULL. */
struct call_sums {
    struct call_sum_map rows;
    struct wholes_by_host hosts;
    struct split_sites split; /* their other rows hold only some of the calls */
    struct call_sum all;
};

void call_sums_deinit(void *memory);

/* These take the analysis's state for a struct call_sums. */
MUST_USE struct error *call_sums_add(struct analysis *analysis, const struct slice *slice,
                                     bool sites);
/* Gives the table its columns, which start with CALL_COLUMNS, and its words. */
MUST_USE struct error *call_sums_describe(const struct analysis *analysis, struct table *table);

struct call_cells {
    struct tally_cells time;
    struct exact calls, bytes_sent, bytes_received;
    double per_call_s, min_call_s, max_call_s, sampled;
    const char *host, *function;
};

struct call_cells call_cells(const struct analysis *analysis,
                             const struct call_sum_map_entry *entry);

/* The slice's host with --by-node, otherwise NULL. It lives as long as the profile. */
MUST_USE struct error *mpi_host_of(const struct analysis *analysis, const struct slice *slice,
                                   const char **host);

/* Why a table of counts has no rows: `otherwise`, if the calls were counted. */
const char *mpi_explain_empty(const struct analysis *analysis, const char *otherwise);

/* For a `struct row` with a `struct call_cells call`. */
/* clang-format off */
#define CALL_COLUMNS                                                                               \
    {"host", "host", CELL(TEXT, call.host)},                                                       \
    {"share", "share", CELL(SHARE, call.time.share)},                                              \
    {NULL, "", CELL(BAR, call.time.share), .spare = 8},                                            \
    {"share_error", "+/-", CELL(SHARE, call.time.share_error), .hide_zeroes = true},               \
    {"time_s", NULL, CELL(SECONDS, call.time.seconds)},                                            \
    {"mean_s", "time", CELL(SECONDS, call.time.mean_s)},                                           \
    {"min_s", "min", CELL(SECONDS, call.time.min_s), .spare = 4, .across_ranks = true},            \
    {"max_s", "max", CELL(SECONDS, call.time.max_s), .spare = 4, .across_ranks = true},            \
    {"max_rank", "at", CELL(ID, call.time.max_rank), .spare = 7, .across_ranks = true},            \
    {"calls", "calls", CELL(EXACT_COUNT, call.calls)},                                             \
    {"time_per_call_s", "a call", CELL(DURATION, call.per_call_s), .spare = 2},                    \
    {"min_call_s", "shortest", CELL(DURATION, call.min_call_s), .spare = 6},                       \
    {"max_call_s", "longest", CELL(DURATION, call.max_call_s), .spare = 5},                        \
    {"bytes_sent", "sent", CELL(EXACT_BYTES, call.bytes_sent), .spare = 3, .hide_zeroes = true},   \
    {"bytes_received", "received", CELL(EXACT_BYTES, call.bytes_received), .spare = 3,             \
     .hide_zeroes = true},                                                                         \
    {"sampled", NULL, CELL(FLAG, call.sampled)},                                                   \
    {"function", "function", CELL(TEXT, call.function), .keep_whole = true}
/* clang-format on */

#endif
