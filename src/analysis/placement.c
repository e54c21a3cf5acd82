/* What is kept of each rank. placement_judge.c draws the conclusions. */
#include "analysis/placement.h"

#include <math.h>

#include "base/scope.h"

/* A thread that wants a CPU for less of the run crowds nobody. */
#define BUSY_SHARE 0.02
#define BUSY_HELPER_SHARE 0.1
/* From a wake-up to running on an idle CPU. Deep sleep states and hypervisors come near it. */
#define WAKING_S 100e-6

void placement_deinit(struct placement *placement)
{
    seats_deinit(&placement->seats);
    placed_ranks_deinit(&placement->ranks);
    for (int kind = 0; kind < FAULT_COUNT; kind++)
        spans_deinit(&placement->faults[kind].ranks);
    *placement = (struct placement){0};
}

static struct seat seat_of(const struct slice *slice, const struct rank_thread *thread)
{
    const uint64_t *ns = thread->ledger.ns;
    struct seat seat = {.cpu_s = seconds_of(ledger_cpu_ns(&thread->ledger)),
                        .end_s = seconds_of(thread->end_ns)};
    double wanted_s = seat.cpu_s + seconds_of(ns[RANK_RUNQUEUE]);
    double busy_share = BUSY_HELPER_SHARE;
    vector_for_each (selected, &slice->threads) {
        if (selected->recorded != thread || role_is_helper(selected->role))
            continue;
        busy_share = BUSY_SHARE;
        seat.lost_s = thread_no_cpu_s(selected);
    }
    seat.busy =
        wanted_s >= busy_share * slice->covered_s && (wanted_s > 0 || !slice_is_partial(slice));
    /* Without a count, a thread that sleeps may have been woken any number of times. */
    double waking_s = thread->timeslices                     ? WAKING_S * (double)thread->timeslices
                      : ns[RANK_BLOCKED] > ns[RANK_RUNQUEUE] ? INFINITY
                                                             : 0;
    if (ns[RANK_RUNQUEUE])
        seat.waking_s = seat.lost_s * fmin(waking_s / seconds_of(ns[RANK_RUNQUEUE]), 1);
    return seat;
}

static struct error *take_seat(struct seats *seats, size_t first, struct seat seat, double start_s)
{
    for (struct seat *free = seats->items + first; free < seats->items + seats->count; free++) {
        if (free->cpus != seat.cpus || free->end_s > start_s)
            continue;
        free->cpu_s += seat.cpu_s;
        free->lost_s += seat.lost_s;
        free->waking_s += seat.waking_s;
        free->busy |= seat.busy;
        free->end_s = seat.end_s;
        return NULL;
    }
    return seats_push(seats, seat);
}

struct error *placement_add(struct placement *placement, struct profile *profile,
                            const struct slice *slice)
{
    const struct rank_info *info = &slice->rank.info;
    struct text_pool *texts = &profile->code.texts;
    struct placed_rank rank = {.number = slice->number,
                               .host_cpus = (uint32_t)MIN(info->host_cpus, UINT32_MAX),
                               .wall_s = slice->wall_s,
                               .threads = slice->thread_count,
                               .cpus_busy_s = info->cpus_busy_ns && !slice_is_partial(slice)
                                                  ? seconds_of(info->cpus_busy_ns)
                                                  : NAN};
    const char *host;
    TRY(text_pool_intern(texts, info->host, &host));
    TRY(text_pool_intern(texts, info->cpus, &rank.cpus));
    size_t first = placement->seats.count;
    uint64_t followed_ns = 0;
    TRY(seats_reserve(&placement->seats, first + 1));
    vector_for_each (thread, &slice->rank.threads) {
        struct seat seat = seat_of(slice, thread);
        seat.rank = (uint32_t)placement->ranks.count;
        seat.host = host;
        TRY(text_pool_intern(texts, *thread->cpus ? thread->cpus : info->cpus, &seat.cpus));
        TRY(take_seat(&placement->seats, first, seat, seconds_of(thread->start_ns)));
        followed_ns += ledger_cpu_ns(&thread->ledger);
    }
    for (size_t i = first; i < placement->seats.count; i++) {
        rank.busy_threads += placement->seats.items[i].busy;
        rank.no_cpu_s += placement->seats.items[i].lost_s;
    }
    double waits_s = slice->parts[PART_MPI] + slice->parts[PART_OPENMP];
    if (waits_s > 0)
        rank.no_cpu_in_waits = (slice->mpi_runqueue_s + slice->openmp.runqueue_s) / waits_s;
    rank.unseen_s =
        seconds_of(info->recorder_cpu_ns) +
        fmax(seconds_of(subtract_or_zero(info->cpu_ns, followed_ns)) - slice->uncovered_cpu_s, 0);
    return placed_ranks_push(&placement->ranks, rank);
}

static int compare_number(const void *number, const void *rank)
{
    return COMPARE(*(const uint32_t *)number, ((const struct placed_rank *)rank)->number);
}

const struct placed_rank *placement_rank(const struct placement *placement, uint32_t number)
{
    const struct placed_ranks *ranks = &placement->ranks;
    if (number < ranks->count && ranks->items[number].number == number)
        return &ranks->items[number];
    return ranks->count
               ? bsearch(&number, ranks->items, ranks->count, sizeof *ranks->items, compare_number)
               : NULL;
}
