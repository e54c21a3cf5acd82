/* The events that begin and end stretches: regions and barriers. */
#include "probe/openmp_events.h"

#include <stddef.h>

#include "probe/openmp_barrier.h"
#include "probe/openmp_paths.h"
#include "probe/openmp_spans.h"
#include "probe/regions/tracker.h"

#define PAUSES_IN_MEAN 256

/* One place in two contexts of named regions has two rows. */
static inline word marked_body(const struct member *member, const struct opening *opening)
{
    if (LIKELY(!opening->context))
        return opening->body;
    const bool has_room = member->lane->row_count < OPENMP_MAX_ROWS / 2;
    return regions_mark(opening->body, has_room ? opening->context : REGIONS_MIXED);
}

RARE static void hand_on_context(const struct member *member, struct opening *opening)
{
    if (!member->has_opened)
        regions_end_prelude();
    if (opening->context != regions_context())
        opening->context = regions_context();
}

static inline void join(struct member *member, struct team_level *level,
                        const struct opening *opening, uint64_t begun)
{
    level->opening = opening;
    level->team = opening->team;
    level->team_lane = opening->lane;
    level->team_depth = opening->depth;
    level->origin = begun;
    level->size = level->barriers = level->held_count = 0;
    level->at_barrier = level->is_traced = false;
    level->row =
        member_row(member, CONSTRUCT_REGION, opening->caller, marked_body(member, opening), 0);
    member->level = level;
    span_change(member, begun, level->row, OPENMP_OVERHEAD);
}

/* Workers take this mean for their idle time, if a region and the pause after it are brief. */
static inline void note_pause(struct team_level *level, const struct openmp_team *team,
                              uint64_t now)
{
    if (now < team->closing.ended || level->size <= 1 || !is_brief(level->origin, now))
        return;
    level->paused += now - team->closing.ended;
    if (++level->pauses < PAUSES_IN_MEAN)
        return;
    level->usual_pause = (uint32_t)(level->paused / PAUSES_IN_MEAN);
    level->paused = level->pauses = 0;
}

struct opening *openmp_open(word caller, word body, word data, word stack)
{
    const uint64_t now = probe_ticks();
    struct member *member = member_get(false);
    if (UNLIKELY(!member))
        return NULL;
    struct team_level *level = member->level ? member->level + 1 : member->levels;
    const size_t depth = (size_t)(level - member->levels);
    if (UNLIKELY(member->hidden || depth == OPENMP_MAX_DEPTH)) {
        member->hidden++;
        openmp_header->unobserved++;
        return NULL;
    }
    struct openmp_lane *lane = member->lane;
    struct openmp_team *team = &lane->teams[depth];
    const uint32_t path = openmp_path(member, caller, stack);
    struct opening *opening = &member->openings[depth][hash_bits(stack + path, OPENING_BITS)];
    if (opening->caller != caller || opening->body != body || opening->data != data ||
        opening->path != path)
        *opening = (struct opening){.caller = caller,
                                    .body = body,
                                    .data = data,
                                    .team = team,
                                    .path = path,
                                    .lane = member->number,
                                    .depth = (uint16_t)depth};
    if (process_follows_regions())
        hand_on_context(member, opening);
    member->has_opened = true;
    level->outer = lane->place;
    note_pause(level, team, now);
    if (opening->usual_pause != level->usual_pause)
        opening->usual_pause = level->usual_pause;
    join(member, level, opening, now);
    lane->rows[level->row].opened += counted_once();
    team->row = level->row;
    team->begun = now;
    return opening;
}

/* Takes a worker out of its last region, which may not be quite closed yet. */
static inline void leave(struct member *member, uint64_t now, uint64_t usual_pause)
{
    struct openmp_lane *lane = member->lane;
    const struct team_level *level = member->level;
    struct openmp_closing closing = {0};
    if (UNLIKELY(member->is_traced))
        openmp_trace_leave_late(member, now);
    if (!lane->ticket.size)
        span_end(member, now);
    else if (is_brief(level->origin, now))
        closing.ended = now - usual_pause;
    else if (!openmp_find_closing(level->team, &lane->ticket, &closing))
        closing = openmp_is_open(level->team, &lane->ticket) ? barrier_read(level, now)
                                                             : (struct openmp_closing){0};
    if (lane->ticket.size)
        stretch_end(member, &closing);
    lane->place = (struct openmp_place){.state = OPENMP_OUTSIDE};
    lane->ticket.size = 0;
    member->level = NULL;
    member->hidden = 0;
}

void openmp_retire(struct member *member)
{
    if (member->level)
        leave(member, probe_ticks(), 0);
}

static inline void count_team(struct openmp_row *row, unsigned size)
{
    row->opened_threads += counted_once() ? size : 0;
    if (!row->least_team || size < row->least_team)
        row->least_team = size;
    if (size > row->largest_team)
        row->largest_team = size;
}

void openmp_enter(struct opening *opening, unsigned size)
{
    struct member *member = member_get(true);
    if (UNLIKELY(!member))
        return;
    const uint64_t now = probe_ticks();
    struct openmp_lane *lane = member->lane;
    if (opening->lane != member->number) {
        const bool was_brief = member->level && is_brief(member->level->origin, now);
        if (member->level)
            leave(member, now, opening->usual_pause);
        join(member, member->levels, opening, was_brief ? now : opening->team->begun);
        lane->place.path = opening->path;
        if (process_follows_regions())
            regions_adopt(opening->context, member->level->origin);
        if (LIKELY(!member->is_traced) || size < 2)
            size = 2; /* at least */
    } else if (LIKELY(member->level)) {
        count_team(&lane->rows[member->level->row], size);
        if (opening->size != size)
            atomic_store_explicit(&opening->size, size, memory_order_relaxed);
    } else {
        return;
    }
    struct team_level *level = member->level;
    level->size = size;
    if (UNLIKELY(member->is_traced))
        openmp_trace_enter(member, opening->lane == member->number ? level->team->begun : now,
                           size);
    lane->rows[level->row].entries += counted_once();
    span_change(member, now, level->row, OPENMP_WORK);
    /* A team of one goes on with the stretch of the region around it. */
    if (size > 1)
        stretch_begin(member, now);
}

static inline void post_closing(struct team_level *level, struct openmp_closing closing)
{
    struct openmp_team *team = level->team;
    if (level->last_size != level->size)
        team->earlier[level->last_size % OPENMP_TEAM_SIZES] = team->closing;
    level->last_size = level->size;
    team->closing.ended = 0;
    atomic_thread_fence(memory_order_release);
    team->closing.begun = team->begun;
    team->closing.earliest = closing.earliest;
    team->closing.latest = closing.latest;
    atomic_thread_fence(memory_order_release);
    team->closing.ended = closing.ended;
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
    if (UNLIKELY(member->is_traced))
        openmp_trace_leave(member, now);
    if (level->at_barrier) {
        const struct openmp_closing closing = barrier_read(level, now);
        post_closing(level, closing);
        stretch_end(member, &closing);
    }
    span_end(member, now);
    const uint64_t begun = level->team->begun;
    level->team->begun = 0;
    atomic_thread_fence(memory_order_release);
    member->lane->rows[level->row].opened_ticks += now > begun ? counted_ticks(begun, now) : 0;
    member->lane->place = level->outer;
    member->level = level == member->levels ? NULL : level - 1;
}

static inline void prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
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
        lane->rows[row].entries += counted_once();
    }
    if (level->size <= 1)
        return;
    const uint64_t now = probe_ticks();
    const uint32_t size = level->opening->size;
    level->size = size > 1 && !member->is_traced ? size : level->size;
    span_change(member, now, row, OPENMP_WAIT);
    level->at_barrier = true;
    barrier_stamp(member, now);
    if (!caller && level->team_lane == member->number)
        prefetch_to_write(&level->team->closing);
    else if (!caller)
        lane->ticket = (struct openmp_ticket){level->size, level->team_lane, level->team_depth,
                                              level->stretch_begun, lane->ticket.stretch_work};
}

void openmp_depart(void)
{
    struct member *member = member_inside();
    if (!member || !member->level->at_barrier)
        return;
    struct team_level *level = member->level;
    const uint64_t now = probe_ticks();
    const struct openmp_closing closing = barrier_read(level, now);
    if (level == member->levels)
        member->lane->ticket.size = 0; /* it only looked like the closing one */
    if (UNLIKELY(member->is_traced))
        openmp_trace_wait(member, now, true);
    stretch_end(member, &closing);
    level->origin = closing.latest > level->origin ? closing.latest : now;
    level->barriers++;
    span_change(member, now, working_row(level), OPENMP_WORK);
    stretch_begin(member, now);
}
