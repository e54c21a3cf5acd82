/*
 * Times OpenMP constructs with next to nothing in them. Prints "case NAME NANOSECONDS": the median
 * over short rounds, which leaves out those that lost a CPU.
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define ROUNDS 201
#define CALLS 64
#define DEPTH 10
#define WARM_UP_S 0.5
#define LONG_S 25e-6

#define APART __attribute__((noinline))
#define KEEP() __asm__ volatile("")

/* LLVM's omp_get_wtime counts in microseconds. */
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

APART static void region(int threads)
{
#pragma omp parallel num_threads(threads)
    KEEP();
    KEEP();
}

APART static void regions(int threads)
{
    for (int i = 0; i < CALLS; i++)
        region(threads);
}

/* Real programs open their regions some frames down, and along changing paths. */
APART static void descend(int threads, int depth)
{
    if (depth)
        descend(threads, depth - 1);
    else
        region(threads);
    KEEP();
}

APART static void deep_regions(int threads)
{
    for (int i = 0; i < CALLS; i += 2) {
        descend(threads, DEPTH);
        descend(threads, DEPTH);
    }
}

/* From 20 us on, the probe's threads tell each other when they arrive. */
APART static void long_regions(int threads)
{
    for (int i = 0; i < CALLS; i++) {
#pragma omp parallel num_threads(threads)
        for (const double end = now() + LONG_S; now() < end;)
            KEEP();
    }
}

APART static void barriers(int threads)
{
#pragma omp parallel num_threads(threads)
    for (int i = 0; i < CALLS; i++) {
#pragma omp barrier
    }
}

APART static void criticals(int threads)
{
#pragma omp parallel num_threads(threads)
#pragma omp master
    for (int i = 0; i < CALLS; i++) {
#pragma omp critical
        KEEP();
    }
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, void (*run)(int), int threads)
{
    double seconds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const double start = now();
        run(threads);
        seconds[round] = now() - start;
    }
    qsort(seconds, ROUNDS, sizeof *seconds, compare);
    printf("case %s %.1f\n", name, seconds[ROUNDS / 2] / CALLS * 1e9);
}

int main(void)
{
    const int threads = omp_get_max_threads();
    /* Until the probe has touched all the pages of its log. */
    for (const double end = now() + WARM_UP_S; now() < end;)
        regions(threads);
    measure("region", regions, threads);
    measure("deep_region", deep_regions, threads);
    measure("long_region", long_regions, threads);
    measure("barrier", barriers, threads);
    measure("critical", criticals, threads);
    return 0;
}
