#include "record/regions/pauses.h"

#include <math.h>
#include <unistd.h>

#include "record/regions/regions.h"

/* A switch gets a reading of its own this often, and so many more in advance. */
#define READING_GAP (100 * MILLISECOND)
#define READINGS_IN_ADVANCE 16

static struct sieve_mark mark_at(const struct regions *regions, uint64_t ticks)
{
    return (struct sieve_mark){ticks, switches_clock(regions->switches, ticks)};
}

void pauses_begin(struct recording *recording)
{
    struct regions *regions = recording->regions;
    struct switches *switches = regions->switches;
    const struct job *job = regions->job;
    switches->recorder = getpid();
    switches->has_timer = job->delay_ns || job->duration_ns;
    switches->wants_waking = true;
    switches_set(switches, GATE_PROGRAM, job->starts_paused);
    switches_set(switches, GATE_TIMER, job->delay_ns);
    regions->switches_seen = switches->count;
    regions->start = mark_at(regions, probe_ticks());
    regions->ends_ns = switches->count ? 0 : job->duration_ns;
}

uint64_t pauses_run_timer(struct recording *recording, uint64_t now)
{
    struct regions *regions = recording->regions;
    struct switches *switches = regions->switches;
    const struct job *job = regions->job;
    if (now < job->delay_ns)
        return job->delay_ns - now;
    const bool is_over = regions->ends_ns && now >= regions->ends_ns;
    if (job->delay_ns || job->duration_ns)
        switches_set(switches, GATE_TIMER, is_over);
    if (job->duration_ns && !regions->ends_ns && switches->count >= 2) {
        const uint64_t age = subtract_or_zero(probe_ticks(), switches->log[2].ticks);
        now = epoch_elapsed(&recording->epoch); /* we may have been held up since */
        regions->ends_ns =
            subtract_or_zero(now, tick_clock_duration(&regions->clock, age)) + job->duration_ns;
    }
    return regions->ends_ns && !is_over ? subtract_or_zero(regions->ends_ns, now) : UINT64_MAX;
}

bool pauses_want_reading(struct recording *recording, uint64_t now)
{
    struct regions *regions = recording->regions;
    if (regions->readings_due_ns > now + READINGS_IN_ADVANCE * READING_GAP)
        return false;
    regions->switches->wants_waking = true;
    const uint64_t count = regions->switches->count;
    if (count == regions->switches_seen)
        return false;
    regions->switches_seen = count;
    regions->readings_due_ns = MAX(regions->readings_due_ns, now) + READING_GAP;
    return true;
}

/* Exactly 0 or 1 where there was no switch, even if time has gone back. */
static double share_between(struct sieve_mark from, struct sieve_mark to)
{
    const double ticks = (double)(int64_t)(to.ticks - from.ticks);
    return ticks == 0 ? 0 : fmin(fmax((double)(int64_t)(to.clock - from.clock) / ticks, 0), 1);
}

void pauses_settle(struct recording *recording)
{
    const struct regions *regions = recording->regions;
    const struct probe_header *mpi = recording->lanes.header;
    const uint64_t wall_ns = recording->rank.info.wall_ns, count = regions->switches->count;
    if (!count)
        return;
    const uint64_t clock = mark_at(regions, regions_ticks_at(recording, wall_ns)).clock;
    /* Our start was a moment before the program's. */
    const uint64_t early =
        regions->job->starts_paused || regions->job->delay_ns
            ? 0
            : subtract_or_zero(regions_ticks_at(recording, 0), regions->start.ticks);
    const uint64_t recorded = subtract_or_zero(clock, regions->start.clock + early);
    recording->rank.pauses = (struct rank_pauses){
        .count = count / 2 + count % 2,
        .ns = subtract_or_zero(wall_ns, tick_clock_duration(&regions->clock, recorded)),
        .cpu_ns = (uint64_t)fmax(regions->paused_cpu_ns, 0),
        .split_mpi_ns = mpi ? tick_clock_duration(&regions->clock, mpi->split_ticks) : 0,
        .started_paused = regions->job->starts_paused,
        .delay_ns = regions->job->delay_ns,
        .duration_ns = regions->job->duration_ns};
}

void pauses_warn(struct recording *recording)
{
    const struct job *job = recording->regions->job;
    const struct rank *rank = &recording->rank;
    if (recording->regions->switches->count != 1 || !(job->starts_paused || job->delay_ns))
        return;
    if (rank->info.wall_ns <= job->delay_ns)
        notice_warn(recording->notices, TOPIC_PAUSES,
                    "nothing was recorded: the program ended within --delay %g; give a shorter one",
                    (double)job->delay_ns / SECOND);
    else if (rank->mpi.probe == RANK_PROBE_NOT_LOADED || !recording->regions->tables)
        notice_warn(recording->notices, TOPIC_PAUSES,
                    "nothing was recorded: without the probe, as in a static program, nothing can "
                    "resume it; use --delay in place of --start-paused");
    else
        notice_warn(recording->notices, TOPIC_PAUSES,
                    "nothing was recorded: the program never resumed it; call rankprof_resume, or "
                    "use --delay in place of --start-paused");
}

bool pauses_have_been(const struct recording *recording)
{
    return recording->regions && recording->regions->switches->count;
}

bool pauses_hold(const struct recording *recording, uint64_t time_ns)
{
    return pauses_have_been(recording) &&
           switches_paused_at(recording->regions->switches, regions_ticks_at(recording, time_ns));
}

double pauses_share(const struct recording *recording, uint64_t from_ticks, uint64_t to_ticks)
{
    if (!pauses_have_been(recording))
        return 1;
    return share_between(mark_at(recording->regions, from_ticks),
                         mark_at(recording->regions, MAX(to_ticks, from_ticks + 1)));
}

uint64_t pauses_recorded_ns(const struct recording *recording, uint64_t from_ns, uint64_t to_ns)
{
    const uint64_t ns = subtract_or_zero(to_ns, from_ns);
    if (!pauses_have_been(recording))
        return ns;
    return (uint64_t)((double)ns * pauses_share(recording, regions_ticks_at(recording, from_ns),
                                                regions_ticks_at(recording, to_ns)));
}

/* Moves a thread's mark on, and returns the share of the time since that was recorded. */
static double advance(const struct recording *recording, const struct thread *thread,
                      struct sieve_mark *mark, uint64_t ticks)
{
    const struct regions *regions = recording->regions;
    const struct sieve_mark before =
        mark->ticks ? *mark
                    : mark_at(regions, MAX(regions_ticks_at(recording, thread->start_ns),
                                           regions->start.ticks));
    *mark = mark_at(regions, ticks + (ticks == before.ticks));
    return share_between(before, *mark);
}

static double left_out_cpu(const struct sieve *sieve)
{
    static const int states[] = {RANK_USER, RANK_KERNEL, RANK_UNSAMPLED};
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(states); i++)
        sum += sieve->read[states[i]] - sieve->kept[states[i]];
    return sum;
}

void pauses_sift_ledger(struct recording *recording, struct thread *thread, uint64_t time_ns,
                        struct rank_ledger *ledger)
{
    struct sieve *sieve = &thread->regions.sieve;
    if (!recording->regions)
        return;
    const double share =
        advance(recording, thread, &sieve->ledger_mark, regions_ticks_at(recording, time_ns));
    double grown[RANK_STATE_COUNT], part[RANK_STATE_COUNT], all = 0;
    recording->regions->paused_cpu_ns -= left_out_cpu(sieve);
    /* An entry can fall back, since the accounts lag. */
    for (int state = 0; state < RANK_STATE_COUNT; state++) {
        const double change = (double)ledger->ns[state] - sieve->read[state];
        sieve->read[state] = (double)ledger->ns[state];
        sieve->kept[state] += share * fmin(change, 0);
        all += grown[state] = fmax(change, 0);
        part[state] = share * grown[state];
    }
    if (share > 0 && share < 1)
        ledger_part(grown, sieve->witnesses, share * all, part);
    memset(sieve->witnesses, 0, sizeof sieve->witnesses);
    double kept = 0, positive = 0;
    for (int state = 0; state < RANK_STATE_COUNT; state++) {
        kept += sieve->kept[state] += part[state];
        positive += fmax(sieve->kept[state], 0);
    }
    recording->regions->paused_cpu_ns += left_out_cpu(sieve);
    for (int state = 0; state < RANK_STATE_COUNT && pauses_have_been(recording); state++)
        ledger->ns[state] =
            kept > 0 ? (uint64_t)(fmax(sieve->kept[state], 0) * kept / positive) : 0;
}

struct error *pauses_sift_counts(struct recording *recording, struct thread *thread,
                                 struct rank_counts *counts)
{
    struct sieve *sieve = &thread->regions.sieve;
    if (!recording->regions)
        return NULL;
    TRY(counter_sieves_resize(&sieve->counters, counts->count));
    const double by_clock = advance(recording, thread, &sieve->counters_mark, probe_ticks());
    for (size_t i = 0; i < counts->count; i++) {
        struct counter_sieve *counter = &sieve->counters.items[i];
        struct rank_count *count = &counts->items[i];
        const struct ledger_witness seen = counter->witness;
        /* The clock has the say of one more sample. */
        const double share =
            by_clock > 0 && by_clock < 1 && seen.all > 0
                ? (seen.samples * seen.within / seen.all + by_clock) / (seen.samples + 1)
                : by_clock;
        *counter = (struct counter_sieve){
            (double)count->value, counter->kept + share * ((double)count->value - counter->read),
            .witness = {0}};
        if (!pauses_have_been(recording) || !count->running_ns)
            continue;
        const double enabled = fmax((double)count->enabled_ns - left_out_cpu(sieve), 1);
        const double running = (double)count->running_ns / (double)MAX(count->enabled_ns, 1);
        *count = (struct rank_count){(uint64_t)(fmax(counter->kept, 0) + 0.5),
                                     (uint64_t)ceil(enabled), (uint64_t)ceil(enabled * running)};
    }
    return NULL;
}
