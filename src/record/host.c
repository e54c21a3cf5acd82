#include "record/host.h"

#include <sys/resource.h>
#include <sys/timerfd.h>
#include <sys/utsname.h>

#include "base/buffer.h"
#include "base/numbers.h"
#include "base/scope.h"
#include "record/clock.h"

#define TRIALS 5
#define MOST_TRIES 40 /* a busy hypervisor delivers many timers too late to be seen */
#define TIMER_DELAY (12 * MICROSECOND)
#define SHORTEST_WATCH (TIMER_DELAY + 5 * MICROSECOND)
#define LONGEST_WATCH (50 * MICROSECOND)
#define LEAST_READS_IN_INTERRUPT 16

void host_raise_limit(unsigned resource)
{
    struct rlimit limit;
    if (!getrlimit(resource, &limit))
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

struct error *host_format_cpus(const cpu_set_t *cpus, size_t size, char **text)
{
    TRY(text_set(text, "%s", ""));
    for (size_t cpu = 0; cpu < size * 8; cpu++) {
        if (!CPU_ISSET_S(cpu, size, cpus))
            continue;
        size_t first = cpu;
        while (CPU_ISSET_S(cpu + 1, size, cpus))
            cpu++;
        TRY(text_set(text, "%s%s%zu", *text, **text ? "," : "", first));
        if (cpu > first)
            TRY(text_set(text, "%s-%zu", *text, cpu));
    }
    return NULL;
}

/* The rest of the environment can hold secrets, and profiles get passed around. */
static bool steers_threading(const char *entry)
{
    static const char *const prefixes[] = {"OMP_", "GOMP_", "KMP_",
                                           "OPENBLAS_NUM_THREADS=", "MKL_NUM_THREADS="};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(entry, prefixes[i]))
            return true;
    return false;
}

uint64_t host_busy_ns(void)
{
    enum {
        IDLE = 3,
        IO_WAIT,
        COLUMNS = 8
    }; /* the later ones are within these */
    cpu_set_t cpus[4];
    AUTO(buffer) struct buffer text = {0};
    AUTO_ERROR struct error *error = buffer_add_file(&text, "/proc/stat", 16 * MIB);
    if (error || sched_getaffinity(0, sizeof cpus, cpus))
        return 0;
    uint64_t ticks = 0;
    for (char *at = (char *)text.bytes; (at = strstr(at, "\ncpu"));) {
        const size_t cpu = strtoull(at + 4, &at, 10);
        for (int column = 0; column < COLUMNS && CPU_ISSET_S(cpu, sizeof cpus, cpus); column++) {
            const uint64_t value = strtoull(at, &at, 10);
            ticks += column == IDLE || column == IO_WAIT ? 0 : value;
        }
    }
    return ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

struct trial {
    uint64_t interrupt_ns, read_ps;
};

/* Watches the clock while a timer goes off. The longest gap between readings is its interrupt.
 * Gives zeroes if none stands out. */
static struct trial watch_timer(int timer)
{
    if (timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = TIMER_DELAY}, NULL))
        return (struct trial){0};
    const uint64_t start = clock_read(CLOCK_MONOTONIC);
    for (uint64_t last = 0, longest = 0, others = 0; last < LONGEST_WATCH; others++) {
        const uint64_t now = clock_read(CLOCK_MONOTONIC) - start;
        longest = MAX(longest, now - last);
        last = now;
        if (now >= SHORTEST_WATCH && longest * others > LEAST_READS_IN_INTERRUPT * (now - longest))
            return (struct trial){longest, 1000 * (now - longest) / others};
    }
    return (struct trial){0};
}

static int by_interrupt(const void *one, const void *other)
{
    const struct trial *a = one, *b = other;
    return COMPARE(a->interrupt_ns, b->interrupt_ns);
}

/* An interrupt takes several times as long in a virtual machine, so no constant would do. */
static void time_interrupt(struct rank_info *info)
{
    AUTO_CLOSE int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct trial trials[TRIALS];
    size_t count = 0;
    for (size_t tries = 0; tries < MOST_TRIES && count < TRIALS; tries++) {
        trials[count] = watch_timer(timer);
        count += trials[count].interrupt_ns != 0;
    }
    qsort(trials, count, sizeof *trials, by_interrupt);
    info->interrupt_ns = trials[count / 2].interrupt_ns;
    info->clock_read_ps = trials[count / 2].read_ps;
}

struct error *host_describe(struct rank_info *info)
{
    struct utsname names;
    if (uname(&names))
        return error_from_errno("uname");
    TRY(text_set(&info->host, "%s", names.nodename));
    TRY(text_set(&info->machine, "%s", names.machine));
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    info->host_cpus = (uint64_t)MAX(online, 0);
    time_interrupt(info);
    info->directory = getcwd(NULL, 0);
    cpu_set_t cpus[4];
    if (!sched_getaffinity(0, sizeof cpus, cpus))
        TRY(host_format_cpus(cpus, sizeof cpus, &info->cpus));
    for (char **entry = environ; *entry; entry++)
        if (steers_threading(*entry))
            TRY(text_list_add(&info->environment, "%s", *entry));
    return NULL;
}
