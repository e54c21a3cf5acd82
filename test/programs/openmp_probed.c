/* OpenMP constructs in known numbers, and what is hard on a probe. The argument picks the case. */
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

/* Counts steps, so that both callers lose alike to a busy machine. */
#define STEPS(count)                                                                               \
    for (volatile long step = 0; step < (count); step++) {                                         \
    }

NOINLINE static void only_for_first(long steps){STEPS(steps)}

NOINLINE static void only_for_second(long steps){STEPS(steps + 1)}

NOINLINE static void shared(int which, long steps)
{
#pragma omp parallel num_threads(2) /* shared region */
    {
        (which ? only_for_second : only_for_first)(steps);
        STAY;
    }
    STAY;
}

/* Their frames are equal, and so is the stack pointer below them. */
NOINLINE static void first(long steps)
{
    shared(0, steps);
    STAY;
}

NOINLINE static void second(long steps)
{
    shared(1, steps);
    STAY;
}

NOINLINE static void callers(long steps)
{
    long calls = 0;
    for (double end = wall_s() + 0.5; wall_s() < end; calls += 4) {
        for (int i = 0; i < 3; i++)
            first(steps);
        second(steps);
    }
    printf("calls %ld\n", calls);
}

NOINLINE static void inner(void)
{
#pragma omp parallel num_threads(2) /* inner region */
    {
        usleep(2000);
        STAY;
    }
    STAY;
}

NOINLINE static void nested(void)
{
    omp_set_max_active_levels(2);
    for (int i = 0; i < 15; i++) {
#pragma omp parallel num_threads(2) /* outer region */
        {
            inner();
            STAY;
        }
    }
}

NOINLINE static void constructs(void)
{
    long sum = 0, a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7;
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
    for (int round = 0; round < 30; round++) {
#pragma omp parallel num_threads(1 + round % 3) /* mixed region */
        {
            long copied = 0;
#pragma omp single copyprivate(copied)
            copied = a++ + b++ + c++ + d++ + e++ + f++ + g++;
#pragma omp critical
            sum += copied;
#pragma omp barrier
            omp_set_lock(&lock);
            omp_set_nest_lock(&nest);
            omp_set_nest_lock(&nest);
            sum++;
            omp_unset_lock(&lock);
            omp_unset_nest_lock(&nest);
            omp_unset_nest_lock(&nest);
#pragma omp barrier
#pragma omp for ordered schedule(dynamic)
            for (int i = 0; i < 9; i++) {
#pragma omp ordered
                sum = sum * 3 % 1000003 + i;
            }
#pragma omp single
#pragma omp taskloop reduction(+ : sum)
            for (long i = 5; i < 500; i += 7)
                sum += i;
        }
#pragma omp parallel for schedule(dynamic, 3) num_threads(2) /* loop region */
        for (int i = 11; i < 100; i += 2) {
#pragma omp atomic
            sum += i;
        }
#pragma omp parallel reduction(task, + : sum) num_threads(2) /* reducing region */
        {
#pragma omp task in_reduction(+ : sum)
            sum += round;
        }
#pragma omp parallel sections num_threads(2) /* sections region */
        {
            a += 2;
#pragma omp section
            b += 3;
        }
    }
    printf("sum %ld\n", sum + a + b);
}

/* The tasks run in the closing barrier. */
NOINLINE static void tasks(void)
{
    double worked = 0;
#pragma omp parallel num_threads(2) /* task region */
#pragma omp master
    for (int i = 0; i < 20; i++) {
#pragma omp task shared(worked)
        {
            const double start = wall_s();
            usleep(10000);
#pragma omp atomic
            worked += wall_s() - start;
        }
    }
    printf("worked %f\n", worked);
}

NOINLINE static void count_team(int *count)
{
#pragma omp parallel num_threads(1) /* counting region */
    {
        __atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
    }
    STAY;
}

NOINLINE static void forks(void)
{
    int count = 0, status = 0;
    pid_t child = 0;
#ifdef __clang__ /* whose runtime aborts a child that was forked in a region */
    count_team(&(int){0});
    child = fork();
#else
#pragma omp parallel num_threads(1)
    child = fork();
#endif
    for (int i = 0; i < 1000; i++)
        count_team(&count);
    if (!child)
        _exit(count / 100);
    waitpid(child, &status, 0);
    printf("count %d\nchild %d\n", count, status);
}

NOINLINE static void leaves(void)
{
#pragma omp parallel num_threads(2) /* last region */
    if (!omp_get_thread_num()) {
        usleep(200000);
        _exit(7);
    }
}

NOINLINE static void descend(int depth, int *count)
{
#pragma omp parallel num_threads(1) /* recursive region */
    if (++*count < depth)
        descend(depth, count);
    STAY;
}

static void *count_once(void *count)
{
    count_team(count);
    return NULL;
}

/* More levels, threads and stack pointers than the probe has room for. */
NOINLINE static void crowds(void)
{
    int count = 0;
    descend(40, &count);
    for (int i = 0; i < 1500; i++) {
        pthread_t thread;
        if (!pthread_create(&thread, NULL, count_once, &count))
            pthread_join(thread, NULL);
    }
    for (int i = 1; i <= 10000; i++) {
        volatile char room[16 * i];
        room[0] = 0;
        count_team(&count);
        count += room[0];
    }
    printf("count %d\n", count);
}

NOINLINE static void cancels(void)
{
    int finished = 0;
    for (int round = 0; round < 50; round++) {
#pragma omp parallel num_threads(2) /* cancelled region */
        {
#pragma omp cancel parallel if (omp_get_thread_num() == round % 2)
#pragma omp barrier
#pragma omp atomic
            finished++;
        }
    }
    printf("finished %d\n", finished);
}

/* LLVM's runtime starts a team of its own for this. */
NOINLINE static void offloads(void)
{
    int count = 0;
#pragma omp target nowait map(count)
    count++;
#pragma omp taskwait
    count_team(&count);
    printf("count %d\n", count);
}

static long probe_kib(void)
{
    char path[64] = "";
    const char *variable = getenv("RANKPROF_OPENMP");
    struct stat status;
    if (!variable || sscanf(variable, "%63[^:]", path) != 1 || stat(path, &status))
        exit(1);
    return status.st_blocks / 2;
}

static void *count_often(void *count)
{
    for (int i = 0; i < 50000; i++)
        count_team(count);
    printf("before %ld\n", probe_kib());
    return NULL;
}

/* The probe's memory at the end of a thread, and later. */
NOINLINE static void ends(void)
{
    pthread_t thread;
    if (!pthread_create(&thread, NULL, count_often, &(int){0}))
        pthread_join(thread, NULL);
    for (int i = 0; i < 200 && probe_kib() > 64; i++)
        usleep(50000);
    printf("after %ld\n", probe_kib());
}

/* Each library that PLUG_INS lists is opened, run and closed three times. */
NOINLINE static void plugs(void)
{
    int count = 0;
    count_team(&count);
    for (char *rest = getenv("PLUG_INS"), *path; (path = strsep(&rest, ":"));) {
        for (int i = 0; i < 3; i++) {
            void *library = dlopen(path, RTLD_LAZY);
            if (!library)
                exit(1);
            ((void (*)(void))dlsym(library, "plug_in"))();
            dlclose(library);
        }
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"nested", nested},   {"constructs", constructs}, {"tasks", tasks},
                 {"forks", forks},     {"leaves", leaves},         {"crowds", crowds},
                 {"cancels", cancels}, {"offloads", offloads},     {"ends", ends},
                 {"plugs", plugs}};
    if (argc == 3)
        callers(strtol(argv[2], NULL, 10));
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(argv[1], cases[i].name))
            cases[i].run();
    return 0;
}
