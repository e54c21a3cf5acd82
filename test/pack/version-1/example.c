/*
 * The program in example.pack, which must never be made again. It came from:
 *
 *     gcc -O2 -g example.c -o example
 *     prof-run --no-mpi --no-openmp --label example ./example
 *     prof-report --pack example.pack
 */
#include <time.h>

static inline __attribute__((always_inline)) void spin(clock_t ticks)
{
    for (clock_t until = clock() + ticks; clock() < until;)
        for (volatile int turn = 0; turn < 1000000; turn = turn + 1) /* hot */
            ;
}

__attribute__((noinline)) static void heavy(void)
{
    spin(CLOCKS_PER_SEC * 6 / 10);
}

__attribute__((noinline)) static void light(void)
{
    spin(CLOCKS_PER_SEC * 2 / 10);
}

int main(void)
{
    heavy();
    light();
    return 0;
}
