/*
 * Preloaded into prof-run, it plays a PMU on which every hardware event counts page faults:
 *   - on the PMU of type 40 + N they count on CPU N alone, as on one kind of core;
 *   - branch-misses opens and counts nothing, and branches is never given a turn;
 *   - cache-misses can be read, but not sampled;
 *   - a precise_ip above FAKE_PRECISE is refused.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...)
{
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    va_list args;
    va_start(args, number);
    struct perf_event_attr *asked = va_arg(args, void *);
    long rest[5];
    for (int i = 0; i < 5; i++)
        rest[i] = va_arg(args, long);
    va_end(args);
    if (number != SYS_perf_event_open || asked->type != PERF_TYPE_HARDWARE)
        return real(number, asked, rest[0], rest[1], rest[2], rest[3], rest[4]);

    struct perf_event_attr attr = *asked;
    const char *precise = getenv("FAKE_PRECISE");
    unsigned event = (unsigned)attr.config, pmu = (unsigned)(attr.config >> 32);
    if (attr.precise_ip > (precise ? strtol(precise, NULL, 10) : 0) ||
        (event == PERF_COUNT_HW_CACHE_MISSES && attr.sample_period)) {
        errno = EOPNOTSUPP;
        return -1;
    }
    long cpu = pmu ? (long)pmu - 40 : -1;
    if (event == PERF_COUNT_HW_BRANCH_INSTRUCTIONS)
        cpu = 1; /* the test keeps the program on CPU 0 */
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config =
        event == PERF_COUNT_HW_BRANCH_MISSES ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_PAGE_FAULTS;
    attr.precise_ip = 0;
    return real(number, &attr, rest[0], cpu, rest[2], rest[3]);
}
