/* The events within a stretch: locks and tasks. */
#include "probe/openmp_barrier.h"
#include "probe/openmp_events.h"
#include "probe/openmp_spans.h"

void openmp_await(enum construct_kind kind, word caller, word lock)
{
    struct member *member = member_inside();
    if (!member || member->lane->place.state != OPENMP_WORK)
        return;
    const uint16_t number = member_row(member, kind, caller, 0, member->level->row);
    struct openmp_row *row = &member->lane->rows[number];
    if (!row->lock)
        row->lock = lock;
    row->entries += counted_once();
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
        barrier_stamp_again(member, now);
    return left;
}
