#include "record/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/scope.h"
#include "record/clock.h"
#include "record/notice.h"
#include "record/procfs.h"
#include "record/program.h"
#include "record/recorder.h"
#include "record/trace_control.h"

/* Batch systems signal a group's members one by one. */
#define WITNESS_PATIENCE (40 * MILLISECOND)
#define WITNESS_MEMORY SECOND
#define WATCHDOG_PERIOD_S 10
#define WATCHDOG_PATIENCE_S 120

struct supervisor {
    const struct job *job;
    pid_t recorder; /* 0 once it has ended */
    pid_t program;
};

/* If the recorder got the signal too, it was sent to the group, and the program has it. */
static bool recorder_witnessed(const struct supervisor *supervisor, int number)
{
    _Atomic uint64_t *stamp = &supervisor->job->board->witnessed_ns[number];
    const uint64_t start = clock_read(CLOCK_MONOTONIC);
    for (uint64_t waited = 0, pending_at = 0;; waited = clock_read(CLOCK_MONOTONIC) - start) {
        bool pending = procfs_signal_pending(supervisor->recorder, number);
        uint64_t seen = atomic_exchange(stamp, 0);
        if ((seen && seen + WITNESS_MEMORY > start) || (pending && waited > WITNESS_MEMORY))
            return true;
        if (pending)
            pending_at = waited;
        else if (waited > pending_at + WITNESS_PATIENCE)
            return false;
        clock_sleep(2 * MILLISECOND);
    }
}

static char program_state(const struct supervisor *supervisor)
{
    struct procfs_stat stat;
    return (char)(procfs_process_stat(supervisor->program, &stat) ? stat.state : 0);
}

static void pass_on(const struct supervisor *supervisor, const siginfo_t *info)
{
    int number = info->si_signo;
    bool to_group = supervisor->recorder ? recorder_witnessed(supervisor, number)
                                         : info->si_code == SI_KERNEL && number != SIGALRM;
    if (!to_group || program_left_group(supervisor->job)) {
        if (info->si_code == SI_QUEUE)
            sigqueue(supervisor->program, number, info->si_value);
        else
            kill(supervisor->program, number);
    }
    /* A shell waits for us, not for the program, to stop at Ctrl-Z. */
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) {
        clock_sleep(WITNESS_PATIENCE);
        if (program_state(supervisor) == 'T')
            raise(SIGSTOP);
    }
}

/* The recorder leaves the ended program unreaped, so it becomes our child in every case. */
static bool reap(struct supervisor *supervisor, int *program_status)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == supervisor->program) {
            *program_status = status;
            return true;
        }
        if (pid != supervisor->recorder)
            continue;
        supervisor->recorder = 0;
        struct trace_control *control = supervisor->job->preload.control;
        if (control)
            trace_control_stop(control);
        preload_recorder_ended(&supervisor->job->preload);
        if (WIFSIGNALED(status))
            notice_print("the recorder of rank %u died (%s); the program is unharmed, and its "
                         "profile ends at the last checkpoint%s",
                         supervisor->job->identity.rank, strsignal(WTERMSIG(status)),
                         supervisor->job->trace.is_wanted ? ", and its trace here" : "");
    }
    return false;
}

static bool program_has_ended(const struct supervisor *supervisor)
{
    AUTO(u32_vector) struct u32_vector tids = {0};
    AUTO_ERROR struct error *error = procfs_threads(supervisor->program, &tids);
    return !error && tids.count == 1 && program_state(supervisor) == 'Z';
}

static int supervise(struct supervisor *supervisor)
{
    sigset_t all;
    sigfillset(&all);
    int status, overdue_s = 0;
    while (!reap(supervisor, &status)) {
        siginfo_t info;
        int number = sigtimedwait(&all, &info, &(struct timespec){WATCHDOG_PERIOD_S, 0});
        if (number > 0 && number != SIGCHLD && info.si_pid != getpid())
            pass_on(supervisor, &info);
        /* A recorder that is stuck must not keep the job in the queue. */
        if (number < 0 && supervisor->recorder && program_has_ended(supervisor) &&
            (overdue_s += WATCHDOG_PERIOD_S) >= WATCHDOG_PATIENCE_S)
            kill(supervisor->recorder, SIGKILL);
    }
    return status;
}

static struct error *start_recorder(struct job *job, struct supervisor *supervisor)
{
    job->board =
        mmap(NULL, sizeof *job->board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int ready[2];
    if (job->board == MAP_FAILED || prctl(PR_SET_CHILD_SUBREAPER, 1) || pipe2(ready, O_CLOEXEC))
        return error_from_errno("cannot prepare the recorder");
    AUTO_CLOSE int read_end = ready[0];
    AUTO_CLOSE int write_end = ready[1];
    if ((supervisor->recorder = fork()) < 0)
        return error_from_errno("cannot start the recorder");
    if (!supervisor->recorder) {
        close(read_end);
        recorder_run(job, write_end);
        _exit(0);
    }
    /* The pipe ends once the program's process exists, or never will. */
    scope_close(&write_end);
    char nothing;
    if (read(read_end, &nothing, 1) || !(supervisor->program = job->board->program)) {
        waitpid(supervisor->recorder, NULL, 0);
        return error_new("the recorder could not start a process; see 'ulimit -u'");
    }
    return NULL;
}

int supervisor_run(struct job *job)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &job->signal_mask);
    job->ignores_sigchld = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    job->supervisor = getpid();
    job->leads_group = getpgrp() == job->supervisor;

    preload_prepare(&job->preload, job->command[0]);

    struct supervisor supervisor = {.job = job};
    AUTO_ERROR struct error *error = start_recorder(job, &supervisor);
    if (error) {
        if (!job->identity.rank)
            notice_print("%s; the program runs unprofiled", error->message);
        prctl(PR_SET_CHILD_SUBREAPER, 0);
        return W_EXITCODE(program_explain(job, program_exec(job)), 0);
    }
    program_disown_descriptors();
    return supervise(&supervisor);
}
