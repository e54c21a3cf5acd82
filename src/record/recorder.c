#include "record/recorder.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/scope.h"
#include "record/paths/paths.h"
#include "record/program.h"
#include "record/session.h"
#include "record/turns.h"

#define STEP_AFTER_ANSWER (5 * MILLISECOND)

/* Reaps the orphans that come to us, but not the program. */
static bool program_ended(pid_t program, siginfo_t *ending, struct rusage *usage)
{
    for (;;) {
        ending->si_pid = 0;
        /* The C library's waitid hides the usage. */
        if (syscall(SYS_waitid, P_ALL, 0, ending, WEXITED | WNOHANG | WNOWAIT, usage) ||
            !ending->si_pid)
            return false;
        if (ending->si_pid == program)
            return true;
        waitpid(ending->si_pid, NULL, 0);
    }
}

/* We take no action on a signal, but vouch for it to the supervisor. */
static void witness_signals(struct session *session, pid_t program, int signal_fd)
{
    for (struct signalfd_siginfo info; read(signal_fd, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        session->job->board->witnessed_ns[info.ssi_signo] = clock_read(CLOCK_MONOTONIC);
        session_save_soon(session);
    }
    /* Only SIGKILL ends the supervisor early, and it was meant for the program. */
    if (getppid() != session->job->supervisor)
        kill(program_left_group(session->job) ? -program : program, SIGKILL);
}

/* Returns whether there are signals to read. A ring that wakes us makes a step due at once. */
static bool await_work(struct recording *recording, int signal_fd, uint64_t *due_ns)
{
    const uint64_t timeout_ns = subtract_or_zero(*due_ns, clock_read(CLOCK_MONOTONIC));
    int timeout_ms = (int)((timeout_ns + MILLISECOND - 1) / MILLISECOND);
    if (!recording) {
        poll(&(struct pollfd){signal_fd, POLLIN, 0}, 1, timeout_ms);
        return true;
    }
    struct epoll_event events[64];
    bool signalled = signal_fd < 0;
    for (int i = epoll_wait(recording->epoll_fd, events, COUNT_OF(events), timeout_ms); i-- > 0;) {
        struct thread *thread = events[i].data.ptr;
        if (!thread) {
            signalled = true;
            continue;
        }
        *due_ns = 0;
        if (events[i].events & EPOLLHUP) /* its last record may not have fitted */
            thread->ended = true;
    }
    return signalled;
}

/* A probe that asks about an address is waiting, so it is spared a whole step where possible. */
static void work(struct session *session, uint64_t *due_ns)
{
    struct recording *recording = session->recording;
    struct paths *paths = recording ? recording->paths : NULL;
    const bool is_asked = paths && paths_listen(paths);
    const uint64_t now = clock_read(CLOCK_MONOTONIC);
    if (!is_asked || now >= *due_ns || session->checkpoints.hurried ||
        !paths_are_answerable(recording)) {
        if (paths)
            paths_catch_up(recording);
        turns_forgo(is_asked);
        const uint64_t timeout_ns = session_step(session);
        *due_ns = clock_read(CLOCK_MONOTONIC) + timeout_ns;
    } else { /* its signal may have swallowed one that asked for a step */
        *due_ns = MIN(*due_ns, now + STEP_AFTER_ANSWER);
    }
    if (!session->recording)
        paths_end(paths);
    else if (is_asked)
        paths_answer(recording);
}

static void record_to_end(struct session *session, pid_t program)
{
    sigset_t all;
    sigfillset(&all);
    turns_init(&session->job->board->witnessed_ns[TURNS_SIGNAL]);
    AUTO_CLOSE int signal_fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
    if (session->recording && epoll_ctl(session->recording->epoll_fd, EPOLL_CTL_ADD, signal_fd,
                                        &(struct epoll_event){.events = EPOLLIN}))
        scope_close(&signal_fd);

    siginfo_t ending;
    struct rusage usage;
    uint64_t due_ns = 0;
    for (bool signalled = true, leads_group = false;;) {
        if (signalled) {
            witness_signals(session, program, signal_fd);
            if (program_ended(program, &ending, &usage))
                break;
        }
        /* Somebody must outlive a SIGKILL to the group, to pass it on. */
        if (!leads_group && program_left_group(session->job))
            leads_group = !setpgid(0, 0);
        work(session, &due_ns);
        signalled = await_work(session->recording, signal_fd, &due_ns);
    }
    preload_recorder_ended(&session->job->preload); /* for what outlives the program */
    if (session->recording)
        paths_catch_up(session->recording);
    session_close(session, &ending, &usage);

    /* It may have stopped along with the program, and not have been woken with it. */
    struct procfs_stat supervisor;
    if (procfs_process_stat(getppid(), &supervisor) && supervisor.state == 'T')
        kill(session->job->supervisor, SIGCONT);
}

void recorder_run(const struct job *job, int ready_fd)
{
    struct program program;
    AUTO_ERROR struct error *error = program_fork(&program, job, ready_fd);
    close(ready_fd);
    if (error)
        return;

    /* "pkill prof-run" must not look like a signal to the group. */
    prctl(PR_SET_NAME, "prof-recorder");
    strncpy(program_invocation_name, "recorder", strlen(program_invocation_name));
    /* Yama lets only ancestors read a process's memory, so orphans must stay ours. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    /* Each checkpoint would otherwise give its buffers back, and fault them in again. */
    mallopt(M_TRIM_THRESHOLD, 8 * MIB);
    mallopt(M_MMAP_THRESHOLD, 1 * MIB);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    program_disown_descriptors();

    struct session session;
    session_open(&session, job, program.pid);
    struct paths *paths = paths_begin(session.recording, &job->preload);
    int errnum = program_release(&program);
    if (errnum) {
        paths_end(paths);
        session_discard(&session);
        program_explain(job, errnum);
        return;
    }
    session_begin(&session);
    record_to_end(&session, program.pid);
}
