#include "format/rank_meetings.h"

#include "base/numbers.h"
#include "base/scope.h"

static uint64_t whole_priority(const struct rank_meeting *meeting)
{
    return (uint64_t)MIN(rank_meeting_priority(meeting), 0x1p62);
}

static int compare_falling(const void *one, const void *other)
{
    return COMPARE(*(const uint64_t *)other, *(const uint64_t *)one);
}

struct error *rank_meetings_thin(struct rank_meetings *meetings, size_t most)
{
    if (meetings->list.count > most) {
        AUTO(u64_vector) struct u64_vector priorities = {0};
        vector_for_each (meeting, &meetings->list)
            TRY(u64_vector_push(&priorities, whole_priority(meeting)));
        u64_vector_sort(&priorities, compare_falling);
        meetings->threshold = MAX(meetings->threshold, priorities.items[most] + 1);
    }
    size_t kept = 0, from = 0, to = 0;
    vector_for_each (meeting, &meetings->list) {
        const size_t steps = meeting->steps;
        if (whole_priority(meeting) >= meetings->threshold) {
            meetings->list.items[kept++] = *meeting;
            for (size_t i = 0; i < steps; i++)
                meetings->steps.items[to++] = meetings->steps.items[from + i];
        }
        from += steps;
    }
    meetings->list.count = kept;
    meetings->steps.count = to;
    return NULL;
}
