#include "record/session.h"

#include <errno.h>

#include "base/scope.h"
#include "format/folder.h"
#include "record/counting.h"
#include "record/drain.h"
#include "record/follow.h"
#include "record/heap/totals.h"
#include "record/host.h"
#include "record/io/totals.h"
#include "record/mpi_position.h"
#include "record/mpi_sites.h"
#include "record/mpi_totals.h"
#include "record/openmp_tags.h"
#include "record/openmp_totals.h"
#include "record/regions/pauses.h"
#include "record/regions/regions.h"
#include "record/renumber.h"
#include "record/thread.h"
#include "record/tracing.h"
#include "record/turns.h"
#include "record/watch.h"

/* Waking up with cold caches is most of what we cost, so looks are rare while nobody sleeps. */
#define CALM_LOOK_GAP (200 * MILLISECOND)
#define RESTLESS_LOOK_GAP (40 * MILLISECOND)
#define RESTLESS_FOR (500 * MILLISECOND)
#define FIRST_LOOK_GAP (4 * MILLISECOND)
/* Threads and libraries come thick and fast at first, and are not to be kept waiting. */
#define START_UP SECOND

static struct error *describe_job(const struct job *job, struct rank_info *info)
{
    info->rank = job->identity.rank;
    info->ranks = job->identity.ranks;
    TRY(text_set(&info->launcher, "%s", job->identity.launcher));
    TRY(text_set(&info->label, "%s", job->label));
    for (char **word = job->command; *word; word++)
        TRY(text_list_add(&info->command, "%s", *word));
    return host_describe(info);
}

static struct error *choose_sampling(struct session *session, pid_t program)
{
    struct recording *recording = session->recording;
    const struct job *job = session->job;
    unsigned most = sampling_max_rate(), rate = MIN(job->rate, most);
    AUTO_ERROR struct error *error = sampling_probe(&recording->sampling, rate);
    TRY(counting_begin(recording, job->events, error, program));
    if (error) {
        notice_warn(&session->notices, TOPIC_SAMPLING,
                    "no samples can be taken, so the profile has times but no functions%s: %s",
                    job->events->events.count ? ", lines or events" : " or lines", error->message);
        return NULL;
    }
    if (rate < job->rate)
        notice_warn(&session->notices, TOPIC_RATE, "sampling at %u Hz, not %u: %s", rate, job->rate,
                    rate == SAMPLING_MAX_RATE ? "more would distort the program"
                                              : "kernel.perf_event_max_sample_rate allows no more");
    recording->rank.info.period_ns = recording->sampling.period_ns;
    double all_rates = rate + sampling_counter_rate(&recording->sampling);
    recording->budget =
        budget_estimate(job->identity.local_ranks, (uint64_t)((double)SECOND / all_rates));
    if (recording->sampling.hardware)
        recording->budget.pages /= 2;
    return NULL;
}

static void warn_of_copy(struct session *session, const struct error *error)
{
    if (!(session->notices.raised >> TOPIC_WRITE & 1)) /* else the cause is known */
        notice_warn(&session->notices, TOPIC_COPY, "%s; keep that file until you have your report",
                    error->message);
}

static void await_copies(struct session *session)
{
    AUTO_ERROR struct error *error = archive_finish(&session->archive);
    session->notices.notes = NULL;
    if (error)
        warn_of_copy(session, error);
}

static void recording_drop(struct session *session)
{
    await_copies(session);
    if (session->recording) {
        follow_end_all(session->recording);
        recording_destroy(TAKE(session->recording));
    }
}

static void save(struct session *session, bool last)
{
    struct recording *recording = session->recording;
    struct rank_info *info = &recording->rank.info;
    info->lost_samples = recording->lost_samples;
    vector_for_each (thread, &recording->threads)
        info->lost_samples += account_lost_samples(&(*thread)->account, &recording->sampling);
    info->cpus_busy_ns =
        session->busy_before_ns ? subtract_or_zero(host_busy_ns(), session->busy_before_ns) : 0;
    struct rusage own;
    getrusage(RUSAGE_SELF, &own);
    info->recorder_rss_bytes = (uint64_t)own.ru_maxrss * KIB;
    info->recorder_cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);

    AUTO_ERROR struct error *error =
        (last ? rank_writer_finish : rank_writer_save)(&session->store.writer, &recording->rank);
    if (error)
        notice_warn(&session->notices, TOPIC_WRITE,
                    "%s; the program goes on, but its profile may be incomplete; make room in %s, "
                    "or use -o",
                    error->message, session->job->output);
}

static struct error *try_open(struct session *session, pid_t program)
{
    const struct job *job = session->job;
    TRY(store_init(&session->store, job->output, &job->identity));
    session->notices.folder = session->store.folder;
    session->archive =
        (struct archive){.output = job->output, .launch_folder = session->store.folder};

    TRY(recording_create(&session->notices, &session->recording));
    session->notices.notes = &session->recording->rank.info.notes;
    TRY(describe_job(job, &session->recording->rank.info));
    host_raise_limit(RLIMIT_MEMLOCK);
    host_raise_limit(RLIMIT_NOFILE);
    TRY(choose_sampling(session, program));
    TRY(mpi_totals_begin(session->recording, &job->preload));
    TRY(openmp_totals_begin(session->recording, &job->preload));
    TRY(io_totals_begin(session->recording, &job->preload));
    TRY(heap_totals_begin(session->recording, &job->preload));
    TRY(follow_program(session->recording, program));
    save(session, false);
    session->busy_before_ns = host_busy_ns();
    tracing_begin(session->recording, job, session->store.folder);
    TRY(regions_begin_recording(session->recording, job));
    recording_restart_clock(session->recording);
    return NULL;
}

void session_open(struct session *session, const struct job *job, pid_t program)
{
    *session = (struct session){
        .job = job,
        .notices = {.identity = &job->identity},
        .random = (uint64_t)program,
    };
    AUTO_ERROR struct error *error = try_open(session, program);
    if (!error)
        return;
    recording_drop(session);
    notice_warn(&session->notices, TOPIC_FOLDER, "%s; the program runs unprofiled%s",
                error->message, session->store.path ? "" : "; choose another folder with -o");
}

void session_begin(struct session *session)
{
    const char *program = session->job->command[0];
    if (identity_is_launcher(program))
        notice_warn(&session->notices, TOPIC_ORDER,
                    "prof-run belongs after the launcher, as in '%s -n 4 prof-run ./app'; this way "
                    "round, the ranks on this host are recorded as one and the others not at all",
                    program);
    struct recording *recording = session->recording;
    const struct error *failure = session->job->preload.failure;
    if (failure && failure->errnum == ENOENT)
        notice_warn(&session->notices, TOPIC_PROBE, "%s: %s",
                    session->job->preload.mpi.is_wanted      ? "MPI calls are not counted"
                    : session->job->preload.openmp.is_wanted ? "OpenMP is not observed"
                                                             : "no probe is loaded",
                    failure->message);
    if (recording)
        counting_warn(recording, TOPIC_EVENTS);
    if (recording && recording->threads.items[0]->schedstat_fd < 0)
        notice_warn(
            &session->notices, TOPIC_ACCOUNTS,
            "this kernel has no /proc/PID/schedstat, so waiting for a CPU counts as blocked");
}

static void archive_new_modules(struct session *session)
{
    struct recording *recording = session->recording;
    if (session->modules_archived == recording->rank.modules.count)
        return;
    vector_for_each (item, &recording->modules) {
        const struct module *module = *item;
        if (!module->stored || module->index < session->modules_archived ||
            !module_needs_saving(module))
            continue;
        AUTO_ERROR struct error *error =
            archive_add(&session->archive, module->fd, module->id, module->path);
        if (error)
            warn_of_copy(session, error);
    }
    session->modules_archived = recording->rank.modules.count;
}

static void warn_of_limits(struct session *session)
{
    if (session->recording->memory.refused)
        notice_warn(&session->notices, TOPIC_MEMORY_ACCESS,
                    "the program's memory may not be read, so deep stacks are cut and blocked time "
                    "has no call path; 'prof-run --check' says more");
    if (session->recording->tree.overflowed)
        notice_warn(
            &session->notices, TOPIC_TREE_LIMIT,
            "the call tree is full (%d nodes); new call paths keep their innermost function "
            "only",
            CALL_TREE_MAX_NODES);
}

/* Young threads get more looks, since they may not live long. Chance keeps us out of step with the
 * program. */
static uint64_t look_gap(struct session *session, uint64_t now)
{
    uint64_t age = now;
    vector_for_each (thread, &session->recording->threads)
        if ((*thread)->activity != PROCFS_BLOCKED)
            age = MIN(age, subtract_or_zero(now, (*thread)->start_ns));
    uint64_t slept = session->recording->restless_ns;
    uint64_t usual = slept && now < slept + RESTLESS_FOR ? RESTLESS_LOOK_GAP : CALM_LOOK_GAP;
    uint64_t mean = MIN(MAX(age, FIRST_LOOK_GAP), usual);
    return mean / 2 + random_below(&session->random, mean);
}

/* The rings have been drained up to `now`. */
static void plan_next_step(struct session *session, uint64_t now, uint64_t longest_ns)
{
    uint64_t wait_ns = MIN(subtract_or_zero(session->next_look_ns, now), longest_ns);
    if (now >= START_UP) {
        vector_for_each (thread, &session->recording->threads) {
            const uint64_t patience_ns = thread_mute(session->recording, *thread, now);
            wait_ns = MIN(wait_ns, patience_ns);
        }
    }
    session->next_step_ns = now + wait_ns;
}

static struct error *try_step(struct session *session)
{
    struct recording *recording = session->recording;
    const uint64_t now = epoch_elapsed(&recording->epoch), newest = recording->newest_thread_ns;
    const uint64_t timer_ns = pauses_run_timer(recording, now);
    tracing_look(recording);
    TRY(drain_rings(recording));
    if (pauses_want_reading(recording, now)) {
        TRY(watch_switch(recording));
        TRY(counting_settle(recording));
        /* Even a brief recording is to show what the threads that sleep are for. */
        session->next_look_ns = MIN(session->next_look_ns, now + FIRST_LOOK_GAP);
    }
    TRY(regions_catch_up(recording));
    TRY(mpi_sites_catch_up(recording));
    TRY(openmp_catch_up(recording));
    TRY(io_totals_catch_up(recording));
    tracing_step(recording, session->checkpoints.hurried);
    if (now >= session->next_look_ns) {
        TRY(watch_threads(recording));
        mpi_review_polls(recording);
        session->next_look_ns = now + look_gap(session, now);
    }
    TRY(follow_catch_up(recording));
    if (recording->newest_thread_ns != newest) {
        uint64_t soon = now + look_gap(session, now);
        session->next_look_ns = MIN(session->next_look_ns, soon);
    }
    plan_next_step(session, now, timer_ns);
    warn_of_limits(session);

    session->checkpoints.urgent |= heap_totals_watch(recording, now);
    const uint64_t mpi_wait_ns = mpi_longest_wait(recording);
    const uint64_t io_wait_ns = io_longest_wait(recording);
    if (checkpoints_take(&session->checkpoints, now, MAX(mpi_wait_ns, io_wait_ns))) {
        turns_enforce();
        TRY(watch_settle(recording));
        TRY(counting_settle(recording));
        TRY(mpi_totals_settle(recording));
        TRY(openmp_totals_settle(recording));
        TRY(io_totals_settle(recording));
        TRY(heap_totals_settle(recording));
        recording->rank.info.wall_ns = epoch_elapsed(&recording->epoch);
        TRY(regions_settle(recording));
        save(session, false);
    }
    archive_new_modules(session);
    return NULL;
}

uint64_t session_step(struct session *session)
{
    if (!session->recording)
        return SECOND;
    const struct epoch *epoch = &session->recording->epoch;
    if (epoch_elapsed(epoch) >= START_UP && !session->checkpoints.hurried)
        turns_begin(session->recording->epoll_fd);
    AUTO_ERROR struct error *error = try_step(session);
    const bool has_news = turns_end();
    if (!error)
        return has_news ? 0 : subtract_or_zero(session->next_step_ns, epoch_elapsed(epoch));
    recording_drop(session);
    notice_warn(&session->notices, TOPIC_STOPPED,
                "recording stopped (%s); the program goes on, and its profile ends at the last "
                "checkpoint",
                error->message);
    return SECOND;
}

void session_save_soon(struct session *session)
{
    session->checkpoints.hurried = true;
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

static void finish(struct session *session, const siginfo_t *ending, const struct rusage *usage)
{
    struct recording *recording = session->recording;
    struct rank_info *info = &recording->rank.info;
    tracing_look(recording);
    error_free(drain_rings(recording));
    error_free(mpi_sites_catch_up(recording));
    error_free(openmp_catch_up(recording));
    error_free(io_totals_catch_up(recording));
    follow_end_all(recording);
    tracing_finish(recording);
    error_free(mpi_totals_settle(recording));
    error_free(openmp_totals_settle(recording));
    error_free(io_totals_settle(recording));
    error_free(counting_settle(recording));
    counting_warn(recording, TOPIC_IDLE_EVENTS);
    vector_for_each (thread, &recording->rank.threads)
        info->wall_ns = MAX(info->wall_ns, thread->end_ns);
    error_free(regions_settle(recording));
    pauses_warn(recording);
    info->ending = ending->si_code == CLD_EXITED ? RANK_EXITED : RANK_SIGNALLED;
    info->status = (uint64_t)ending->si_status;
    error_free(heap_totals_settle(recording));
    info->cpu_ns = timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime);
    info->max_rss_bytes = MAX(info->max_rss_bytes, (uint64_t)usage->ru_maxrss * KIB);
    archive_new_modules(session);
    const struct rank_mpi *mpi = &recording->rank.mpi;
    error_free(rank_meetings_fit(&recording->rank.meetings, mpi->world_rank, mpi->world_size));
    error_free(rank_renumber(&recording->rank));
    save(session, true);
}

void session_close(struct session *session, const siginfo_t *ending, const struct rusage *usage)
{
    const struct job *job = session->job;
    if (session->recording)
        finish(session, ending, usage);
    await_copies(session);
    if (session->store.writer.sequence && store_was_removed(&session->store)) {
        notice_warn(&session->notices, TOPIC_FOLDER,
                    "%s was removed during the run; choose another folder with -o",
                    session->store.folder);
    } else if (session->store.writer.sequence && !job->identity.rank) {
        bool usual = !strcmp(job->output, FOLDER_DEFAULT);
        notice_print("profile in %s; to read it: prof-report%s%s", session->store.folder,
                     usual ? "" : " ", usual ? "" : job->output);
    }
    store_deinit(&session->store);
}

void session_discard(struct session *session)
{
    if (session->recording)
        tracing_drop(session->recording, true);
    recording_drop(session);
    store_discard(&session->store, session->job->output);
    store_deinit(&session->store);
}
