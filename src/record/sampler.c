#include "record/sampler.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/scope.h"
#include "record/procfs.h"

#define WAKE_UP_DELAY (40 * MILLISECOND)

static struct perf_event_attr doorbell_event(bool at_exec)
{
    struct perf_event_attr attr = count_event(at_exec);
    attr.task = attr.watermark = true;
    attr.wakeup_watermark = 1;
    return attr;
}

static struct perf_event_attr ring_event(const struct sampling *sampling,
                                         const struct ring_plan *plan, bool at_exec)
{
    struct perf_event_attr attr = doorbell_event(at_exec);
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = true;
    /* What is left must last until the scheduler gives us a turn. */
    size_t size = plan->pages * plan->page_size;
    size_t reserve = sampling->counters /* whose samples come in bursts */
                         ? size
                         : (size_t)(WAKE_UP_DELAY / sampling->period_ns + 1) * plan->copy_size;
    if (plan->doorbell)
        attr.wakeup_watermark = (uint32_t)(size - MIN(MAX(reserve, size / 5), size / 2));
    return attr;
}

static struct perf_event_attr timer_event(const struct sampling *sampling,
                                          const struct ring_plan *plan, bool at_exec)
{
    struct perf_event_attr attr = sample_event(sampling->period_ns, plan->copy_size, at_exec);
    attr.config = PERF_COUNT_SW_TASK_CLOCK;
    attr.exclude_kernel = !sampling->kernel;
    attr.wakeup_events = plan->eager;
    return attr;
}

static bool under_seccomp(void)
{
    AUTO(buffer) struct buffer status = {0};
    return procfs_read(getpid(), "status", &status) && strstr((char *)status.bytes, "Seccomp:\t2");
}

static struct error *explain_refusal(int errnum)
{
    long paranoid = procfs_sysctl("perf_event_paranoid", -2);
    if (errnum == EACCES && paranoid > 2)
        return error_new("kernel.perf_event_paranoid is %ld, which forbids all sampling; ask the "
                         "administrator for 'sysctl kernel.perf_event_paranoid=2'",
                         paranoid);
    if (errnum == ENOSYS && !under_seccomp())
        return error_new(
            "this kernel or sandbox has no perf_event_open; use a machine whose kernel "
            "was built with CONFIG_PERF_EVENTS");
    if ((errnum == EPERM || errnum == ENOSYS) && under_seccomp())
        return error_new("a seccomp filter, as containers have, blocks perf_event_open (%s); allow "
                         "that call in the container's profile, or run outside it",
                         strerror(errnum));
    if (errnum == EACCES || errnum == EPERM)
        return error_new("perf_event_open was refused (%s) although kernel.perf_event_paranoid is "
                         "%ld; ask the administrator whether SELinux or a sandbox forbids it",
                         strerror(errnum), paranoid);
    return error_new("perf_event_open failed (%s); rankprof needs Linux 4.18 or later",
                     strerror(errnum));
}

struct error *sampling_probe(struct sampling *sampling, unsigned rate)
{
    const struct ring_plan plan = {.pages = 1, .copy_size = 512};
    for (int kernel = 1; kernel >= 0; kernel--) {
        *sampling = (struct sampling){SECOND / rate, kernel, .max_rate = sampling_max_rate()};
        AUTO_CLOSE int fd = event_open(timer_event(sampling, &plan, true), 0);
        if (fd >= 0)
            return NULL;
    }
    *sampling = (struct sampling){0};
    return explain_refusal(errno);
}

unsigned sampling_max_rate(void)
{
    /* The cap is enforced in whole samples per tick, so stay clear of it. */
    long cap = procfs_sysctl("perf_event_max_sample_rate", 100000);
    return (unsigned)MIN(MAX(cap / 2, 1), SAMPLING_MAX_RATE);
}

double sampling_counter_rate(const struct sampling *sampling)
{
    return MIN(sampling->counters, 2) * (double)SECOND / (double)sampling->period_ns;
}

static struct error *timer_open(struct sampler *sampler, const struct sampling *sampling, pid_t tid,
                                bool at_exec)
{
    sampler->timer_fd = event_open(timer_event(sampling, &sampler->plan, at_exec), tid);
    if (sampler->timer_fd < 0 || ioctl(sampler->timer_fd, PERF_EVENT_IOC_SET_OUTPUT, sampler->fd))
        return error_from_errno("perf_event_open");
    return NULL;
}

static struct error *sampler_open(struct sampler *sampler, const struct sampling *sampling,
                                  pid_t tid, bool at_exec)
{
    if ((sampler->fd = event_open(ring_event(sampling, &sampler->plan, at_exec), tid)) < 0)
        return error_from_errno("perf_event_open");
    TRY(ring_init(&sampler->ring, sampler->fd, sampler->plan.pages, true));
    TRY(timer_open(sampler, sampling, tid, at_exec));
    if (!sampler->plan.doorbell)
        return NULL;
    if ((sampler->doorbell_fd = event_open(doorbell_event(at_exec), tid)) < 0)
        return error_from_errno("perf_event_open");
    return ring_init(&sampler->doorbell, sampler->doorbell_fd, 1, false);
}

struct error *sampler_init(struct sampler *sampler, const struct sampling *sampling, pid_t tid,
                           struct ring_plan plan, bool at_exec)
{
    for (;;) {
        *sampler = SAMPLER_CLOSED;
        sampler->plan = plan;
        struct error *error = sampler_open(sampler, sampling, tid, at_exec);
        if (!error)
            return NULL;
        sampler_deinit(sampler);
        /* The user's other jobs draw on the same allowance. */
        if ((error->errnum != EPERM && error->errnum != ENOMEM) || !ring_plan_halve(&plan))
            return error;
        error_free(error);
    }
}

struct error *sampler_retime(struct sampler *sampler, const struct sampling *sampling, pid_t tid,
                             struct ring_plan plan)
{
    sampler->plan.copy_size = MIN(plan.copy_size, ring_plan_max_copy(&sampler->plan));
    sampler->plan.eager = plan.eager && sampler->plan.doorbell;
    scope_close(&sampler->timer_fd);
    struct error *error = timer_open(sampler, sampling, tid, false);
    if (error)
        sampler_deinit(sampler);
    return error;
}

void sampler_deinit(struct sampler *sampler)
{
    scope_close(&sampler->timer_fd);
    ring_deinit(&sampler->ring);
    ring_deinit(&sampler->doorbell);
    scope_close(&sampler->fd);
    scope_close(&sampler->doorbell_fd);
}

uint64_t sampler_span_ns(const struct sampler *sampler, const struct sampling *sampling,
                         size_t bytes)
{
    const size_t samples = bytes / (sampler->plan.copy_size + SAMPLER_RECORD_MARGIN);
    return sampling->counters ? 0 : samples * sampling->period_ns;
}

uint64_t sampler_patience_ns(const struct sampler *sampler, const struct sampling *sampling)
{
    if (sampler->fd < 0 || !sampler->plan.doorbell || sampler->plan.eager)
        return 0;
    return subtract_or_zero(sampler_span_ns(sampler, sampling, sampler->ring.size), WAKE_UP_DELAY);
}

bool sampler_has_rung(struct sampler *sampler)
{
    const uint64_t before = sampler->doorbell.head;
    ring_refresh(&sampler->doorbell);
    return sampler->doorbell.head != before;
}

uint64_t sampler_on_cpu_ns(const struct sampler *sampler)
{
    struct event_reading reading;
    return event_read(sampler->timer_fd, &reading) ? reading.count : 0;
}
