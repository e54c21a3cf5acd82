/*
 * Times OpenMP constructs with next to nothing in them. Prints its process id. Then, for each line
 * of input, it prints "CASE NANOSECONDS" for all cases in one line. At the end of the input it
 * prints how many regions it has opened.
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#ifdef EMPTY_TOOL
#include <omp-tools.h>
#endif

#define ROUNDS 5
#define CALLS 32
#define SETTLING 100
#define DEPTH 10
#define WARM_UP_S 0.5
#define LONG_S 40e-6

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

/* The median leaves out the rounds that lost a CPU. */
static void measure(const char *name, void (*run)(int), int threads)
{
    double seconds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const double start = now();
        run(threads);
        seconds[round] = now() - start;
    }
    qsort(seconds, ROUNDS, sizeof *seconds, compare);
    printf("%s %.1f ", name, seconds[ROUNDS / 2] / CALLS * 1e9);
}

#ifdef EMPTY_TOOL
/* Asks LLVM's runtime for the same events as the probe, and does nothing with them. */
static void ignore(void)
{
}

static int start(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    static const ompt_callbacks_t events[] = {
        ompt_callback_parallel_begin, ompt_callback_parallel_end,     ompt_callback_task_schedule,
        ompt_callback_implicit_task,  ompt_callback_sync_region_wait, ompt_callback_mutex_released,
        ompt_callback_mutex_acquire,  ompt_callback_mutex_acquired,   ompt_callback_nest_lock};
    (void)device, (void)data;
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        if (((ompt_set_callback_t)lookup("ompt_set_callback"))(events[i], ignore) !=
            ompt_set_always)
            abort();
    return 1;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {start, (ompt_finalize_t)ignore, {0}};
    (void)version, (void)runtime;
    return &tool;
}
#endif

int main(void)
{
    const int threads = omp_get_max_threads();
    long opened = 0;
    /* Until the probe has touched all the pages of its log. */
    for (const double end = now() + WARM_UP_S; now() < end; opened += CALLS)
        regions(threads);
    printf("%d\n", getpid());
    while (!fflush(stdout) && getchar() != EOF) {
        /* After its pause, the probe logs every span for a while. */
        for (int i = 0; i < SETTLING; i++)
            regions(threads);
        measure("region", regions, threads);
        measure("deep_region", deep_regions, threads);
        measure("barrier", barriers, threads);
        measure("critical", criticals, threads);
        measure("long_region", long_regions, threads);
        putchar('\n');
        opened += (SETTLING + 3L * ROUNDS) * CALLS + 2L * ROUNDS;
    }
    printf("%ld\n", opened);
    return 0;
}
