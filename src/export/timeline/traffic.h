/* Which messages and collectives a timeline can show whole, and at which calls. */
#ifndef RANKPROF_EXPORT_TIMELINE_TRAFFIC_H
#define RANKPROF_EXPORT_TIMELINE_TRAFFIC_H

#include "export/timeline/stage.h"

static inline bool operation_blocks(const struct traced_operation *operation)
{
    return operation->started.thread == operation->ended.thread &&
           operation->started.call == operation->ended.call;
}

/* Whether the stage holds the entry to the call that starts it, and the exit from the one that ends
 * it. */
bool traffic_has_start(const struct stage *stage, const struct trace_rank *rank,
                       const struct traced_operation *operation);
bool traffic_has_end(const struct stage *stage, const struct trace_rank *rank,
                     const struct traced_operation *operation);

/* The meeting of a message whose sending and receipt are both on the stage, or else TRACE_NONE. */
uint32_t traffic_whole_message(const struct stage *stage, const struct trace_rank *rank,
                               uint32_t operation);

/* Warns of the messages that the stage has sent, and whose receipt the trace does not know. */
MUST_USE struct error *traffic_warn(const struct stage *stage, struct quality *quality);

/* Its sender or receiver, by `part`. */
struct trace_party traffic_party(const struct trace *trace, uint32_t meeting,
                                 enum meeting_part part);

static inline const struct traced_operation *traffic_operation(const struct trace *trace,
                                                               struct trace_party party)
{
    return &trace->ranks.items[party.rank].operations.items[party.operation];
}

struct touch {
    uint64_t key;
    uint32_t operation;
};
DEFINE_VECTOR(touches, struct touch);

/* The starts and ends of a rank's operations, in the order in which walks of its threads meet them.
 * All zeroes is empty. */
struct agenda {
    struct touches touches;
    size_t done;
};

/* Replaces its content. */
MUST_USE struct error *agenda_fill(struct agenda *agenda, const struct trace_rank *rank);
void agenda_deinit(struct agenda *agenda);

/* The next operation that the call starts or ends, or TRACE_NONE. Ask in rising order. */
uint32_t agenda_next(struct agenda *agenda, struct call_index call, bool is_end);

#endif
