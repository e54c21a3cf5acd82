#include "record/perf_event.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "unwind/arch.h"

/* Events that share a ring must agree on the clock and on how records end. */
struct perf_event_attr count_event(bool at_exec)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .exclude_kernel = true,
        .exclude_hv = true,
        .disabled = at_exec,
        .enable_on_exec = at_exec,
        .sample_type = PERF_SAMPLE_TIME,
        .read_format =
            PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
}

/* Not PERF_SAMPLE_PERIOD, which makes a software event take a sample every time. */
struct perf_event_attr sample_event(uint64_t period, size_t copy_size, bool at_exec)
{
    struct perf_event_attr attr = count_event(at_exec);
    attr.sample_period = period;
    attr.sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = ARCH_PERF_REGISTERS;
    attr.sample_stack_user = (uint32_t)copy_size;
    return attr;
}

struct perf_event_attr trial_event(void)
{
    struct perf_event_attr attr = sample_event(10000019, 512, false);
    attr.disabled = true;
    return attr;
}

int event_open(struct perf_event_attr attr, pid_t tid)
{
    return (int)syscall(SYS_perf_event_open, &attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool event_read(int fd, struct event_reading *reading)
{
    return fd >= 0 && read(fd, reading, sizeof *reading) == sizeof *reading;
}
