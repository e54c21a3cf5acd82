/*
 * meter FILE COMMAND...: runs the command, then appends to FILE the CPU seconds of itself and all
 * below it. One outside a profiler, less one inside it, gives the profiler's own time.
 */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double cpu_seconds(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: meter FILE COMMAND...");
    /* What ran in this process before the exec is not the command's. */
    double before = cpu_seconds(RUSAGE_SELF);
    pid_t child = fork();
    if (!child)
        execvp(argv[2], argv + 2);
    int status;
    if (child <= 0 || waitpid(child, &status, 0) < 0)
        err(1, "cannot run %s", argv[2]);

    FILE *file = fopen(argv[1], "a");
    double seconds = cpu_seconds(RUSAGE_SELF) - before + cpu_seconds(RUSAGE_CHILDREN);
    if (!file || fprintf(file, "%.6f\n", seconds) < 0 || fclose(file))
        err(1, "cannot write %s", argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
