/* OpenMP regions and waits in known numbers, one shape a mode. It sleeps in place of working, and
 * prints what it measured of itself. */
#include <omp.h>
#include <signal.h>

#include "work.h"

#define STEPS 10

static double worked_s[2];

static void work(int milliseconds)
{
    const double began = wall_s();
    usleep(1000 * (unsigned)milliseconds);
#pragma omp atomic
    worked_s[omp_get_thread_num() % 2] += wall_s() - began;
}

/* Thread 0 waits at the barrier in the middle, and thread 1 at the closing one. */
NOINLINE static void seesaw(void)
{
#pragma omp parallel num_threads(2) /* the seesaw */
    {
        work(omp_get_thread_num() ? 6 : 1);
#pragma omp barrier
        work(omp_get_thread_num() ? 1 : 3);
    }
    usleep(2000);
}

NOINLINE static void team_of(int threads)
{
#pragma omp parallel num_threads(threads)
    STAY;
    STAY;
}

NOINLINE static void outer(int threads)
{
#pragma omp parallel num_threads(2)
    {
        team_of(threads);
        STAY;
    }
    STAY;
}

/* Thread 1 has to wait for the first lock, and nobody for the second. */
NOINLINE static void locks(omp_lock_t *held, omp_lock_t *unwanted)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            omp_set_lock(held);
#pragma omp barrier
        if (omp_get_thread_num() == 0) {
            for (int i = 0; i < 1000; i++) {
                omp_set_lock(unwanted);
                omp_unset_lock(unwanted);
            }
            work(5);
        } else {
            omp_set_lock(held);
        }
        omp_unset_lock(held);
    }
    STAY;
}

/* Thread 1 runs the task inside the closing barrier, while thread 0 waits for it. */
NOINLINE static void task(void)
{
    _Atomic int has_begun = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
#pragma omp task shared(has_begun)
        {
            has_begun = 1;
            work(5);
        }
        while (!has_begun)
            usleep(100);
#pragma omp taskwait
    }
    STAY;
}

/* Thread 1 is still at the barrier when thread 0 ends the program, or has it hang. */
NOINLINE static void never_ends(int signal_number)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0) {
            work(100);
            tell("stuck", 1);
            signal_number ? raise(signal_number) : pause();
        }
#pragma omp barrier
        STAY;
    }
    STAY;
}

/* It begins with a pause, so that it is open when a trace is first written out. */
NOINLINE static void lockstep(int steps)
{
#pragma omp parallel num_threads(2)
    for (int step = 0; step < steps; step++) {
        if (!step)
            usleep(1200000);
#pragma omp barrier
    }
    STAY;
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    const int steps = argc > 2 ? atoi(argv[2]) : STEPS;
    omp_lock_t held, unwanted;
    omp_init_lock(&held);
    omp_init_lock(&unwanted);
    omp_set_max_active_levels(2);
    if (!strcmp(mode, "lockstep")) {
        lockstep(steps);
        return 0;
    }
    for (int step = 0; step < steps; step++) {
        if (!strcmp(mode, "nested")) {
            outer(3);
        } else if (!strcmp(mode, "locks")) {
            locks(&held, &unwanted);
        } else if (!strcmp(mode, "task")) {
            task();
        } else if (!strcmp(mode, "flood")) {
            team_of(step % 100 ? 1 : 2);
        } else if (!strcmp(mode, "teams")) {
            team_of(4 - step % 4);
            usleep(2000);
        } else {
            seesaw();
        }
    }
    if (!strcmp(mode, "crash") || !strcmp(mode, "hang"))
        never_ends(!strcmp(mode, "crash") ? SIGKILL : 0);
    usleep(20000);
    tell("steps", steps);
    tell("worked_0", worked_s[0]);
    tell("worked_1", worked_s[1]);
    return 0;
}
