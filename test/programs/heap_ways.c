/* The ways to get and return memory, and to end. The argument names one. Sizes are exact. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "heap_known.h"

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define WRITABLE (PROT_READ | PROT_WRITE)
#define CHECK(truth) ((truth) ? (void)0 : (printf("line %d failed\n", __LINE__), exit(1)))

void free_sized(void *block, size_t size) __attribute__((weak));

static volatile size_t too_much = (size_t)1 << 60;

static void family(void)
{
    void *block = NULL;
    errno = EDOM;
    used(malloc(100));                           /* a small one */
    CHECK(!posix_memalign(&block, 64, 1 * MIB)); /* by posix_memalign */
    used(aligned_alloc(4096, 2 * MIB));          /* by aligned_alloc */
    used(memalign(256, 3 * MIB));                /* by memalign */
    used(valloc(4 * MIB));                       /* by valloc */
    used(pvalloc(5 * MIB));                      /* by pvalloc */
    used(calloc(6, MIB));                        /* by calloc */
    block = used(realloc(NULL, 7 * MIB));        /* before realloc */
    block = used(realloc(block, 8 * MIB));       /* by realloc */
    void *volatile kept = block;
    block = used(reallocarray(NULL, 9, MIB)); /* by reallocarray */
    free_sized ? free_sized(block, 9 * MIB) : free(block);
    CHECK(errno == EDOM);
    CHECK(!realloc(kept, too_much) && errno == ENOMEM);
    CHECK(!calloc(too_much, too_much) && !reallocarray(NULL, too_much, too_much));
    CHECK(posix_memalign(&block, 3, MIB) == EINVAL);
}

static void mappings(void)
{
    char *holed = mmap(NULL, 8 * MIB, WRITABLE, ANONYMOUS, -1, 0); /* with a hole */
    CHECK(!munmap(holed + 2 * MIB, 3 * MIB) && munmap(holed + 1, MIB));
    char *under = mmap(NULL, 6 * MIB, WRITABLE, ANONYMOUS, -1, 0);            /* underneath */
    used(mmap(under + MIB, 2 * MIB, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0)); /* on top */
    FILE *file = used(fopen("/proc/self/exe", "r"));
    used(mmap(under + 5 * MIB, MIB, PROT_READ, MAP_PRIVATE | MAP_FIXED, fileno(file), 0));
    char *small = mmap(NULL, 4 * MIB, WRITABLE, ANONYMOUS, -1, 0); /* before mremap */
    CHECK(mremap(small, 4 * MIB, too_much, MREMAP_MAYMOVE) == MAP_FAILED);
    used(mremap(small, 3 * MIB, 10 * MIB, MREMAP_MAYMOVE));                  /* by mremap */
    char *room = mmap(NULL, 1024 * MIB, PROT_NONE, ANONYMOUS, -1, 0);        /* no access */
    CHECK(!mprotect(room + MIB, 7 * MIB, WRITABLE));                         /* by mprotect */
    CHECK(!mprotect(room + MIB, 7 * MIB, WRITABLE));                         /* once more */
    used(mmap(NULL, 512 * MIB, WRITABLE, ANONYMOUS | MAP_NORESERVE, -1, 0)); /* no backing */

    /* MPI libraries patch the function that they find in this way. */
    Dl_info info;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "munmap"), &info) && strstr(info.dli_fname, "libc."));
}

/* More than the probe's table first has room for, with two in three freed out of order. */
static void many(void)
{
    static char *pieces[3000];
    for (size_t i = 0; i < 3000; i++) {
        pieces[i] = mmap(NULL, MIB / 16, WRITABLE, ANONYMOUS, -1, 0); /* one of many */
        if (i == 1000 || i == 2999)
            for (size_t turn = 0, at = 0; turn <= i; turn++, at = (at + 487) % (i + 1))
                if (at % 3 && pieces[at])
                    munmap(pieces[at], MIB / 16), pieces[at] = NULL;
    }
}

/* Two lines take turns, with a period that divides every stratum. */
static void alternate(void)
{
    for (int i = 0; i < 400000; i++) {
        free(used(malloc(64)));  /* the first of a pair */
        free(used(malloc(192))); /* the second of a pair */
    }
}

/* It never has more than 200 KB beside its 4 MiB, but is soon sampled more coarsely than that. */
static void transient(void)
{
    void *block = used(malloc(4 * MIB));
    for (int i = 0; i < 200000; i++)
        free(used(malloc(100000 + (size_t)i % 100000)));
    free(block);
}

static atomic_bool is_over;

static void *churn(void *unused)
{
    while (!is_over)
        free(used(malloc(MIB)));
    return unused;
}

static void map_in_handler(int number)
{
    munmap(mmap(NULL, 4096, WRITABLE, ANONYMOUS, -1, 0), 4096);
    (void)number;
}

/* The children are forked while another thread, and its signal handler, keep the probe busy. */
static void forks(void)
{
    void *inherited = used(malloc(30 * MIB)); /* the parent's */
    pthread_t thread;
    signal(SIGALRM, map_in_handler);
    CHECK(!pthread_create(&thread, NULL, churn, NULL));
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarms, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (int i = 0, status; i < 10; i++) {
        if (!fork()) {
            free(inherited);
            used(malloc(2 * MIB)); /* a child's */
            if (i % 2)
                execlp("true", "true", NULL);
            exit(0);
        }
        CHECK(wait(&status) > 0 && !status);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    is_over = true;
    pthread_join(thread, NULL);
}

/* It then waits for a line of input. */
static void hold(void)
{
    used(malloc(96 * MIB));                            /* never touched */
    used(memset(used(malloc(40 * MIB)), 1, 40 * MIB)); /* the hoard */
    printf("pid %d\n", getpid());
    fflush(stdout);
    getchar();
}

static void refused(void)
{
    used(malloc(20 * MIB));                  /* before the refusal */
    void *volatile block = malloc(too_much); /* the refusal */
    if (!block)
        exit(1);
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* From `fallen_s` after its peak, and for 0.15 s more, it has just 8 MiB. */
static void steps(void)
{
    const double before = now_s();
    void *block = used(malloc(64 * MIB));
    const double doubt = now_s() - before;
    usleep(150000);
    free(block);
    used(malloc(8 * MIB));
    char line[64]; /* a stream would allocate */
    CHECK(write(1, line, (size_t)sprintf(line, "fallen_s %f\n", now_s() - before)) > 0);
    usleep(150000 + (unsigned)(doubt * 1e6));
    _exit(0);
}

static void replaced(void)
{
    used(malloc(12 * MIB)); /* wiped out */
    execlp("true", "true", NULL);
}

static void leaks(void)
{
    for (int i = 0; i < 200; i++)
        used(malloc(MIB));   /* again and again */
    used(malloc(300 * MIB)); /* to the end */
}

/* Past the exact samples, the second line gets one to nine, of 1 or 4 KiB. */
static void rare(void)
{
    for (int i = 0; i < 600; i++)
        free(used(malloc(2048)));
    for (int i = 0; i < 512; i++)
        free(used(malloc(16))); /* too few to tell */
}

/* Until it has had 0.3 s of CPU time, nearly all of it in the probe. */
static void busy(void)
{
    while (clock() < CLOCKS_PER_SEC * 3 / 10)
        for (int i = 0; i < 10000; i++)
            free(used(malloc(MIB)));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"family", family}, {"mappings", mappings},   {"alternate", alternate},
                {"forks", forks},   {"hold", hold},           {"refused", refused},
                {"steps", steps},   {"transient", transient}, {"replaced", replaced},
                {"leaks", leaks},   {"busy", busy},           {"rare", rare},
                {"many", many}};
    for (int word = 1; word < argc; word++)
        for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
            if (!strcmp(argv[word], ways[i].name))
                ways[i].run();
    return 0;
}
