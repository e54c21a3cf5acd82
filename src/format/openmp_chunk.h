/* The OMPC chunk. */
#ifndef RANKPROF_FORMAT_OPENMP_CHUNK_H
#define RANKPROF_FORMAT_OPENMP_CHUNK_H

#include "format/fields.h"
#include "format/rank.h"

#define STRETCH_COLUMNS(X, lateness) X(stretches[lateness].count) X(stretches[lateness].work_ns)
#define TOTAL_COLUMNS(X)                                                                           \
    X(entries)                                                                                     \
    X(ns[OPENMP_WORK])                                                                             \
    X(ns[OPENMP_WAIT])                                                                             \
    X(ns[OPENMP_OVERHEAD])                                                                         \
    X(opened)                                                                                      \
    X(opened_ns)                                                                                   \
    X(opened_threads)                                                                              \
    STRETCH_COLUMNS(X, LATENESS_EVEN)                                                              \
    STRETCH_COLUMNS(X, LATENESS_EARLY)                                                             \
    STRETCH_COLUMNS(X, LATENESS_LATE)
#define TOTAL_FIELDS 14

void encode_openmp(const struct rank *rank, struct buffer *out);
MUST_USE struct error *decode_openmp(struct cursor *in, struct rank *rank);

/* A trace has them too. */
void encode_constructs(const struct rank_constructs *list, struct buffer *out);
MUST_USE struct error *decode_constructs(struct cursor *in, size_t frames,
                                         struct rank_constructs *list);

#endif
