#include "record/thread.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/scope.h"
#include "record/counting.h"
#include "record/regions/regions.h"
#include "record/watch.h"

#define BUSY_SAMPLES 30
#define BUSY_FOR SECOND
#define LEAST_PATIENCE (50 * MILLISECOND)
#define MOST_THREADS_TO_MUTE 16 /* with more, a batch would be too long for its breaks */

/* That of `stat` comes first, to see whether the thread is there. */
static void open_files(struct thread *thread, int stat_fd)
{
    thread->stat_fd = stat_fd;
    thread->schedstat_fd = procfs_open(thread->process->pid, thread->tid, "schedstat");
    thread->syscall_fd = procfs_open(thread->process->pid, thread->tid, "syscall");
}

static void close_files(struct thread *thread)
{
    scope_close(&thread->schedstat_fd);
    scope_close(&thread->stat_fd);
    scope_close(&thread->syscall_fd);
}

static void thread_free(struct thread *thread)
{
    gauges_deinit(&thread->gauges);
    counter_sieves_deinit(&thread->regions.sieve.counters);
    rank_counts_deinit(&thread->earlier_counts);
    weight_index_deinit(&thread->hits);
    sampler_deinit(&thread->sampler);
    close_files(thread);
    stack_reader_deinit(&thread->stacks);
    weight_index_deinit(&thread->weights);
    free(thread);
}

static struct error *continue_record(struct thread *thread, const struct rank_thread *record)
{
    struct weight_index_entry *entry;
    thread->earlier = record->ledger;
    thread->earlier_slices = record->timeslices;
    vector_for_each (weight, &record->weights)
        TRY(weight_index_insert(&thread->weights, (struct weight_key){weight->node, weight->metric},
                                &entry));
    vector_for_each (hit, &record->hits)
        TRY(weight_index_insert(&thread->hits, (struct weight_key){hit->node, hit->counter},
                                &entry));
    vector_for_each (count, &record->counts)
        TRY(rank_counts_push(&thread->earlier_counts, *count));
    return NULL;
}

static struct error *claim_record(struct recording *recording, struct thread *thread)
{
    struct rank_threads *records = &recording->rank.threads;
    struct process *process = thread->process;
    if (records->count >= THREAD_THRIFTY_RECORDS && process->free_lanes.count) {
        thread->index = process->free_lanes.items[--process->free_lanes.count];
        return continue_record(thread, thread_record(recording, thread));
    }
    thread->index = records->count;
    return rank_threads_push(records, (struct rank_thread){
                                          .pid = (uint64_t)process->pid,
                                          .tid = (uint64_t)thread->tid,
                                          .parent_pid = (uint64_t)process->parent,
                                          .start_ns = thread->start_ns,
                                          .end_ns = thread->start_ns,
                                      });
}

/* The kernel rounds a start down to 10 ms. The thread is also as old as its accounts. */
static uint64_t estimate_start(const struct recording *recording, const struct procfs_stat *stat,
                               const struct procfs_schedstat *schedstat)
{
    uint64_t by_accounts = subtract_or_zero(epoch_elapsed(&recording->epoch),
                                            schedstat->cpu_ns + schedstat->runqueue_ns);
    return MIN(by_accounts, subtract_or_zero(stat->started_boot_ns + 10 * MILLISECOND,
                                             recording->epoch.boot_ns));
}

struct error *thread_begin(struct recording *recording, struct process *process, pid_t tid,
                           uint64_t start_ns)
{
    if (recording->rank.threads.count >= THREAD_MAX_RECORDS && !process->free_lanes.count) {
        notice_warn(recording->notices, TOPIC_PROCESS_LIMIT,
                    "the program started more than %d processes; later ones are not profiled",
                    THREAD_MAX_RECORDS);
        return NULL;
    }
    AUTO_CLOSE int stat_fd = procfs_open(process->pid, tid, "stat");
    if (stat_fd < 0 && errno == EMFILE)
        notice_warn(recording->notices, TOPIC_THREADS,
                    "some threads are not profiled: too many open files; raise 'ulimit -Hn'");
    struct procfs_stat stat;
    if (!procfs_stat(stat_fd, &stat) || stat.exiting)
        return NULL;

    TRY(thread_vector_reserve(&recording->threads, recording->threads.count + 1));
    struct thread *thread = malloc(sizeof *thread);
    if (!thread)
        return error_no_memory();
    *thread = (struct thread){.process = process, .tid = tid, .sampler = SAMPLER_CLOSED};
    open_files(thread, take_fd(&stat_fd));
    stack_reader_init(&thread->stacks, tid, &process->space, &recording->memory,
                      &recording->shortcuts);
    struct procfs_schedstat schedstat = {0};
    procfs_schedstat(thread->schedstat_fd, &schedstat);
    thread->start_ns = thread->looked_ns =
        start_ns == THREAD_START_UNKNOWN ? estimate_start(recording, &stat, &schedstat) : start_ns;
    thread->account.cpu_ns = schedstat.cpu_ns;
    if (stat.state == 'R') /* it may be gone before the first look */
        thread->activity = PROCFS_RUNNABLE;

    struct error *error = claim_record(recording, thread);
    if (error) {
        thread_free(thread);
        return error;
    }
    recording->threads.items[recording->threads.count++] = thread;
    recording->newest_thread_ns = MAX(recording->newest_thread_ns, thread->start_ns);
    process->threads++;
    return watch_describe(recording, thread, &stat);
}

static struct error *listen_to(struct recording *recording, struct thread *thread, int fd)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = thread};
    if (fd >= 0 && epoll_ctl(recording->epoll_fd, EPOLL_CTL_ADD, fd, &event))
        return error_from_errno("epoll_ctl");
    return NULL;
}

static const char *remedy(int errnum)
{
    if (errnum == EPERM || errnum == ENOMEM)
        return "; raise 'ulimit -l' or kernel.perf_event_mlock_kb";
    if (errnum == EACCES)
        return "; set-user-ID and unreadable programs cannot be sampled";
    return errnum == EMFILE ? "; raise 'ulimit -Hn'" : "";
}

static struct ring_plan plan_for(const struct recording *recording, const struct thread *thread)
{
    const struct account *account = &thread->account;
    struct ring_plan plan =
        budget_plan(&recording->budget, thread->stacks.copy_size, thread->stacks.eager);
    /* Counters can take many samples in a thread's first moments. */
    if (thread->index && !recording->sampling.counters &&
        account->user_samples + account->kernel_samples < BUSY_SAMPLES)
        ring_plan_for_idle(&plan, &recording->budget);
    return plan;
}

static struct error *open_sampler(struct recording *recording, struct thread *thread, bool at_exec)
{
    struct process *process = thread->process;
    sampler_deinit(&thread->sampler);
    thread->is_muted = false;
    /* Nobody hears what it starts, maps or executes until it has a ring. */
    process->missed_threads = process->suspect_maps = thread->missed_news = !at_exec;
    TRY(sampler_init(&thread->sampler, &recording->sampling, thread->tid, thread->planned,
                     at_exec));
    TRY(listen_to(recording, thread, thread->sampler.fd));
    return listen_to(recording, thread, thread->sampler.doorbell_fd);
}

void thread_attach(struct recording *recording, struct thread *thread, bool at_exec)
{
    struct account *account = &thread->account;
    if (!recording->sampling.period_ns || account->refused)
        return;
    const struct ring_plan plan = plan_for(recording, thread), before = thread->planned;
    const bool same_ring =
        thread->sampler.fd >= 0 && plan.pages == before.pages && plan.doorbell == before.doorbell;
    if (same_ring && plan.copy_size == before.copy_size && plan.eager == before.eager)
        return;

    if (thread->sampler.fd >= 0) {
        thread->on_cpu_before += sampler_on_cpu_ns(&thread->sampler);
        account->unwatched_ns += recording->sampling.period_ns / 2; /* the period under way */
    } else if (!before.pages) {
        thread->on_cpu_before = account->unwatched_ns = account->cpu_ns;
    }
    thread->planned = plan;
    AUTO_ERROR struct error *error =
        same_ring ? sampler_retime(&thread->sampler, &recording->sampling, thread->tid, plan)
                  : open_sampler(recording, thread, at_exec);
    counting_attach(recording, thread, at_exec);
    if (!error)
        return;
    account->lossy = true;
    /* The user's other jobs hold the memory. Try again once our other rings have shrunk. */
    if ((error->errnum == EPERM || error->errnum == ENOMEM) && budget_halve(&recording->budget))
        return;
    account->refused = true;
    if (error->errnum != ESRCH)
        notice_warn(recording->notices, TOPIC_THREADS, "some threads are not sampled: %s%s",
                    error->message, remedy(error->errnum));
}

uint64_t thread_mute(struct recording *recording, struct thread *thread, uint64_t now)
{
    const int fd = thread->sampler.fd;
    const uint64_t patience_ns = sampler_patience_ns(&thread->sampler, &recording->sampling);
    const bool mute = patience_ns >= LEAST_PATIENCE && now < thread->sampled_ns + BUSY_FOR &&
                      recording->threads.count <= MOST_THREADS_TO_MUTE;
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = thread};
    if (mute != thread->is_muted &&
        (fd < 0 ||
         !epoll_ctl(recording->epoll_fd, mute ? EPOLL_CTL_DEL : EPOLL_CTL_ADD, fd, &event)))
        thread->is_muted = mute;
    return thread->is_muted ? patience_ns : UINT64_MAX;
}

void thread_take_over(struct thread *thread)
{
    pid_t pid = thread->tid = thread->process->pid;
    close_files(thread);
    open_files(thread, procfs_open(pid, pid, "stat"));
}

bool thread_survives(struct recording *recording, struct thread *thread)
{
    struct procfs_stat stat;
    if (thread->sampler.fd < 0 || thread->process->threads > 1 ||
        !procfs_stat(thread->stat_fd, &stat) || stat.exiting)
        return false;
    sampler_deinit(&thread->sampler);
    counting_detach(recording, thread);
    thread->ended = false;
    thread->end_ns = 0;
    thread->account.lossy = thread->account.refused = true;
    notice_warn(recording->notices, TOPIC_THREADS, "%s is not sampled%s", stat.name,
                remedy(EACCES));
    return true;
}

void thread_end(struct recording *recording, struct thread *thread)
{
    struct rank_threads *records = &recording->rank.threads;
    struct process *process = thread->process;
    watch_last(recording, thread);
    error_free(counting_read(recording, thread, true));
    error_free(regions_end_thread(recording, thread));
    recording->lost_samples += account_lost_samples(&thread->account, &recording->sampling);
    process->threads--;
    process->leader_ended |= thread->tid == process->pid;

    if (thread->tid != process->pid) {
        error_free(u32_vector_push(&process->free_lanes, (uint32_t)thread->index));
    } else if (thread->index >= THREAD_THRIFTY_RECORDS && thread->index == records->count - 1 &&
               !thread->account.user_samples) {
        rank_thread_deinit(&records->items[--records->count]);
    }
    thread_free(thread);
}
