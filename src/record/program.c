#include "record/program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>

#include "base/scope.h"
#include "record/notice.h"

static int status_for(int errnum)
{
    return errnum == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

/* execvp also says EACCES when only some folder in PATH is closed to us. */
static bool exists_in_path(const char *name)
{
    for (const char *at = getenv("PATH"); at && *at; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s", length, at, name);
        if (!access(path, F_OK))
            return true;
        at += length;
    }
    return false;
}

int program_exec(const struct job *job)
{
    const char *name = job->command[0];
    if (job->ignores_sigchld)
        signal(SIGCHLD, SIG_IGN);
    sigprocmask(SIG_SETMASK, &job->signal_mask, NULL);
    execvp(name, job->command);
    int errnum = errno;
    if (strchr(name, '/') || exists_in_path(name))
        return errnum;
    if (!job->identity.launched)
        return ENOENT;
    /* "mpirun app" finds ./app, so "mpirun prof-run app" must. */
    execv(name, job->command);
    return errno;
}

int program_explain(const struct job *job, int errnum)
{
    const char *name = job->command[0];
    bool exists = !access(name, F_OK), searched = !strchr(name, '/');
    if (errnum != ENOENT)
        notice_fatal(&job->identity, "cannot execute %s: %s%s", name, strerror(errnum),
                     errnum == EACCES ? "; it must be a program, with chmod +x" : "");
    else if (exists && searched && !job->identity.launched)
        notice_fatal(&job->identity, "%s is not in PATH; did you mean ./%s?", name, name);
    else if (exists)
        notice_fatal(&job->identity,
                     "cannot execute %s: its interpreter was not found; check its first line, "
                     "which must not end in CRLF",
                     name);
    else
        notice_fatal(&job->identity, "%s: no such program%s", name,
                     searched ? " in PATH" : "; check the path");
    return status_for(errnum);
}

_Noreturn static void program_await_release(const struct job *job, int channel, int ready_fd)
{
    job->board->program = getpid();
    close(ready_fd);
    char go;
    bool released = read(channel, &go, 1) == 1;
    if (released)
        preload_apply(&job->preload);
    int errnum = program_exec(job);
    if (!released || send(channel, &errnum, sizeof errnum, MSG_NOSIGNAL) < 0)
        program_explain(job, errnum);
    _exit(status_for(errnum));
}

struct error *program_fork(struct program *program, const struct job *job, int ready_fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return error_from_errno("socketpair");
    AUTO_CLOSE int theirs = ends[1];
    /* If we were started with stdin closed, it has that number. */
    AUTO_CLOSE int ours = fcntl(ends[0], F_DUPFD_CLOEXEC, 3);
    close(ends[0]);
    pid_t pid = ours < 0 ? -1 : fork();
    if (pid < 0)
        return error_from_errno("fork");
    if (!pid) {
        close(ours);
        program_await_release(job, theirs, ready_fd);
    }
    /* A signal to the group from before the fork missed the program. One from after it is pending
     * there too, and the two become one. */
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number < SIGRTMIN; number++)
        if (number != SIGCHLD && sigismember(&pending, number) == 1)
            kill(pid, number);
    *program = (struct program){pid, take_fd(&ours)};
    return NULL;
}

int program_release(struct program *program)
{
    AUTO_CLOSE int channel = take_fd(&program->channel);
    int errnum;
    if (send(channel, "", 1, MSG_NOSIGNAL) < 0 ||
        recv(channel, &errnum, sizeof errnum, MSG_WAITALL) != sizeof errnum)
        return 0;
    return errnum;
}

bool program_left_group(const struct job *job)
{
    return job->leads_group && getpgid(job->board->program) != job->supervisor;
}

void program_disown_descriptors(void)
{
    const char *setting = getenv("PMI_FD");
    long pmi = setting ? strtol(setting, NULL, 10) : -1;
    /* No file of ours may get the number of stderr. */
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fd != STDERR_FILENO || fcntl(fd, F_GETFD) < 0)
            dup2(null, fd);

    AUTO_CLOSEDIR DIR *dir = opendir("/proc/self/fd");
    for (struct dirent *entry; dir && (entry = readdir(dir));) {
        long fd = strtol(entry->d_name, NULL, 10);
        /* Ours close at exec, and so an inherited one cannot. */
        if (fd > STDERR_FILENO && fd != pmi && !(fcntl((int)fd, F_GETFD) & FD_CLOEXEC))
            close((int)fd);
    }
}
