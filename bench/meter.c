/*
 * meter FILE COMMAND...: runs the command, then appends a line to FILE: the outermost meter's
 * process id, the CPU seconds of itself and all below it, and the times of the command's start and
 * end. One outside a profiler, less one inside it, gives the profiler's own share of each.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double cpu_seconds(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: meter FILE COMMAND...");
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    setenv("OUTERMOST_METER", pid, 0);

    /* What ran in this process before the exec is not the command's. */
    const double before = cpu_seconds(RUSAGE_SELF), start = now();
    pid_t child = fork();
    if (!child)
        execvp(argv[2], argv + 2);
    int status;
    if (child <= 0 || waitpid(child, &status, 0) < 0)
        err(1, "cannot run %s", argv[2]);
    const double end = now();
    const double seconds = cpu_seconds(RUSAGE_SELF) - before + cpu_seconds(RUSAGE_CHILDREN);

    const char *outermost = getenv("OUTERMOST_METER");
    FILE *file = fopen(argv[1], "a");
    if (!outermost || !file ||
        fprintf(file, "%s %.6f %.6f %.6f\n", outermost, seconds, start, end) < 0 || fclose(file))
        err(1, "cannot write %s", argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
