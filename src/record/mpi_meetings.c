#include "record/mpi_meetings.h"

#include <math.h>

#include "record/mpi_stretches.h"
#include "record/regions/pauses.h"
#include "record/regions/regions.h"
#include "record/turns.h"

#define LEAST_STEP (1.0 / 256) /* of the interval */
#define MOST_CANDIDATES 128

struct candidate {
    uint32_t class;
    double count, outside, inside;
};

/* What is known of the steps of one meeting. Times are in ticks. */
struct account_of_steps {
    double interval;
    double missing;  /* from the list */
    double variance; /* of those that stand for others */
};

static uint32_t in_units(double value, double unit)
{
    return (uint32_t)MIN(value * unit + 0.5, 0x1p31);
}

/* Sums the history's entries from `first` up to `end` by class, the latest first. */
static size_t sum_by_class(const struct lane_history *history, size_t first, size_t end,
                           struct candidate sums[MOST_CANDIDATES], struct account_of_steps *account)
{
    size_t count = 0;
    while (end > first) {
        const struct lane_stretch *stretch = &history->items[--end];
        const double time = (double)stretch->outside + stretch->inside;
        size_t at = 0;
        while (at < count && sums[at].class != stretch->class)
            at++;
        if (at == MOST_CANDIDATES) {
            account->missing += time;
            continue;
        }
        if (at == count)
            sums[count++] = (struct candidate){.class = stretch->class};
        sums[at].count += stretch->count;
        sums[at].outside += stretch->outside;
        sums[at].inside += stretch->inside;
        account->variance += stretch->is_merged ? time * time / 4 : 0;
    }
    return count;
}

/* The steps to the call that was entered at `to`, from the end of one at `from` or before. */
static struct error *add_steps(struct rank_meetings *all, const struct lane_history *history,
                               uint64_t from, uint64_t to, struct account_of_steps *account,
                               uint32_t *steps)
{
    struct candidate sums[MOST_CANDIDATES];
    const size_t first = lane_history_before(history, from + 1);
    const size_t end = lane_history_before(history, to + 1);
    const size_t count = sum_by_class(history, first, end, sums, account);
    if (count && history->items[end - 1].left > to)
        sums[0].inside = MAX(sums[0].inside - history->items[end - 1].inside, 0);
    for (const struct candidate *sum = sums; sum < sums + count; sum++) {
        const double time = sum->outside + sum->inside;
        if (time < LEAST_STEP * account->interval || *steps == MEETING_MAX_STEPS) {
            account->missing += time;
            continue;
        }
        const double unit = STEP_TIME_UNIT / account->interval;
        TRY(rank_steps_push(&all->steps,
                            (struct rank_step){sum->class, in_units(sum->count, STEP_COUNT_UNIT),
                                               in_units(sum->outside, unit),
                                               in_units(sum->inside, unit)}));
        ++*steps;
    }
    return NULL;
}

static bool makes_sense(const struct probe_meeting *logged, const struct lane *lane)
{
    return logged->site - 1U < lane->sites.count && logged->opened < logged->left &&
           logged->posted <= logged->left && logged->entered <= logged->left &&
           logged->size_class < SIZE_CLASS_COUNT;
}

static struct error *add_meeting(struct recording *recording, const struct lane *lane,
                                 const struct probe_meeting *logged)
{
    struct rank_meetings *all = &recording->rank.meetings;
    const unsigned bits = probe_beat_bits();
    struct rank_meeting meeting = {
        .part = logged->part,
        .thread = (uint32_t)lane->record,
        .site = lane->sites.items[logged->site - 1],
        .partner = logged->partner,
        .members = logged->members,
        .number = logged->number,
        .size_class = logged->size_class,
        .operations = logged->operations,
        .left = logged->left >> bits,
        .lasted = (logged->left >> bits) - (logged->entered >> bits),
        .posted = (logged->left >> bits) - (logged->posted >> bits),
        .interval = (logged->left - logged->opened) >> bits,
    };
    if (!meeting.interval || rank_meeting_priority(&meeting) < (double)all->threshold)
        return NULL;
    const uint64_t marked = lane->memory->sites[logged->site - 1].return_address;
    TRY(regions_number(recording, regions_context_in(marked), &meeting.context));
    struct account_of_steps account = {.interval = (double)(logged->left - logged->opened)};
    if (logged->posted < logged->entered)
        TRY(add_steps(all, &lane->history, MAX(logged->since, logged->posted), logged->entered,
                      &account, &meeting.steps));
    meeting.steps_after_start = meeting.steps;
    TRY(add_steps(all, &lane->history, logged->since, MIN(logged->posted, logged->entered),
                  &account, &meeting.steps));
    meeting.roughness =
        in_units(account.missing + sqrt(account.variance), STEP_TIME_UNIT / account.interval);
    return rank_meeting_list_push(&all->list, meeting);
}

struct error *mpi_meetings_read(struct recording *recording, struct lane *lane, uint64_t count)
{
    struct rank_meetings *all = &recording->rank.meetings;
    const struct probe_lane *memory = lane->memory;
    all->threshold = MAX(all->threshold, memory->threshold >> probe_beat_bits());
    uint64_t at = MAX(lane->meetings_read, subtract_or_zero(count, PROBE_LOGGED_MEETINGS));
    for (; at < count; at++) {
        turns_check();
        const struct probe_meeting logged = memory->meetings[at % PROBE_LOGGED_MEETINGS];
        atomic_thread_fence(memory_order_acquire);
        if (memory->meeting_count - at >= PROBE_LOGGED_MEETINGS || !makes_sense(&logged, lane))
            continue;
        /* The call may be ending just now, and its stretch is logged after it in Fortran. */
        if (logged.left > memory->position.left && memory->position.entered)
            break;
        /* The others are in the probe's `split_ticks`. */
        if (pauses_share(recording, logged.entered, logged.left) == 1)
            TRY(add_meeting(recording, lane, &logged));
    }
    lane->meetings_read = at;
    if (all->list.count <= 2 * (size_t)PROBE_KEPT_MEETINGS)
        return NULL;
    turns_enforce();
    return rank_meetings_thin(all, PROBE_KEPT_MEETINGS);
}

/* Numbers come round again in a very long run, and those that were kept once are kept again. The
 * list has been thinned. */
static bool has_twins(const struct rank_meeting_list *list)
{
    uint16_t places[4 * PROBE_KEPT_MEETINGS] = {0}; /* each an index plus 1 */
    for (uint16_t i = 0; i < list->count; i++) {
        const struct rank_meeting *one = &list->items[i];
        size_t at = scramble(scramble(one->partner) + one->number) % COUNT_OF(places);
        for (; places[at]; at = (at + 1) % COUNT_OF(places)) {
            const struct rank_meeting *other = &list->items[places[at] - 1];
            if (one->number == other->number && one->partner == other->partner &&
                one->part == other->part)
                return true;
        }
        places[at] = (uint16_t)(i + 1);
    }
    return false;
}

/* A rank of very many processes drops the record of a brief one. */
static void adopt_orphans(struct rank *rank)
{
    vector_for_each (row, &rank->meetings.stretches)
        row->thread = row->thread < rank->threads.count ? row->thread : 0;
    vector_for_each (row, &rank->meetings.list)
        row->thread = row->thread < rank->threads.count ? row->thread : 0;
}

struct error *mpi_meetings_settle(struct recording *recording)
{
    const struct lanes *lanes = &recording->lanes;
    struct rank_meetings *all = &recording->rank.meetings;
    const double beat_ns = lanes_tick_ns(lanes) * (1 << probe_beat_bits());
    all->beats_per_ks = (uint64_t)(1e3 * SECOND / beat_ns);
    all->started = lanes_ticks_at(lanes, recording->epoch.monotonic_ns) >> probe_beat_bits();
    adopt_orphans(&recording->rank);
    TRY(rank_meetings_thin(all, PROBE_KEPT_MEETINGS));
    /* A program that has only sessions has no world to number its peers by. */
    all->unnumbered = (lanes->header->news & PROBE_UNNUMBERED) || !recording->rank.mpi.world_size ||
                      has_twins(&all->list);
    return NULL;
}
