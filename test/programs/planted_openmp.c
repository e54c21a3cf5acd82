/*
 * planted_openmp FAULT SLOW STEP_S ROUNDS
 *
 * In each round of about a step, a team runs a balanced function and then the culprit.
 *
 *   FAULT  loop: an uneven parallel loop; barrier: uneven work before a barrier, all in one region;
 *          serial: the main thread works alone; critical, lock: the work is done in turns
 *   SLOW   the slow thread of loop and barrier: last; each, in turn. With none there is no fault
 *
 * It prints how long each thread waited for the culprit, and how long all waited for a CPU.
 */
#include <omp.h>

#include "planted.h"

enum {
    MOST_THREADS = 64,
    ENTRIES = 5
};

static int threads;
static double step;
static const char *slow;
static omp_lock_t lock;
static double waited[MOST_THREADS], arrived[MOST_THREADS];

static double part_of(int thread, int round)
{
    return is_slow(slow, thread, threads, round) ? UNEVEN + FAULT : UNEVEN;
}

static void add_barrier_waits(void)
{
    double latest = 0;
    for (int i = 0; i < threads; i++)
        latest = arrived[i] > latest ? arrived[i] : latest;
    for (int i = 0; i < threads; i++)
        waited[i] += latest - arrived[i];
}

NOINLINE static void update_interior(void)
{
#pragma omp parallel for schedule(static)
    for (int i = 0; i < threads; i++)
        WORK(about(BALANCED * step));
}

NOINLINE static void apply_boundary(int round)
{
#pragma omp parallel for schedule(static) /* waits in loop */
    for (int i = 0; i < threads; i++) {
        double part = part_of(i, round);
        WORK(EVEN * step);
        WORK(part * step); /* the fault of loop */
        arrived[i] = wall_s();
    }
    add_barrier_waits();
}

NOINLINE static void sweep_interior(void)
{
    WORK(about(BALANCED * step));
}

NOINLINE static void sweep_boundary(double part)
{
    WORK(EVEN * step);
    WORK(part * step); /* the fault of barrier */
}

NOINLINE static void sweep(int rounds)
{
#pragma omp parallel
    for (int round = 0, me = omp_get_thread_num(); round < rounds; round++) {
        sweep_boundary(part_of(me, round));
        sweep_interior();
        arrived[me] = wall_s();
#pragma omp barrier /* waits in barrier */
        if (me == 0)
            add_barrier_waits();
#pragma omp barrier
    }
}

NOINLINE static void write_output(void)
{
    double start = wall_s();
    WORK(FAULT * step); /* the fault of serial */
    for (int i = 1; i < threads; i++)
        waited[i] += wall_s() - start;
}

/* The pause between entries lets another thread in. */
NOINLINE static void tally_critical(void)
{
#pragma omp parallel
    for (int i = 0, me = omp_get_thread_num(); i < ENTRIES; i++) {
        double asked = wall_s();
#pragma omp critical /* waits in critical */
        {
            waited[me] += wall_s() - asked;
            WORK(FAULT / ENTRIES * step); /* the fault of critical */
        }
        WORK(UNEVEN / ENTRIES * step);
    }
}

NOINLINE static void tally_lock(void)
{
#pragma omp parallel
    for (int i = 0, me = omp_get_thread_num(); i < ENTRIES; i++) {
        double asked = wall_s();
        omp_set_lock(&lock); /* waits in lock */
        waited[me] += wall_s() - asked;
        WORK(FAULT / ENTRIES * step); /* the fault of lock */
        omp_unset_lock(&lock);
        WORK(UNEVEN / ENTRIES * step);
    }
}

static double team_queued_s(void)
{
    double sum = 0;
#pragma omp parallel reduction(+ : sum)
    sum += queued_s();
    return sum;
}

int main(int argc, char **argv)
{
    threads = omp_get_max_threads();
    if (argc != 5 || threads > MOST_THREADS)
        return 2;
    const char *fault = argv[1];
    slow = argv[2];
    step = atof(argv[3]);
    int rounds = atoi(argv[4]);
    omp_init_lock(&lock);

    double queued = team_queued_s();
    if (is(fault, "barrier"))
        sweep(rounds);
    for (int round = 0; round < rounds && !is(fault, "barrier"); round++) {
        update_interior();
        if (is(fault, "loop") || is(slow, "none"))
            apply_boundary(round);
        else if (is(fault, "serial"))
            write_output();
        else if (is(fault, "critical"))
            tally_critical();
        else if (is(fault, "lock"))
            tally_lock();
        else
            return 2;
    }
    tell("queued", team_queued_s() - queued);
    for (int i = 0; i < threads; i++)
        printf("waited.%d %.6f\n", i, waited[i]);
    return 0;
}
