/* Named regions and pauses whose calls are known. Each region has a function of its own. */
#include <errno.h>
#include <pthread.h>
#include <rankprof.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "work.h"

/* A region's time lies between what is measured inside its calls and outside them. */
struct span {
    double least, most;
};

#define BETWEEN(span, first, last, ...)                                                            \
    do {                                                                                           \
        (span).most -= wall_s();                                                                   \
        first;                                                                                     \
        (span).least -= wall_s();                                                                  \
        __VA_ARGS__;                                                                               \
        (span).least += wall_s();                                                                  \
        last;                                                                                      \
        (span).most += wall_s();                                                                   \
    } while (0)
#define REGION(span, name, ...) BETWEEN(span, rankprof_begin(name), rankprof_end(name), __VA_ARGS__)

static void tell_span(const char *name, struct span span)
{
    printf("%s.least %.6f\n%s.most %.6f\n", name, span.least, name, span.most);
    fflush(stdout);
}

#define WORKER(name)                                                                               \
    NOINLINE void name(double seconds);                                                            \
    void name(double seconds)                                                                      \
    {                                                                                              \
        BURN(seconds);                                                                             \
        __asm__ volatile("" : : "r"(#name));                                                       \
    }
WORKER(compute)
WORKER(exchange)
WORKER(unnamed)
WORKER(skipped)

NOINLINE static void nap(void)
{
    usleep(500000);
    STAY;
}

NOINLINE static void descend(const char *name, const char *next, int depth)
{
    rankprof_begin(name);
    if (depth > 1)
        descend(next, name, depth - 1);
    else
        usleep(10000);
    rankprof_end(name);
}

static void *in_thread(void *name)
{
    rankprof_begin(name);
    rankprof_end(NULL);
    return NULL;
}

/* Twice these are more than there are lanes. */
static void brief_threads(void)
{
    for (int i = 0; i < 520; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, in_thread, "brief");
        pthread_join(thread, NULL);
    }
}

static void nest(void)
{
    struct span setup = {0}, solve = {0}, halo = {0}, down = {0}, ping = {0};
    errno = EDOM;
    rankprof_begin("first");
    rankprof_end("first");
    tell("errno_kept", errno == EDOM);
    brief_threads();
    REGION(setup, "setup", nap());
    unnamed(0.05);
    for (int step = 0; step < 5; step++) {
        REGION(solve, "solve", {
            compute(0.03);
            REGION(halo, "halo", exchange(0.015));
        });
    }
    BETWEEN(down, , , descend("down", "down", 1000));
    BETWEEN(ping, , , descend("ping", "pong", 101));
    char name[32];
    for (int i = 0; i < 6; i++) {
        snprintf(name, sizeof name, "level %d  ", i % 3);
        in_thread(name);
    }
    in_thread("a \"<b>\",\n\xff=");
    brief_threads();
    if (!fork()) {
        in_thread("child");
        _exit(0);
    }
    wait(NULL);
    tell_span("setup", setup);
    tell_span("solve", solve);
    tell_span("halo", halo);
    tell_span("down", down);
    tell_span("ping", ping);
}

static void mistakes(void)
{
    char name[400];
    rankprof_end("never begun");
    rankprof_begin("outer");
    rankprof_begin("forgotten");
    rankprof_end("outer");
    memset(name, 'x', sizeof name - 1);
    name[sizeof name - 1] = '\0';
    in_thread(name);
    descend("deep", "deeper", 300);
    rankprof_begin("last");
    for (int i = 0; i < 5000; i++) {
        snprintf(name, sizeof name, "step %d", i);
        in_thread(name);
    }
    usleep(50000);
    raise(SIGKILL);
}

/* Regions far shorter than the time between samples, or than a sample takes. */
NOINLINE static void left(void)
{
    TURNS(300);
}

NOINLINE static void right(void)
{
    TURNS(301);
}

static void fine(void)
{
    double rounds = 0;
    FOR_CPU(0.3)
    {
        for (int i = 0; i < 1000; i++, rounds++) {
            rankprof_begin("left");
            left();
            rankprof_end("left");
            rankprof_begin("right");
            right();
            rankprof_end("right");
        }
    }
    tell("rounds", rounds);
}

NOINLINE static void team_of_two(void (*work)(double))
{
#pragma omp parallel num_threads(2)
    {
        work(0.02);
        STAY;
    }
}

static void team(void)
{
    struct span serial = {0}, teamed = {0};
    rankprof_begin("before");
    skipped(0.02);
    rankprof_end("before");
    for (int step = 0; step < 3; step++) {
        REGION(teamed, "teamed", team_of_two(compute));
        team_of_two(unnamed);
    }
    REGION(serial, "serial", skipped(0.1));
    rankprof_begin("around");
#pragma omp parallel num_threads(2)
    {
        rankprof_begin("within");
        exchange(0.05);
        rankprof_end("within");
    }
    rankprof_end("around");
    tell_span("serial", serial);
    tell_span("teamed", teamed);
}

static void *take_turn(void *span)
{
    REGION(*(struct span *)span, "turn", usleep(20000));
    return NULL;
}

/* For --heap. */
static void others(void)
{
    static void *volatile block;
    struct span turn = {0};
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, take_turn, &turn);
        pthread_join(thread, NULL);
    }
    tell_span("turn", turn);
    rankprof_begin("parent");
    if (!fork()) {
        block = malloc(16 << 20);
        _exit(!block);
    }
    wait(NULL);
    block = malloc(4 << 20);
    rankprof_end("parent");
}

static void touch(size_t pages)
{
    const size_t page = (size_t)getpagesize();
    char *block = mmap(NULL, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(block, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        block[i * page] = 1;
    munmap(block, pages * page);
}

/* For --start-paused. */
static void pauses(void)
{
    struct span recorded = {0};
    touch(20000);
    rankprof_begin("whole");
    team_of_two(skipped);
    in_thread("unseen");
    usleep(100000);
    for (int step = 0; step < 3; step++) {
        BETWEEN(recorded, rankprof_resume(), rankprof_pause(), {
            rankprof_resume();
            in_thread("seen");
            team_of_two(compute);
            exchange(0.03);
        });
        rankprof_pause();
        team_of_two(skipped);
    }
    rankprof_end("whole");
    tell_span("recorded", recorded);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"nest", nest}, {"mistakes", mistakes}, {"fine", fine},
                 {"team", team}, {"pauses", pauses},     {"others", others}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (argc > 1 && !strcmp(argv[1], cases[i].name))
            cases[i].run();
    return 0;
}
