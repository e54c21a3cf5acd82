#include "probe/openmp_trace.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "format/trace_events.h"
#include "probe/openmp_ring.h"

void openmp_trace_begin(struct member *member, void *memory)
{
    struct openmp_ring *ring = memory;
    if (!ring) {
        trace_stop(TRACE_STOP_NO_RING);
        return;
    }
    member->lane->traced_tid = (uint32_t)syscall(SYS_gettid);
    ring_writer_init(&member->ring, &ring->ring, ring->bytes, OPENMP_RING_SIZE);
    member->is_traced = true;
}

/* Time never goes back, though the thread may have moved to a CPU whose clock is behind. */
static uint8_t *begin_record(struct member *member, enum openmp_record kind, uint16_t row,
                             uint64_t ticks)
{
    const uint64_t step = ticks > member->traced_ticks ? ticks - member->traced_ticks : 0;
    member->traced_ticks += step;
    return event_put(event_put(member->ring.at, (uint64_t)row << OPENMP_RECORD_BITS | kind), step);
}

static void end_record(struct member *member, uint8_t *end)
{
    ring_writer_advance(&member->ring, end);
    ring_writer_publish(&member->ring);
}

void openmp_trace_end(struct member *member)
{
    end_record(member, begin_record(member, OPENMP_RECORD_END, 0, 0));
    munmap(member->ring.ring, OPENMP_RING_PART);
    member->is_traced = false;
}

void openmp_trace_enter(struct member *member, uint64_t entered, unsigned size)
{
    struct team_level *level = member->level;
    if (level->is_traced)
        return;
    level->is_traced = true;
    uint8_t *at = begin_record(member, OPENMP_RECORD_ENTER, level->row, entered);
    at = event_put(event_put(at, level->opening->path), level->team_lane);
    end_record(member, event_put(at, size));
}

static void put_wait(struct member *member, enum openmp_record kind, uint64_t left)
{
    const uint64_t since = member->lane->since;
    uint8_t *at = begin_record(member, kind, member->lane->place.row, since);
    const uint64_t ticks = left > member->traced_ticks ? left - member->traced_ticks : 0;
    member->traced_ticks += ticks;
    end_record(member, event_put(at, ticks));
}

void openmp_trace_wait(struct member *member, uint64_t left, bool however_brief)
{
    const struct openmp_lane *lane = member->lane;
    if (lane->place.state == OPENMP_WAIT &&
        (however_brief || left >= lane->since + openmp_ticks_in_us(OPENMP_LEAST_WAIT_US)))
        put_wait(member, OPENMP_RECORD_WAIT, left);
}

void openmp_trace_leave(struct member *member, uint64_t left)
{
    if (!member->level->is_traced)
        return;
    if (member->lane->place.state == OPENMP_WAIT)
        put_wait(member, OPENMP_RECORD_WAIT_AND_LEAVE, left);
    else
        end_record(member, begin_record(member, OPENMP_RECORD_LEAVE, 0, left));
}

/* Unlike the totals, it looks at the team's memory after a brief region too. */
void openmp_trace_leave_late(struct member *member, uint64_t now)
{
    const struct openmp_ticket *ticket = &member->lane->ticket;
    const struct openmp_team *team = member->level->team;
    struct openmp_closing closing;
    uint64_t left = now;
    if (ticket->size && !openmp_is_open(team, ticket))
        left = openmp_find_closing(team, ticket, &closing) ? closing.ended : 0;
    openmp_trace_leave(member, left < now ? left : now);
    /* A thread can end inside regions of its own. */
    for (const struct team_level *level = member->levels; level < member->level; level++)
        if (level->is_traced)
            end_record(member, begin_record(member, OPENMP_RECORD_LEAVE, 0, now));
}
