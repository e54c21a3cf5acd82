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

struct error *rank_meetings_threshold(const struct rank_meetings *meetings, size_t most,
                                      uint64_t *threshold)
{
    *threshold = meetings->threshold;
    if (meetings->list.count <= most)
        return NULL;
    AUTO(u64_vector) struct u64_vector priorities = {0};
    TRY(u64_vector_resize(&priorities, meetings->list.count));
    for (size_t i = 0; i < priorities.count; i++)
        priorities.items[i] = whole_priority(&meetings->list.items[i]);
    u64_vector_sort(&priorities, compare_falling);
    *threshold = MAX(*threshold, priorities.items[most] + 1);
    return NULL;
}

struct error *rank_meetings_thin(struct rank_meetings *meetings, size_t most)
{
    TRY(rank_meetings_threshold(meetings, most, &meetings->threshold));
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

/* A light hit stays with a chance in proportion to its value, and then stands for those that go. */
static void thin_hits(struct rank_stretch_hits *hits, size_t most, uint64_t random)
{
    if (hits->count <= most)
        return;
    uint64_t all = 0;
    vector_for_each (hit, hits)
        all += hit->value;
    const uint64_t least = MAX(all / MAX(most, 1), 1);
    size_t kept = 0;
    vector_for_each (hit, hits) {
        if (hit->value <= random_below(&random, least))
            continue;
        if (hit->value < least) {
            hit->samples = 1;
            hit->value = least;
        }
        hits->items[kept++] = *hit;
    }
    hits->count = kept;
}

struct error *rank_meetings_fit(struct rank_meetings *meetings, uint64_t rank, uint64_t ranks)
{
    thin_hits(&meetings->hits, LAUNCH_MOST_HITS / MAX(ranks, 1), scramble(rank));
    return rank_meetings_thin(meetings, LAUNCH_MOST_MEETINGS / MAX(ranks, 1));
}
