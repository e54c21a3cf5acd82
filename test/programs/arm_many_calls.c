/* Sleeps in a leaf, below a function with alloca and over a thousand calls, as a Fortran routine
 * with an automatic array and much output has. The array's size differs each time. */
#include <sys/syscall.h>

#include "work.h"

#define FOUR(x) x x x x
#define TIMES_1024(x) FOUR(FOUR(FOUR(FOUR(FOUR(x)))))

static volatile int verbose;

NOINLINE static void waits(void)
{
    syscall(SYS_nanosleep, &(struct timespec){0, 30000000}, NULL);
    STAY;
}

NOINLINE static void many_calls(size_t size) // NOLINT(readability-function-*)
{
    char *array = __builtin_alloca(size);
    memset(array, 0, size);
    TIMES_1024(if (verbose) puts(array);)
    waits();
    __asm__ volatile("" : : "r"(array) : "memory");
}

int main(void)
{
    const double start = wall_s();
    for (size_t size = 16; size <= 400; size += 16)
        many_calls(size);
    tell("slept", wall_s() - start);
    return 0;
}
