/* Does what profilers that send signals break, and counts the failures. */
#include <poll.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "work.h"

static volatile sig_atomic_t ticks;

static void tick(int number)
{
    (void)number;
    ticks++;
}

int main(void)
{
    int failures = 0;
    for (int i = 0; i < 100; i++) {
        TURNS(500000);
        failures += poll(NULL, 0, 1) != 0;
        failures += nanosleep(&(struct timespec){0, 1000000}, NULL) != 0;
    }

    size_t size = 400 << 20;
    char *volatile large = malloc(size);
    memset(large, 1, size);
    for (int i = 0; i < 5; i++) {
        pid_t child = fork();
        if (!child)
            _exit(large[size - 1]);
        int status;
        failures += waitpid(child, &status, 0) != child || WEXITSTATUS(status) != 1;
    }
    failures += wait(NULL) != -1; /* no children but its own */
    tell("failures", failures);

    sigaction(SIGPROF, &(struct sigaction){.sa_handler = tick}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    double ticking_s = 0;
    TIMED(ticking_s, while (ticks < 10) TURNS(1000));
    tell("ticking", ticking_s);
    return 0;
}
