/* faults MODE ROUNDS: takes known numbers of page faults on known lines. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "work.h"

#define PAGES 256

static size_t page;
static long rounds;

static char *fresh_pages(void)
{
    char *pages =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        exit(1);
    madvise(pages, PAGES * page, MADV_NOHUGEPAGE);
    return pages;
}

static NOINLINE void touch(volatile char *pages, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pages[i * page] = 1; /* TOUCH */
}

static NOINLINE void clear(char *pages, size_t count)
{
    memset(pages, 0, count * page); /* CLEAR */
    STAY;
}

static NOINLINE void burn(void)
{
    TURNS(150000);
}

/* Tens of microseconds in each, and most of the time in the one that takes no faults. */
static void alternate(void)
{
    char *pages = fresh_pages();
    for (long round = 0; round < rounds; round++) {
        touch(pages, 12);
        burn();
        clear(pages + 12 * page, 4);
        burn();
        madvise(pages, 16 * page, MADV_DONTNEED);
    }
    tell("touch", 12 * (double)rounds);
    tell("clear", 4 * (double)rounds);
}

static void storm(long times)
{
    char *pages = fresh_pages();
    for (long i = 0; i < times; i++) {
        touch(pages, PAGES);
        madvise(pages, PAGES * page, MADV_DONTNEED);
    }
}

static void *work(void *times)
{
    usleep(50000); /* until it has been found */
    storm(*(long *)times);
    return NULL;
}

static void *hurry(void *times)
{
    storm(*(long *)times);
    return NULL;
}

static void team(void *(*body)(void *))
{
    pthread_t threads[3];
    long times[3];
    for (int i = 0; i < 3; i++) {
        times[i] = (i + 1) * rounds;
        pthread_create(&threads[i], NULL, body, &times[i]);
    }
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    tell("first_thread", PAGES * (double)rounds);
}

/* A quarter on CPU 0 and the rest on CPU 1. */
static void wander(void)
{
    for (size_t cpu = 0; cpu < 2; cpu++) {
        cpu_set_t only;
        CPU_ZERO(&only);
        CPU_SET(cpu, &only);
        if (sched_setaffinity(0, sizeof only, &only))
            exit(1);
        storm(cpu ? 3 * rounds : rounds);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    page = (size_t)getpagesize();
    rounds = strtol(argv[2], NULL, 10);
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    tell("pid", getpid());
    if (!strcmp(argv[1], "alternate"))
        alternate();
    else if (!strcmp(argv[1], "team"))
        team(work);
    else if (!strcmp(argv[1], "hurry"))
        team(hurry);
    else if (!strcmp(argv[1], "wander"))
        wander();
    else
        storm(rounds);
    getrusage(RUSAGE_SELF, &after);
    tell("before_main", (double)(before.ru_minflt + before.ru_majflt));
    tell("faults", (double)(after.ru_minflt + after.ru_majflt));
    tell("sleeps", (double)after.ru_nvcsw + (double)after.ru_nivcsw);
    tell("cpu_s", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
