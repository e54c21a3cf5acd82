/* Visits the entries and exits of all ranks' MPI calls in the order of time. */
#ifndef RANKPROF_ANALYSIS_EXACT_SWEEP_H
#define RANKPROF_ANALYSIS_EXACT_SWEEP_H

#include "analysis/exact/course.h"

struct transit {
    uint32_t strand;
    bool is_exit;
    const struct traced_call *call;
    const struct link *links, *links_end; /* to the operations that it starts, or ends */
};

struct sweep_cursor {
    uint64_t order;
    uint32_t strand, moment, link;
};

DEFINE_VECTOR(sweep_heap, struct sweep_cursor);

struct sweep {
    const struct course *course;
    struct sweep_heap heap;
};

/* Call sweep_deinit after a failure too. */
MUST_USE struct error *sweep_init(struct sweep *sweep, const struct course *course);
void sweep_deinit(struct sweep *sweep);

/* False after the last. Among strands, entries come before the exits of the same moment. */
bool sweep_next(struct sweep *sweep, struct transit *transit);

/* One party of a meeting. */
struct side {
    uint32_t meeting;
    uint32_t rank; /* the trace's index */
    const struct trace_rank *events;
    const struct traced_operation *operation;
};

struct side side_of_link(const struct course *course, uint32_t strand, const struct link *link);
struct side side_opposite(const struct course *course, struct side side); /* of a message */

static inline bool side_is_message(struct side side)
{
    return operation_is_message(side.operation);
}

static inline bool side_needs_all(struct side side)
{
    return side.operation->part == MEETING_BARRIER || side.operation->part == MEETING_N_BY_N;
}

#endif
