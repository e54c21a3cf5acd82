/* Computes for 1 s, sleeps for 2 s in two places, and spends 1 s in system calls while holding
 * 100 MB. */
#include <fcntl.h>
#include <sys/resource.h>

#include "work.h"

#define PIECE (1 << 20)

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
    size_t at = 0;
    FOR_CPU(1.0)
    if (read(zero, buffer + at++ % 100 * PIECE, PIECE) < 0) /* system call */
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
    system_calls(malloc(100 * PIECE));

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    tell("rss", 1024.0 * (double)usage.ru_maxrss);
    tell("computed", computed - start);
    tell("woke", woke - start);
    tell("wall", wall_s() - start);
    return 0;
}
