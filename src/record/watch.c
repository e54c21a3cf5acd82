#include "record/watch.h"

#include "base/scope.h"
#include "record/host.h"
#include "record/openmp_code.h"
#include "record/openmp_tags.h"
#include "record/regions/pauses.h"
#include "record/regions/samples.h"
#include "record/turns.h"

/* Looks further apart than this mean that we were stopped, and saw nothing in between. */
#define LONGEST_FAIR_GAP (500 * MILLISECOND)
#define BLOCKED_TRIES 3
#define USUAL_WAIT_FOR_CPU (50 * MILLISECOND)
#define NOTABLE_SLEEP (5 * MILLISECOND) /* more than a running thread's accounts can lag */

static struct error *text_update(char **text, const char *value)
{
    return value && (!*text || strcmp(*text, value) != 0) ? text_set(text, "%s", value) : NULL;
}

struct error *watch_describe(struct recording *recording, struct thread *thread,
                             const struct procfs_stat *stat)
{
    struct rank_thread *record = thread_record(recording, thread);
    TRY(text_update(&record->name, stat->name));
    TRY(text_update(&record->program, thread->process->program));
    __typeof__(thread->cpus) cpus;
    if (sched_getaffinity(thread->tid, sizeof cpus, cpus) ||
        !memcmp(cpus, thread->cpus, sizeof cpus))
        return NULL;
    memcpy(thread->cpus, cpus, sizeof cpus);
    return host_format_cpus(cpus, sizeof cpus, &record->cpus);
}

static bool read_accounts(struct thread *thread)
{
    struct procfs_schedstat schedstat = {0};
    struct procfs_stat stat;
    if (thread->schedstat_fd < 0 && procfs_stat(thread->stat_fd, &stat))
        schedstat.cpu_ns = stat.user_ns + stat.kernel_ns;
    else if (!procfs_schedstat(thread->schedstat_fd, &schedstat))
        return false;
    thread->account.cpu_ns = schedstat.cpu_ns;
    thread->account.runqueue_ns = schedstat.runqueue_ns;
    thread->slices = schedstat.slices;
    return true;
}

/* False if the thread has begun to exit. */
static bool read_details(struct thread *thread, struct procfs_stat *stat)
{
    if (!procfs_stat(thread->stat_fd, stat))
        return false;
    thread->account.ticked_user_ns = stat->user_ns;
    thread->account.ticked_kernel_ns = stat->kernel_ns;
    thread->process->rss_bytes = stat->rss_bytes;
    return !stat->exiting;
}

static uint64_t on_cpu_ns(const struct thread *thread)
{
    return thread->sampler.fd < 0 ? 0 : thread->on_cpu_before + sampler_on_cpu_ns(&thread->sampler);
}

/* The scheduler leaves a hypervisor's share out of every account, and perf does not. */
static void read_stolen(struct thread *thread)
{
    uint64_t before = on_cpu_ns(thread);
    if (read_accounts(thread))
        thread->account.stolen_ns = subtract_or_zero(before, thread->account.cpu_ns);
}

static void write_ledger(struct recording *recording, struct thread *thread, uint64_t now)
{
    struct rank_thread *record = thread_record(recording, thread);
    record->end_ns = MAX(now, thread->start_ns + thread->account.cpu_ns);
    record->timeslices = thread->earlier_slices + thread->slices;
    record->ledger =
        account_ledger(&thread->account, &recording->sampling, record->end_ns - thread->start_ns);
    pauses_sift_ledger(recording, thread, record->end_ns, &record->ledger);
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        record->ledger.ns[state] += thread->earlier.ns[state];
}

static struct error *find_blocked_path(struct recording *recording, struct thread *thread,
                                       uint64_t now, struct openmp_moment *moment)
{
    const uint64_t slices = thread->slices;
    const struct openmp_moment first = *moment;
    uint64_t sp, pc;
    thread->activity = procfs_syscall(thread->syscall_fd, &sp, &pc);
    if (thread->activity != PROCFS_BLOCKED)
        return NULL;
    /* If it wakes meanwhile its stack may move. The next try is quick, since the rules are cached.
     */
    for (int tries = 1;; tries++) {
        uint64_t before = thread->slices;
        for (bool again = true; again;) {
            stack_reader_blocked(&thread->stacks, sp, pc, &recording->walk);
            TRY(recording_mend_maps(recording, thread, &again));
        }
        const uint64_t later = epoch_elapsed(&recording->epoch);
        TRY(openmp_moment_of(recording, thread, later, moment));
        if (read_accounts(thread) && thread->slices == before) {
            now = later;
            break;
        }
        /* Dropping the look would slight short sleeps. */
        if (tries == BLOCKED_TRIES ||
            procfs_syscall(thread->syscall_fd, &sp, &pc) != PROCFS_BLOCKED) {
            walk_cut(&recording->walk, MIN(recording->walk.count, 1));
            thread->slices = slices;
            *moment = first;
            break;
        }
    }
    thread->openmp.blocked_path = moment->place.path;
    thread->regions.blocked_context = regions_context_at(recording, thread, *moment, now);
    TRY(openmp_graft(recording, thread->process, moment->place.path));
    thread->blocked_node = RANK_ROOT_NODE; /* within exec */
    return recording->walk.count
               ? regions_add_path(recording, &recording->walk, thread->regions.blocked_context,
                                  &thread->blocked_node)
               : NULL;
}

static struct error *look_at(struct recording *recording, struct thread *thread, bool working)
{
    turns_check();
    const uint64_t now = epoch_elapsed(&recording->epoch), gap = now - thread->looked_ns;
    const uint64_t slices = thread->slices, cpu_ns = thread->account.cpu_ns;
    const uint64_t blocked_ns = thread_record(recording, thread)->ledger.ns[RANK_BLOCKED];
    const uint64_t stamp = ring_stamp(&thread->sampler.ring);
    const bool untouched =
        thread->activity == PROCFS_BLOCKED && stamp && stamp == thread->ring_stamp;
    thread->ring_stamp = stamp;
    /* Where there is a sampler, its last record has the exact time of the end. */
    if (!untouched && !read_accounts(thread)) {
        thread->ended |= thread->sampler.fd < 0 || gap > LONGEST_FAIR_GAP;
        return NULL;
    }
    thread->looked_ns = now;
    bool slept_on = thread->activity == PROCFS_BLOCKED && slices && thread->slices == slices;

    struct procfs_stat stat = {0};
    if (thread->account.cpu_ns != cpu_ns || thread->sampler.fd < 0) {
        if (now - thread->detailed_ns >= MIN(TIMELINE_FIRST_STEP, (now - thread->start_ns) / 2)) {
            thread->detailed_ns = now;
            if (!read_details(thread, &stat))
                thread->ended |= thread->sampler.fd < 0;
            else if (now - thread->start_ns < SECOND) /* later, checkpoints do it */
                TRY(watch_describe(recording, thread, &stat));
        }
    }
    write_ledger(recording, thread, now);
    struct rank_thread *record = thread_record(recording, thread);
    TRY(timeline_add_mark(record, now));
    const uint64_t slept_ns = subtract_or_zero(record->ledger.ns[RANK_BLOCKED], blocked_ns);
    if (working && slept_ns > MAX(gap / 20, NOTABLE_SLEEP))
        recording->restless_ns = now;

    if (thread->sampler.fd < 0) {
        /* Nobody tells us what it starts. */
        thread->process->missed_children = true;
        thread->process->missed_maps |= !recording->sampling.period_ns;
        return NULL;
    }
    /* A worker sleeps on when its region ends. */
    struct openmp_moment moment;
    TRY(openmp_moment_of(recording, thread, now, &moment));
    if (stat.state == 'R' && !stat.exiting)
        thread->activity = PROCFS_RUNNABLE;
    else if (!slept_on || moment.place.path != thread->openmp.blocked_path ||
             regions_context_at(recording, thread, moment, now) != thread->regions.blocked_context)
        TRY(find_blocked_path(recording, thread, now, &moment));
    /* One sleep can have begun before a pause. */
    const uint64_t value_ns = pauses_recorded_ns(recording, now - gap, now);
    if (!value_ns || (!slept_on && pauses_hold(recording, now)))
        return thread->activity == PROCFS_BLOCKED
                   ? recording_pass_over(recording, thread, thread->blocked_node, RANK_BLOCKED, now,
                                         gap)
                   : NULL;
    if (gap > LONGEST_FAIR_GAP && !slept_on)
        return recording_add(recording, thread, RANK_ROOT_NODE, RANK_BLOCKED, now - gap / 2,
                             slept_ns);
    if (thread->activity != PROCFS_BLOCKED)
        return NULL;
    TRY(recording_add(recording, thread, thread->blocked_node, RANK_BLOCKED, now - value_ns / 2,
                      value_ns));
    return openmp_tag(recording, thread, moment, thread->blocked_node, RANK_BLOCKED, value_ns);
}

static struct error *note_memory(struct recording *recording, uint64_t now)
{
    uint64_t largest = 0;
    vector_for_each (process, &recording->processes)
        largest = MAX(largest, (*process)->rss_bytes);
    if (!largest)
        return NULL;
    recording->rank.info.max_rss_bytes = MAX(recording->rank.info.max_rss_bytes, largest);
    return timeline_add_memory(&recording->timeline, now, largest);
}

struct error *watch_threads(struct recording *recording)
{
    uint64_t busiest_ns = 0;
    vector_for_each (thread, &recording->threads)
        busiest_ns = MAX(busiest_ns, (*thread)->account.cpu_ns);
    vector_for_each (thread, &recording->threads)
        if (!(*thread)->ended)
            TRY(look_at(recording, *thread, (*thread)->account.cpu_ns >= busiest_ns / 10));
    return note_memory(recording, epoch_elapsed(&recording->epoch));
}

struct error *watch_settle(struct recording *recording)
{
    vector_for_each (item, &recording->threads) {
        struct thread *thread = *item;
        struct procfs_stat stat;
        if (!read_details(thread, &stat))
            continue;
        TRY(watch_describe(recording, thread, &stat));
        read_stolen(thread);
        write_ledger(recording, thread, epoch_elapsed(&recording->epoch));
    }
    return note_memory(recording, epoch_elapsed(&recording->epoch));
}

struct error *watch_switch(struct recording *recording)
{
    TRY(watch_settle(recording));
    vector_for_each (thread, &recording->threads) {
        struct rank_thread *record = thread_record(recording, *thread);
        TRY(timeline_force_mark(record, record->end_ns));
    }
    return NULL;
}

void watch_last(struct recording *recording, struct thread *thread)
{
    struct account *account = &thread->account;
    struct rank_thread *record = thread_record(recording, thread);
    uint64_t end_ns = thread->end_ns ? thread->end_ns : epoch_elapsed(&recording->epoch);
    /* If its last record has come and its id is alive, another thread has taken that over. */
    struct procfs_stat stat;
    if (procfs_stat(thread->stat_fd, &stat) && (stat.exiting || !thread->end_ns)) {
        read_details(thread, &stat);
        error_free(watch_describe(recording, thread, &stat));
        read_stolen(thread);
    } else {
        /* /proc has forgotten it. Since the last look it did what it was doing then. */
        error_free(text_update(&record->program, thread->process->program));
        account->cpu_ns =
            MAX(account->cpu_ns, subtract_or_zero(on_cpu_ns(thread), account->stolen_ns));
        uint64_t blocked_ns = (uint64_t)thread->regions.sieve.read[RANK_BLOCKED];
        /* That look could not yet count a wait for a CPU that was still going on. In a thread
         * that was never seen asleep, that is the likelier story. */
        if (thread->blocked_node == RANK_ROOT_NODE)
            blocked_ns = subtract_or_zero(blocked_ns, USUAL_WAIT_FOR_CPU);
        if (thread->activity == PROCFS_RUNNABLE)
            account->runqueue_ns =
                MAX(account->runqueue_ns,
                    subtract_or_zero(end_ns, thread->start_ns + account->cpu_ns + blocked_ns));
    }
    /* That can happen at any moment, so some readings may have been the other's. Not so perf's. */
    if (thread->end_ns && thread->tid == thread->process->pid && thread->sampler.fd >= 0 &&
        procfs_stat(thread->stat_fd, &stat) && !stat.exiting)
        account->cpu_ns = MIN(account->cpu_ns, on_cpu_ns(thread));
    write_ledger(recording, thread, end_ns);
}
