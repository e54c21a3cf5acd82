/* Computes for 1 s, sleeps for 2 s in two places, and spends 1 s in system calls while holding
 * 100 MB. */
#include <fcntl.h>
#include <sys/resource.h>

#include "work.h"

#define HELD (100 << 20)

NOINLINE static void compute(void)
{
    BURN(1.0);
}

NOINLINE static void long_nap(void)
{
    usleep(1500000); /* long nap */
    STAY;
}

NOINLINE static void short_naps(void)
{
    for (int i = 0; i < 100; i++)
        usleep(5000); /* short naps */
}

NOINLINE static void system_calls(char *buffer)
{
    int zero = open("/dev/zero", O_RDONLY);
    FOR_CPU(1.0)
    if (read(zero, buffer, HELD) < 0) /* system call */
        abort();
}

int main(void)
{
    double start = wall_s();
    compute();
    double computed = wall_s();
    long_nap();
    short_naps();
    double woke = wall_s();
    system_calls(malloc(HELD));

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    tell("user", (double)usage.ru_utime.tv_sec + 1e-6 * (double)usage.ru_utime.tv_usec);
    tell("kernel", (double)usage.ru_stime.tv_sec + 1e-6 * (double)usage.ru_stime.tv_usec);
    tell("rss", 1024.0 * (double)usage.ru_maxrss);
    tell("computed", computed - start);
    tell("woke", woke - start);
    tell("wall", wall_s() - start);
    return 0;
}
