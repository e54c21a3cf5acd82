#include "analysis/exact/sweep.h"

static uint64_t order_of(const struct strand *strand, uint32_t moment)
{
    const struct traced_call *call = &strand->thread->events.calls.items[moment / 2];
    return moment % 2 ? 2 * call->left + 1 : 2 * call->entered;
}

static void sink(struct sweep_heap *heap, size_t at)
{
    const struct sweep_cursor moved = heap->items[at];
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && heap->items[child + 1].order < heap->items[child].order;
        if (moved.order <= heap->items[child].order)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = moved;
}

struct error *sweep_init(struct sweep *sweep, const struct course *course)
{
    *sweep = (struct sweep){.course = course};
    for (uint32_t i = 0; i < course->strands.count; i++) {
        const struct strand *strand = &course->strands.items[i];
        if (strand->thread->events.calls.count)
            TRY(sweep_heap_push(&sweep->heap,
                                (struct sweep_cursor){.order = order_of(strand, 0), .strand = i}));
    }
    for (size_t at = sweep->heap.count / 2; at-- > 0;)
        sink(&sweep->heap, at);
    return NULL;
}

void sweep_deinit(struct sweep *sweep)
{
    sweep_heap_deinit(&sweep->heap);
}

bool sweep_next(struct sweep *sweep, struct transit *transit)
{
    if (!sweep->heap.count)
        return false;
    struct sweep_cursor *cursor = sweep->heap.items;
    const struct strand *strand = &sweep->course->strands.items[cursor->strand];
    const struct traced_calls *calls = &strand->thread->events.calls;
    *transit = (struct transit){.strand = cursor->strand,
                                .is_exit = cursor->moment % 2,
                                .call = &calls->items[cursor->moment / 2]};
    if (strand->links.count) {
        transit->links = strand->links.items + cursor->link;
        while (cursor->link < strand->links.count &&
               strand->links.items[cursor->link].moment == cursor->moment)
            cursor->link++;
        transit->links_end = strand->links.items + cursor->link;
    }
    if (++cursor->moment < 2 * calls->count)
        cursor->order = order_of(strand, cursor->moment);
    else
        *cursor = sweep->heap.items[--sweep->heap.count];
    sink(&sweep->heap, 0);
    return true;
}

static struct side side_of(const struct trace *trace, struct trace_party party)
{
    const struct trace_rank *rank = &trace->ranks.items[party.rank];
    return (struct side){rank->meetings.items[party.operation], party.rank, rank,
                         &rank->operations.items[party.operation]};
}

struct side side_of_link(const struct course *course, uint32_t strand, const struct link *link)
{
    const ptrdiff_t rank = course->strands.items[strand].rank - course->trace.ranks.items;
    return side_of(&course->trace, (struct trace_party){(uint32_t)rank, link->operation});
}

struct side side_opposite(const struct course *course, struct side side)
{
    const struct trace *trace = &course->trace;
    const struct trace_meeting *meeting = &trace->meetings.items[side.meeting];
    const uint32_t other = side.operation->part == MEETING_SEND ? meeting->count - 1 : 0;
    return side_of(trace, trace->parties.items[meeting->first + other]);
}
