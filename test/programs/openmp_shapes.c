/* OpenMP regions of known shape, one a mode. Each prints what it measured of itself. */
#include <omp.h>

#include "work.h"

#define STEPS 50
#define UNIT 0.001

static double busy_s[2], ended[2], elapsed_s, waited_s;

/* Timed by the wall clock, like the probe, so that a busy machine moves both alike. */
#define WORK(seconds)                                                                              \
    do {                                                                                           \
        double began = wall_s();                                                                   \
        FOR_CPU(seconds) TURNS(20000);                                                             \
        busy_s[omp_get_thread_num() % 2] += wall_s() - began;                                      \
    } while (0)

NOINLINE static void lopsided(void)
{
    elapsed_s -= wall_s();
#pragma omp parallel num_threads(2) /* the lopsided region */
    {
        WORK(omp_get_thread_num() ? 8 * UNIT : 2 * UNIT);
        ended[omp_get_thread_num()] = wall_s();
    }
    elapsed_s += wall_s();
    waited_s += ended[1] > ended[0] ? ended[1] - ended[0] : ended[0] - ended[1];
}

NOINLINE static void shared(void)
{
#pragma omp parallel num_threads(2)
    WORK(2 * UNIT);
    STAY;
}

NOINLINE static void often(void)
{
    for (int i = 0; i < 3; i++)
        shared();
    STAY;
}

NOINLINE static void seldom(void)
{
    shared();
    STAY;
}

NOINLINE static void inner(int threads)
{
#pragma omp parallel num_threads(threads) /* the inner region */
    FOR_CPU(2 * UNIT) TURNS(20000);
    STAY;
}

NOINLINE static void outer(int step)
{
#pragma omp parallel num_threads(2) /* the outer region */
    {
        inner(1 + step % 2);
        STAY;
    }
    STAY;
}

NOINLINE static void chore(void)
{
    WORK(UNIT);
}

NOINLINE static void chores(void)
{
    elapsed_s -= wall_s();
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 12; i++) {
#pragma omp task
        chore();
    }
    elapsed_s += wall_s();
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    omp_set_max_active_levels(2);
    for (int step = 0; step < STEPS; step++) {
        if (!strcmp(mode, "lopsided")) {
            lopsided();
        } else if (!strcmp(mode, "callers")) {
            often();
            seldom();
        } else if (!strcmp(mode, "nested")) {
            outer(step);
        } else {
            chores();
        }
    }
    tell("steps", STEPS);
    tell("busy_0", busy_s[0]);
    tell("busy_1", busy_s[1]);
    tell("elapsed", elapsed_s);
    tell("waited", waited_s);
    return 0;
}
