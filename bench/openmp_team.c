/* openmp_team SECONDS: keeps all threads busy in short regions, at changing depths of calls. */
#include <omp.h>
#include <stdlib.h>

#define DEEPEST 16
#define TURNS 100000

__attribute__((noinline)) static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        for (volatile int turn = 0; turn < TURNS; turn = turn + 1)
            continue;
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    const double end = omp_get_wtime() + (argc > 1 ? strtod(argv[1], NULL) : 1);
    for (int step = 0; omp_get_wtime() < end; step++) {
#pragma omp parallel
        descend((step + omp_get_thread_num()) % DEEPEST);
    }
    return 0;
}
