#include "export/timeline/traffic.h"

#include "base/scope.h"
#include "base/sort.h"

/* NULL unless the stage has some of it. */
static const struct traced_call *shown_call(const struct stage *stage,
                                            const struct trace_rank *rank, struct call_index index)
{
    const struct traced_call *call = trace_call(rank, index);
    return call && stage_shows_thread(stage, rank, index.thread) &&
                   stage_has_span(stage, call->entered, call->left)
               ? call
               : NULL;
}

bool traffic_has_start(const struct stage *stage, const struct trace_rank *rank,
                       const struct traced_operation *operation)
{
    const struct traced_call *call = shown_call(stage, rank, operation->started);
    return call && call->entered >= stage->from;
}

bool traffic_has_end(const struct stage *stage, const struct trace_rank *rank,
                     const struct traced_operation *operation)
{
    const struct traced_call *call = shown_call(stage, rank, operation->ended);
    return call && call->left <= stage->to;
}

struct trace_party traffic_party(const struct trace *trace, uint32_t meeting,
                                 enum meeting_part part)
{
    const struct trace_party *pair = &trace->parties.items[trace->meetings.items[meeting].first];
    return pair[traffic_operation(trace, pair[0])->part != part];
}

uint32_t traffic_whole_message(const struct stage *stage, const struct trace_rank *rank,
                               uint32_t operation)
{
    const struct trace *trace = stage->trace;
    uint32_t meeting = rank->meetings.items[operation];
    if (meeting == TRACE_NONE || trace->meetings.items[meeting].count != 2)
        return TRACE_NONE;
    struct trace_party sender = traffic_party(trace, meeting, MEETING_SEND);
    struct trace_party receiver = traffic_party(trace, meeting, MEETING_RECEIVE);
    return traffic_has_start(stage, &trace->ranks.items[sender.rank],
                             traffic_operation(trace, sender)) &&
                   traffic_has_end(stage, &trace->ranks.items[receiver.rank],
                                   traffic_operation(trace, receiver))
               ? meeting
               : TRACE_NONE;
}

/* As when a filter leaves out the call that completes the receive. */
static bool lacks_receipt(const struct trace *trace, uint32_t meeting)
{
    return meeting == TRACE_NONE || trace->meetings.items[meeting].count != 2 ||
           traffic_operation(trace, traffic_party(trace, meeting, MEETING_RECEIVE))->ended.call ==
               TRACE_NONE;
}

struct error *traffic_warn(const struct stage *stage, struct quality *quality)
{
    size_t count = 0;
    vector_for_each (rank, &stage->trace->ranks)
        for (size_t i = 0; i < rank->operations.count; i++) {
            const struct traced_operation *operation = &rank->operations.items[i];
            count += operation->part == MEETING_SEND && !operation->is_cancelled &&
                     lacks_receipt(stage->trace, rank->meetings.items[i]) &&
                     traffic_has_start(stage, rank, operation);
        }
    if (!count)
        return NULL;
    AUTO_FREE char *warning = NULL;
    TRY(text_set(&warning,
                 "%zu of the messages sent cannot be paired with the end of a receive, so the "
                 "timeline does not draw them; --mpi-matrix counts all",
                 count));
    return quality_warn(quality, warning);
}

static uint64_t key_of_call(struct call_index call, bool is_end)
{
    return (uint64_t)call.thread << 33 | (uint64_t)call.call << 1 | is_end;
}

static uint64_t key_of_touch(const void *touch)
{
    return ((const struct touch *)touch)->key;
}

struct error *agenda_fill(struct agenda *agenda, const struct trace_rank *rank)
{
    struct touches *touches = &agenda->touches;
    touches->count = agenda->done = 0;
    for (uint32_t index = 0; index < rank->operations.count; index++) {
        const struct traced_operation *operation = &rank->operations.items[index];
        if (operation->is_cancelled || operation->part == MEETING_NONE)
            continue;
        if (operation->started.call != TRACE_NONE)
            TRY(touches_push(touches,
                             (struct touch){key_of_call(operation->started, false), index}));
        if (operation->ended.call != TRACE_NONE)
            TRY(touches_push(touches, (struct touch){key_of_call(operation->ended, true), index}));
    }
    return vector_sort_by_key(touches, key_of_touch);
}

void agenda_deinit(struct agenda *agenda)
{
    touches_deinit(&agenda->touches);
}

uint32_t agenda_next(struct agenda *agenda, struct call_index call, bool is_end)
{
    const struct touches *touches = &agenda->touches;
    uint64_t key = key_of_call(call, is_end);
    while (agenda->done < touches->count && touches->items[agenda->done].key < key)
        agenda->done++;
    return agenda->done < touches->count && touches->items[agenda->done].key == key
               ? touches->items[agenda->done++].operation
               : TRACE_NONE;
}
