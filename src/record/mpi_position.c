#include "record/mpi_position.h"

/* A thread that has made no test for so long has turned to other work. */
#define LONGEST_POLL_GAP (100 * MILLISECOND)
/* And so has one that computes this long for each test, outside it. */
#define MOST_WORK_PER_POLL (200 * MICROSECOND)

void mpi_review_polls(struct recording *recording)
{
    const struct rank_threads *records = &recording->rank.threads;
    vector_for_each (lane, &recording->lanes.all) {
        struct poll_watch now = {.since = lane->memory->position.polling_since},
                          before = lane->polls;
        if (now.since && lane->record < records->count) {
            now.user_ns = records->items[lane->record].ledger.ns[RANK_USER];
            for (size_t i = 0; i < lane->sites.count; i++) {
                now.calls += lane->memory->sites[i].calls;
                now.ticks += lane->memory->sites[i].ticks;
            }
            uint64_t work_ns =
                subtract_or_zero(subtract_or_zero(now.user_ns, before.user_ns),
                                 lanes_duration(&recording->lanes, now.ticks - before.ticks));
            now.only = now.since == before.since &&
                       work_ns / MOST_WORK_PER_POLL <= now.calls - before.calls;
        }
        lane->polls = now;
    }
}

/* As of `end_age_ns` ago. Returns how long ago that state began. */
static uint64_t read_whereabouts(const struct lanes *lanes, const struct lane *lane,
                                 const struct probe_position *position, uint64_t end_age_ns,
                                 uint32_t *whereabouts)
{
    const uint64_t entered = position->entered;
    const uint64_t age = lanes_age(lanes, entered ? entered : position->left);
    if (lane->polls.only && position->polling_since == lane->polls.since &&
        age < end_age_ns + LONGEST_POLL_GAP) {
        *whereabouts = RANK_POLLING;
        return lanes_age(lanes, position->polling_since);
    }
    *whereabouts = entered ? RANK_IN_CALL : RANK_AFTER_CALL;
    return age;
}

struct error *mpi_position_settle(const struct recording *recording, const struct lane *lane,
                                  const struct probe_position *live, struct rank_thread *record)
{
    struct rank_position *position = &record->mpi.position;
    const uint64_t now = recording->lanes.last.ns - recording->epoch.monotonic_ns;
    /* A thread that stands in for others keeps its own position. */
    if (live->site - 1 >= lane->sites.count || (!lane->own_record && position->whereabouts))
        return NULL;
    uint64_t age = read_whereabouts(&recording->lanes, lane, live,
                                    subtract_or_zero(now, record->end_ns), &position->whereabouts);
    position->since_ns = MIN(subtract_or_zero(now, age), record->end_ns);
    position->site = lane->sites.items[live->site - 1];
    position->awaited_count = position->whereabouts == RANK_AFTER_CALL ? 0 : live->awaited_count;
    TRY(rank_awaited_resize(&position->awaited, MIN(position->awaited_count, PROBE_MAX_AWAITED)));
    for (size_t i = 0; i < position->awaited.count; i++) {
        struct awaited awaited = live->awaited[i];
        if (awaited.peer < PEER_ANY || awaited.peer >= RANK_MAX_RANKS)
            awaited.peer = PEER_OTHER;
        position->awaited.items[i] = awaited;
    }
    return NULL;
}

uint64_t mpi_longest_wait(const struct recording *recording)
{
    uint64_t longest = 0;
    vector_for_each (lane, &recording->lanes.all) {
        uint32_t whereabouts;
        uint64_t age =
            read_whereabouts(&recording->lanes, lane, &lane->memory->position, 0, &whereabouts);
        if (whereabouts != RANK_AFTER_CALL)
            longest = MAX(longest, age);
    }
    return longest;
}
