/* Two functions, of which `stream` takes four times the page faults in two thirds of the time. */
#include <sys/mman.h>

#include "work.h"

#define PAGES 4
#define ROUNDS 2500

static volatile char *pages;
static long page;

#define WORK(seconds, touched)                                                                     \
    FOR_CPU(seconds)                                                                               \
    {                                                                                              \
        FOR_CPU((seconds) / ROUNDS) TURNS(20000);                                                  \
        for (int i = 0; i < (touched); i++)                                                        \
            pages[i * page] = 1;                                                                   \
        madvise((void *)pages, PAGES *page, MADV_DONTNEED);                                        \
    }

NOINLINE static void stream(void)
{
    WORK(0.2, PAGES); /* streaming */
}

NOINLINE static void multiply(void)
{
    WORK(0.3, 1); /* multiplying */
}

int main(void)
{
    page = sysconf(_SC_PAGESIZE);
    pages = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return 1;
    stream();
    multiply();
    return 0;
}
