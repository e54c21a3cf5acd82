/* Finds for whom OpenMP's threads waited: at barriers, for locks, and between regions. */
#include "analysis/exact/course.h"
#include "base/scope.h"
#include "base/sort.h"

/* A thread's part in an instance of a region, which is known by its opener's part. */
struct member {
    uint64_t instance; /* the opener's strand, and its region's index */
    uint32_t strand, region;
    uint32_t next; /* of its waits */
};

DEFINE_VECTOR(members, struct member);

struct finder {
    struct course *course;
    struct members members;
    struct u32_vector owners, firsts; /* each wait's innermost region; by strand, in that list */
};

static void finder_deinit(struct finder *finder)
{
    members_deinit(&finder->members);
    u32_vector_deinit(&finder->owners);
    u32_vector_deinit(&finder->firsts);
}

static const struct traced_thread *events_of(const struct course *course, uint32_t strand)
{
    return &course->strands.items[strand].thread->events;
}

/* The opener's part in the same instance: its latest of that construct to have begun. */
static uint32_t find_opening(const struct traced_regions *regions, const struct traced_region *part)
{
    size_t low = traced_regions_begun_by(regions, part->entered);
    while (low && regions->items[low - 1].construct != part->construct)
        low--;
    return low ? (uint32_t)low - 1 : TRACE_NONE;
}

static struct error *add_idle(struct strand *strand, uint64_t from, uint64_t to, uint32_t leader)
{
    if (to <= from)
        return NULL;
    return stalls_push(&strand->stalls,
                       (struct stall){from, to, from, leader, STATION_IDLE, WAIT_OPENMP_IDLE});
}

static struct error *add_members(struct finder *finder, uint32_t index)
{
    struct strand *strand = &finder->course->strands.items[index];
    const struct traced_regions *regions = &strand->thread->events.regions;
    uint64_t free_since = strand->thread->began;
    uint32_t leader = TRACE_NONE;
    for (uint32_t i = 0; i < regions->count; i++) {
        const struct traced_region *region = &regions->items[i];
        uint32_t opener = region->opener == TRACE_NONE ? index : strand->first + region->opener;
        const struct traced_regions *theirs = &events_of(finder->course, opener)->regions;
        uint32_t opening = opener == index ? i : find_opening(theirs, region);
        if (opening == TRACE_NONE) {
            opener = index;
            opening = i;
        } else if (opener != index) {
            leader = opener;
            TRY(add_idle(strand, free_since, theirs->items[opening].entered, leader));
        }
        free_since = MAX(free_since, region->left);
        TRY(members_push(&finder->members,
                         (struct member){(uint64_t)opener << 32 | opening, index, i, TRACE_NONE}));
    }
    return leader == TRACE_NONE ? NULL
                                : add_idle(strand, free_since, strand->thread->ended, leader);
}

/* The strand's members are the last ones. A lock's holder is not in the trace. */
static struct error *place_waits(struct finder *finder, uint32_t index)
{
    struct course *course = finder->course;
    const struct traced_thread *events = events_of(course, index);
    AUTO(u32_vector) struct u32_vector open = {0};
    uint32_t begun = 0;
    TRY(u32_vector_push(&finder->firsts, (uint32_t)finder->owners.count));
    for (uint32_t i = 0; i < events->waits.count; i++) {
        const struct traced_wait *wait = &events->waits.items[i];
        const enum construct_kind kind = course->trace.constructs.items[wait->construct].kind;
        for (;
             begun < events->regions.count && events->regions.items[begun].entered <= wait->entered;
             begun++)
            TRY(u32_vector_push(&open, begun));
        while (open.count && events->regions.items[open.items[open.count - 1]].left < wait->left)
            open.count--;
        if (open.count && kind < CONSTRUCT_TASKWAIT) {
            const uint32_t region = open.items[open.count - 1];
            struct member *member =
                &finder->members.items[finder->members.count - events->regions.count + region];
            member->next = MIN(member->next, i);
            TRY(u32_vector_push(&finder->owners, region));
            continue;
        }
        TRY(u32_vector_push(&finder->owners, TRACE_NONE));
        if (wait->left > wait->entered)
            TRY(stalls_push(&course->strands.items[index].stalls,
                            (struct stall){wait->entered, wait->left, wait->entered, TRACE_NONE,
                                           course->construct_stations.items[wait->construct],
                                           kind < CONSTRUCT_CRITICAL ? WAIT_OPENMP_BARRIER
                                                                     : WAIT_OPENMP_LOCK}));
    }
    return NULL;
}

/* Its next wait at a barrier of this instance, or NULL. */
static const struct traced_wait *peek(const struct finder *finder, struct member *member)
{
    const struct traced_thread *events = events_of(finder->course, member->strand);
    const uint64_t end = events->regions.items[member->region].left;
    for (; member->next < events->waits.count; member->next++) {
        const struct traced_wait *wait = &events->waits.items[member->next];
        if (wait->entered > end)
            break;
        if (finder->owners.items[finder->firsts.items[member->strand] + member->next] ==
            member->region)
            return wait;
    }
    return NULL;
}

/* Those that are waiting when the first of them goes on are at one barrier. A member that is not
 * among them came last without a wait to show for it, or is running tasks. Returns false if there
 * is no further barrier. */
static bool find_barrier(const struct finder *finder, struct member *first, struct member *end,
                         uint64_t *release, struct stall *stall)
{
    *release = UINT64_MAX;
    for (struct member *member = first; member < end; member++) {
        const struct traced_wait *wait = peek(finder, member);
        *release = MIN(*release, wait ? wait->left : UINT64_MAX);
    }
    stall->to = 0;
    for (struct member *member = first; member < end; member++) {
        const struct traced_wait *wait = peek(finder, member);
        const uint64_t arrival = wait && wait->entered <= *release ? wait->entered : UINT64_MAX;
        if (arrival >= stall->to) {
            stall->to = arrival;
            stall->late = member->strand;
        }
    }
    return *release != UINT64_MAX;
}

static struct error *add_barriers(struct finder *finder, struct member *first, struct member *end)
{
    struct course *course = finder->course;
    const struct traced_regions *openings =
        &events_of(course, (uint32_t)(first->instance >> 32))->regions;
    struct stall barrier = {.since = openings->items[(uint32_t)first->instance].entered,
                            .kind = WAIT_OPENMP_BARRIER};
    for (uint64_t release; find_barrier(finder, first, end, &release, &barrier);) {
        for (struct member *member = first; member < end; member++) {
            const struct traced_wait *wait = peek(finder, member);
            if (!wait || wait->entered > release)
                continue;
            member->next++;
            struct stall stall = barrier;
            stall.from = wait->entered;
            stall.to = MIN(barrier.to, wait->left);
            stall.station = course->construct_stations.items[wait->construct];
            if (stall.to > stall.from)
                TRY(stalls_push(&course->strands.items[member->strand].stalls, stall));
        }
        barrier.since = MIN(barrier.to, release);
    }
    return NULL;
}

static uint64_t instance_of(const void *member)
{
    return ((const struct member *)member)->instance;
}

struct error *course_find_openmp_stalls(struct course *course)
{
    AUTO(finder) struct finder finder = {.course = course};
    struct members *members = &finder.members;
    for (uint32_t i = 0; i < course->strands.count; i++) {
        TRY(add_members(&finder, i));
        TRY(place_waits(&finder, i));
    }
    TRY(vector_sort_by_key(members, instance_of));
    for (size_t first = 0, end = 0; first < members->count; first = end) {
        while (end < members->count &&
               members->items[end].instance == members->items[first].instance)
            end++;
        TRY(add_barriers(&finder, members->items + first, members->items + end));
    }
    return NULL;
}
