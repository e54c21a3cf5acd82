#include "probe/openmp_events.h"

#include <stddef.h>

#include "probe/openmp_paths.h"
#include "probe/openmp_spans.h"

#define PEEK(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define POKE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static struct openmp_barrier *barrier_of(const struct team_level *level)
{
    return &level->team->barriers[level->barriers % 2];
}

static uint16_t working_row(const struct team_level *level)
{
    return level->held_count ? level->held[level->held_count - 1].row : level->row;
}

static inline void join(struct member *member, struct team_level *level,
                        const struct opening *opening)
{
    level->team = opening->team;
    level->instance = opening->instance;
    level->team_lane = opening->lane;
    level->team_depth = opening->depth;
    level->floor = opening->begun;
    level->size = level->barriers = level->held_count = 0;
    level->at_barrier = false;
    level->row = member_row(member, CONSTRUCT_REGION, opening->caller, opening->body, 0);
    member->level = level;
    span_change(member, opening->begun, level->row, OPENMP_OVERHEAD);
}

bool openmp_open(struct opening *opening, word caller, word body, word stack)
{
    const uint64_t now = probe_ticks();
    struct member *member = member_get(false);
    if (UNLIKELY(!member))
        return false;
    struct team_level *level = member->level ? member->level + 1 : member->levels;
    const size_t depth = (size_t)(level - member->levels);
    if (UNLIKELY(member->hidden || depth == OPENMP_MAX_DEPTH)) {
        member->hidden++;
        openmp_header->unobserved++;
        return false;
    }
    struct openmp_lane *lane = member->lane;
    struct openmp_team *team = &lane->teams[depth];
    *opening = (struct opening){.team = team,
                                .opener = member,
                                .caller = caller,
                                .body = body,
                                .begun = now,
                                .path = openmp_path(member, caller, stack),
                                .instance = ++team->instance,
                                .lane = member->number,
                                .depth = (uint16_t)depth};
    member->has_opened = true;
    level->outer = lane->place;
    join(member, level, opening);
    lane->rows[level->row].opened++;
    team->row = level->row;
    team->begun = now;
    return true;
}

/* Takes a worker out of its last region, which may not be quite closed yet. */
static inline void leave(struct member *member, uint64_t now)
{
    struct openmp_lane *lane = member->lane;
    const struct team_level *level = member->level;
    const struct openmp_ticket ticket = lane->ticket;
    struct openmp_closing closing;
    if (!ticket.size)
        span_end(member, now);
    else if (LIKELY(openmp_find_closing(level->team, &ticket, &closing)))
        stretch_end(member, closing.earliest, closing.latest, closing.ended);
    else if (openmp_team_is_open(level->team, ticket.instance))
        stretch_end(member, barrier_of(level)->earliest, barrier_of(level)->latest, now);
    lane->place = (struct openmp_place){.state = OPENMP_OUTSIDE};
    lane->ticket.size = 0;
    member->level = NULL;
    member->hidden = 0;
}

void openmp_retire(struct member *member)
{
    if (member->level)
        leave(member, probe_ticks());
}

void openmp_enter(const struct opening *opening, unsigned size)
{
    struct member *member = member_get(true);
    if (UNLIKELY(!member))
        return;
    const uint64_t now = probe_ticks();
    struct openmp_lane *lane = member->lane;
    if (member != opening->opener) {
        if (member->level)
            leave(member, now);
        join(member, member->levels, opening);
        lane->place.path = opening->path;
    } else if (UNLIKELY(!member->level)) {
        return;
    }
    struct team_level *level = member->level;
    struct openmp_row *row = &lane->rows[level->row];
    level->size = size;
    row->entries++;
    if (member == opening->opener) {
        row->opened_threads += size;
        if (!row->least_team || size < row->least_team)
            row->least_team = size;
        if (size > row->largest_team)
            row->largest_team = size;
    }
    span_change(member, now, level->row, OPENMP_WORK);
    /* A team of one goes on with the stretch of the region around it. */
    if (size > 1)
        stretch_begin(member, now);
}

static void post_closing(struct openmp_team *team, struct openmp_closing closing)
{
    if (team->closing.size != closing.size)
        team->earlier[team->closing.size % OPENMP_TEAM_SIZES] = team->closing;
    const uint32_t instance = closing.instance;
    team->closing.instance = closing.instance = instance - (1U << 30); /* nobody's, and open */
    atomic_thread_fence(memory_order_release);
    team->closing = closing;
    atomic_thread_fence(memory_order_release);
    team->closing.instance = instance;
}

void openmp_close(void)
{
    struct member *member = this_member;
    if (UNLIKELY(member && member->hidden)) {
        member->hidden--;
        return;
    }
    if (UNLIKELY(!member || !member->level || member->level->team_lane != member->number))
        return;
    const uint64_t now = probe_ticks();
    struct team_level *level = member->level;
    struct openmp_team *team = level->team;
    if (level->at_barrier) {
        const struct openmp_closing closing = {level->instance, level->size,
                                               PEEK(barrier_of(level)->earliest),
                                               PEEK(barrier_of(level)->latest), now};
        post_closing(team, closing);
        stretch_end(member, closing.earliest, closing.latest, now);
    }
    span_end(member, now);
    const uint64_t begun = team->begun;
    team->begun = 0;
    atomic_thread_fence(memory_order_release);
    member->lane->rows[level->row].opened_ticks += now > begun ? now - begun : 0;
    member->lane->place = level->outer;
    member->level = level == member->levels ? NULL : level - 1;
}

/* Threads that race here came at nearly the same time, so either may win. */
static inline void stamp(struct member *member, uint64_t now)
{
    const struct team_level *level = member->level;
    struct openmp_barrier *barrier = barrier_of(level);
    POKE(barrier->latest, now);
    if (PEEK(barrier->earliest) <= level->floor)
        POKE(barrier->earliest, now);
    member->lane->ticket.stretch_work = member->work_ticks - level->work_before;
}

void openmp_arrive(word caller)
{
    struct member *member = member_inside();
    if (UNLIKELY(!member || member->level->at_barrier))
        return;
    struct openmp_lane *lane = member->lane;
    struct team_level *level = member->level;
    uint16_t row = level->row;
    if (caller) {
        row = member_row(member, CONSTRUCT_BARRIER, caller, 0, row);
        lane->rows[row].entries++;
    }
    if (level->size <= 1)
        return;
    const uint64_t now = probe_ticks();
    span_change(member, now, row, OPENMP_WAIT);
    level->at_barrier = true;
    stamp(member, now);
    if (!caller && level->team_lane != member->number)
        lane->ticket = (struct openmp_ticket){level->instance,      level->size,
                                              level->team_lane,     level->team_depth,
                                              level->stretch_begun, lane->ticket.stretch_work};
}

void openmp_depart(void)
{
    struct member *member = member_inside();
    if (!member || !member->level->at_barrier)
        return;
    struct team_level *level = member->level;
    const uint64_t now = probe_ticks(), latest = PEEK(barrier_of(level)->latest);
    if (level == member->levels)
        member->lane->ticket.size = 0; /* it only looked like the closing one */
    stretch_end(member, PEEK(barrier_of(level)->earliest), latest, now);
    level->floor = latest;
    level->barriers++;
    span_change(member, now, working_row(level), OPENMP_WORK);
    stretch_begin(member, now);
}

void openmp_await(enum construct_kind kind, word caller, word lock)
{
    struct member *member = member_inside();
    if (!member || member->lane->place.state != OPENMP_WORK)
        return;
    const uint16_t number = member_row(member, kind, caller, 0, member->level->row);
    struct openmp_row *row = &member->lane->rows[number];
    if (!row->entries++)
        row->lock = lock;
    span_change(member, probe_ticks(), number, OPENMP_WAIT);
}

void openmp_proceed(word lock)
{
    struct member *member = member_inside();
    if (!member || member->lane->place.state != OPENMP_WAIT)
        return;
    struct team_level *level = member->level;
    const uint16_t row = member->lane->place.row;
    const unsigned kind = member->lane->rows[row].kind;
    if (kind == CONSTRUCT_REGION)
        return;
    if (kind == CONSTRUCT_BARRIER)
        level->at_barrier = false;
    if (lock && level->held_count < MAX_HELD) {
        level->held[level->held_count].lock = lock;
        level->held[level->held_count++].row = row;
    }
    span_change(member, probe_ticks(), working_row(level), OPENMP_WORK);
}

void openmp_release(word lock)
{
    struct member *member = member_inside();
    if (!member)
        return;
    struct team_level *level = member->level;
    unsigned after = level->held_count;
    while (after && level->held[after - 1].lock != lock)
        after--;
    if (!after)
        return;
    for (; after < level->held_count; after++)
        level->held[after - 1] = level->held[after];
    level->held_count--;
    span_change(member, probe_ticks(), working_row(level), OPENMP_WORK);
}

/* A task is known by the row at which it waits, plus 1. One that works needs nothing. */
uint64_t openmp_switch_task(uint64_t task)
{
    struct member *member = member_inside();
    if (!member)
        return 0;
    struct openmp_lane *lane = member->lane;
    const uint64_t left = lane->place.state == OPENMP_WAIT ? lane->place.row + 1U : 0;
    if ((!left && !task) || task > lane->row_count)
        return 0;
    const uint64_t now = probe_ticks();
    if (!task) {
        span_change(member, now, working_row(member->level), OPENMP_WORK);
        return left;
    }
    span_change(member, now, (uint16_t)(task - 1), OPENMP_WAIT);
    /* The barrier has been waiting for that task. */
    if (member->level->at_barrier && lane->rows[task - 1].kind <= CONSTRUCT_BARRIER)
        stamp(member, now);
    return left;
}
