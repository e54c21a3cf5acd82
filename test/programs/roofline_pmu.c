/*
 * Preloaded into prof-run, it plays a Skylake-SP on which a scalar operation is a nanosecond of CPU
 * time, and a miss of the last cache is a page fault. Its other events count nothing.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SCALAR_OPERATIONS 0x03c7

FILE *fopen64(const char *path, const char *mode)
{
    static char cpu[] = "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 85\n";
    if (!strcmp(path, "/proc/cpuinfo"))
        return fmemopen(cpu, strlen(cpu), "r");
    return ((FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "fopen64"))(path, mode);
}

/* The periods stay short, so that a brief run has enough samples for ratios. */
int ioctl(int fd, unsigned long request, ...)
{
    va_list list;
    va_start(list, request);
    void *argument = va_arg(list, void *);
    va_end(list);
    return request == PERF_EVENT_IOC_PERIOD ? 0 : (int)syscall(SYS_ioctl, fd, request, argument);
}

static void play(struct perf_event_attr *attr)
{
    const __u64 code = attr->config;
    attr->type = PERF_TYPE_SOFTWARE;
    attr->config = code == SCALAR_OPERATIONS            ? PERF_COUNT_SW_CPU_CLOCK
                   : code == PERF_COUNT_HW_CACHE_MISSES ? PERF_COUNT_SW_PAGE_FAULTS
                                                        : PERF_COUNT_SW_DUMMY;
    if (attr->sample_period)
        attr->sample_period = code == SCALAR_OPERATIONS ? 1000000 : 17;
}

long syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[5];
    for (int i = 0; i < 5; i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    struct perf_event_attr *asked = first, played;
    if (number == SYS_perf_event_open &&
        (asked->type == PERF_TYPE_RAW || asked->type == PERF_TYPE_HARDWARE)) {
        played = *asked;
        play(&played);
        first = &played;
    }
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return real(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
