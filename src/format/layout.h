/* What the writer and the reader of rank files agree on. docs/format.md explains it. */
#ifndef RANKPROF_FORMAT_LAYOUT_H
#define RANKPROF_FORMAT_LAYOUT_H

#include <assert.h>

#include "format/rank.h"

#define LAYOUT_MAGIC "RANKPROF"
#define LAYOUT_VERSION 1

enum {
    LAYOUT_MAGIC_SIZE = sizeof LAYOUT_MAGIC - 1,
    LAYOUT_SLOTS_AT = LAYOUT_MAGIC_SIZE + 4,
    LAYOUT_SLOT_SIZE = 3 * 8 + 4,
    LAYOUT_HEADER_SIZE = LAYOUT_SLOTS_AT + 2 * LAYOUT_SLOT_SIZE,
    LAYOUT_CHUNK_HEADER_SIZE = 4 * 4,
    LAYOUT_ESSENTIAL = 1, /* a chunk flag: who does not know this chunk must refuse the file */
};
static_assert(LAYOUT_HEADER_SIZE == 68, "the header is stored");
static_assert(RANK_METRIC_COUNT == 3 && RANK_STATE_COUNT == 5, "new metrics need a new chunk");

#define LAYOUT_MAX_FILE_SIZE (1024 * MIB)
#define LAYOUT_MAX_CHUNK_SIZE (256 * MIB)

/* Known chunks appear once at most, in this order, so that each refers only to those before it. */
enum chunk {
    CHUNK_INFO,
    CHUNK_THREADS,
    CHUNK_MODULES,
    CHUNK_TREE,
    CHUNK_WEIGHTS,
    CHUNK_TIMELINE,
    CHUNK_MEMORY,
    CHUNK_EVENTS,
    CHUNK_MPI,
    CHUNK_MEETINGS,
    CHUNK_OPENMP,
    CHUNK_IO,
    CHUNK_HEAP,
    CHUNK_REGIONS,
    CHUNK_PAUSES,
    CHUNK_COUNT,
    CHUNK_FIRST_OPTIONAL = CHUNK_EVENTS,
};

static inline const char *chunk_tag(enum chunk chunk)
{
    static const char tags[CHUNK_COUNT][5] = {"INFO", "THRD", "MODS", "TREE", "WGHT",
                                              "TIME", "MEMO", "EVNT", "MPIC", "MEET",
                                              "OMPC", "FILE", "HEAP", "REGN", "PAUS"};
    return tags[chunk];
}

/* Without its pauses, a reader would take a part of the run for the whole. */
static inline bool chunk_is_essential(enum chunk chunk)
{
    return chunk < CHUNK_FIRST_OPTIONAL || chunk == CHUNK_PAUSES;
}

/* The fields of INFO in stored order, for X-macros. */
#define INFO_NUMBERS(X)                                                                            \
    X(rank)                                                                                        \
    X(ranks)                                                                                       \
    X(started_unix_ns)                                                                             \
    X(wall_ns)                                                                                     \
    X(ending)                                                                                      \
    X(status)                                                                                      \
    X(period_ns)                                                                                   \
    X(lost_samples)                                                                                \
    X(cpu_ns)                                                                                      \
    X(max_rss_bytes)                                                                               \
    X(recorder_cpu_ns)                                                                             \
    X(recorder_rss_bytes)
#define INFO_STRINGS(X) X(host) X(machine) X(launcher) X(label) X(directory) X(cpus)
#define INFO_LISTS(X) X(command) X(environment) X(notes)
#define INFO_LATER_NUMBERS(X) X(host_cpus) X(cpus_busy_ns) /* which early files lack */
#define INFO_COST_NUMBERS(X) X(interrupt_ns) X(clock_read_ps) X(copied_bytes) /* later still */
#define INFO_TRACE_NUMBERS(X) X(is_traced) X(trace_ending) X(trace_bytes) X(trace_until_ns)

#endif
