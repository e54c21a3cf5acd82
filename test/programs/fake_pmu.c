/*
 * Preloaded into prof-run, it plays a PMU on which every hardware event counts page faults:
 *   - on the PMU of type 40 + N they count on CPU N alone, as on one kind of core;
 *   - branch-misses opens and counts nothing, and branches is never given a turn;
 *   - cache-misses, and what counts on one CPU, can be read, but not sampled;
 *   - as before Linux 6.2, they cannot share a ring with a software event.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_hardware[4096];

static long opened(long fd, bool hardware)
{
    if (fd >= 0 && fd < 4096)
        is_hardware[fd] = hardware;
    return fd;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list args;
    va_start(args, request);
    long argument = va_arg(args, long);
    va_end(args);
    if (request == PERF_EVENT_IOC_SET_OUTPUT && is_hardware[fd] != is_hardware[(int)argument]) {
        errno = EINVAL;
        return -1;
    }
    return ((int (*)(int, unsigned long, ...))dlsym(RTLD_NEXT, "ioctl"))(fd, request, argument);
}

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
    if (number != SYS_perf_event_open)
        return real(number, asked, rest[0], rest[1], rest[2], rest[3], rest[4]);
    if (asked->type != PERF_TYPE_HARDWARE)
        return opened(real(number, asked, rest[0], rest[1], rest[2], rest[3], rest[4]), false);

    struct perf_event_attr attr = *asked;
    unsigned event = (unsigned)attr.config, pmu = (unsigned)(attr.config >> 32);
    long cpu = pmu ? (long)pmu - 40 : -1;
    if (event == PERF_COUNT_HW_BRANCH_INSTRUCTIONS)
        cpu = 1; /* the test keeps the program on CPU 0 */
    if (attr.sample_period && (cpu >= 0 || event == PERF_COUNT_HW_CACHE_MISSES)) {
        errno = EOPNOTSUPP;
        return -1;
    }
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config =
        event == PERF_COUNT_HW_BRANCH_MISSES ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_PAGE_FAULTS;
    attr.precise_ip = 0;
    attr.sample_period = attr.sample_period ? 101 : 0; /* it was chosen for cycles */
    return opened(real(number, &attr, rest[0], cpu, rest[2], rest[3]), true);
}
