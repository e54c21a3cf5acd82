#include "record/check.h"

#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/scope.h"
#include "events/trial.h"
#include "record/clock.h"
#include "record/host.h"
#include "record/live_memory.h"
#include "record/procfs.h"
#include "record/sampler.h"

#define OK "ok"
#define LIMITED "limited"
#define FAILED "FAILED"

PRINTF_LIKE(4, 5)
static void say(FILE *out, const char *verdict, const char *part, const char *format, ...)
{
    fprintf(out, "%-8s %-15s ", verdict, part);
    va_list args;
    va_start(args, format);
    vfprintf(out, format, args);
    va_end(args);
    fputc('\n', out);
}

static bool samples_arrive(struct sampler *sampler, uint64_t period_ns)
{
    uint64_t until = clock_read(CLOCK_THREAD_CPUTIME_ID) + 10 * period_ns + 100 * MILLISECOND;
    while (clock_read(CLOCK_THREAD_CPUTIME_ID) < until)
        for (int spin = 0; spin < 100000; spin++)
            if (ring_refresh(&sampler->ring) < sampler->ring.size)
                return true;
    return false;
}

static bool check_rings(const struct job *job, const struct sampling *sampling, FILE *out)
{
    host_raise_limit(RLIMIT_MEMLOCK);
    struct budget budget = budget_estimate(job->identity.local_ranks, sampling->period_ns);
    AUTO(sampler) struct sampler sampler = SAMPLER_CLOSED;
    AUTO_ERROR struct error *error =
        sampler_init(&sampler, sampling, 0, budget_plan(&budget, 16 * KIB, false), false);
    if (error) {
        say(out, FAILED, "sampling", "%s; raise 'ulimit -l' or kernel.perf_event_mlock_kb",
            error->message);
        return false;
    }
    if (!samples_arrive(&sampler, sampling->period_ns)) {
        say(out, FAILED, "sampling", "the timer opens but never fires, as in some sandboxes");
        return false;
    }
    say(out, OK, "sampling", "timer samples arrive, at %u Hz",
        (unsigned)(SECOND / sampling->period_ns));
    bool roomy = sampler.plan.pages == budget.wanted_pages;
    say(out, roomy ? OK : LIMITED, "locked memory", "%zu KiB for each of %zu threads%s",
        sampler.ring.size / KIB, budget.threads,
        roomy ? "" : "; profiling would cost less with a higher 'ulimit -l'");
    return true;
}

static struct error *check_event(const char *name, FILE *out)
{
    AUTO(event_set) struct event_set set = {0};
    struct perf_event_attr attr = trial_event();
    TRY(event_set_add(&set, name));
    TRY(event_set_probe(&set, &attr));
    const char *problem = set.events.items[0].problem;
    if (!*problem && !set.counters.items[0].software && !trial_counts(&set))
        problem = "opens, but stayed 0 in a short trial, so this CPU may not implement it";
    say(out, *problem ? LIMITED : OK, "events", "%s: %s", name, *problem ? problem : "counts");
    return NULL;
}

/* Those asked for with -e, or else the one that every PMU has. */
static struct error *check_events(const struct event_set *asked, FILE *out)
{
    vector_for_each (event, &asked->events)
        TRY(check_event(event->name, out));
    return asked->events.count ? NULL : check_event("cycles", out);
}

static bool check_sampling(const struct job *job, FILE *out)
{
    struct sampling sampling;
    AUTO_ERROR struct error *error = sampling_probe(&sampling, MIN(job->rate, sampling_max_rate()));
    if (error) {
        say(out, FAILED, "sampling", "%s", error->message);
        return false;
    }
    if (!check_rings(job, &sampling, out))
        return false;
    if (sampling.kernel)
        say(out, OK, "kernel time", "charged to the line that caused it");
    else
        say(out, LIMITED, "kernel time",
            "measured, but with no call path; that needs kernel.perf_event_paranoid=1");
    if ((error = check_events(job->events, out)))
        say(out, LIMITED, "events", "%s", error->message);
    return true;
}

static void check_child(pid_t child, FILE *out)
{
    AUTO_CLOSE int schedstat_fd = procfs_open(child, child, "schedstat");
    AUTO_CLOSE int syscall_fd = procfs_open(child, child, "syscall");
    struct procfs_schedstat schedstat;
    if (procfs_schedstat(schedstat_fd, &schedstat))
        say(out, OK, "CPU waits", "told apart from blocked time");
    else
        say(out, LIMITED, "CPU waits", "count as blocked; the kernel lacks CONFIG_SCHED_INFO");

    static const uint64_t known = 0x72616e6b70726f66;
    uint64_t sp, pc;
    bool readable = live_memory_holds(child, &(struct live_word){(uintptr_t)&known, known}, 1);
    long scope = procfs_sysctl("yama/ptrace_scope", 0);
    if (readable && procfs_syscall(syscall_fd, &sp, &pc) != PROCFS_HIDDEN)
        say(out, OK, "call paths", "deep stacks and blocked threads can be read");
    else
        say(out, LIMITED, "call paths", "deep stacks are cut and blocked time has none; %s",
            scope > 1 ? "ask for 'sysctl kernel.yama.ptrace_scope=1'"
                      : "a sandbox forbids process_vm_readv or ptrace");
}

static bool check_access(FILE *out)
{
    fflush(out);
    pid_t child = fork();
    if (!child) {
        clock_sleep(10 * SECOND);
        _exit(0);
    }
    if (child < 0) {
        say(out, FAILED, "processes", "%s; see 'ulimit -u'", strerror(errno));
        return false;
    }
    check_child(child, out);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return true;
}

static bool check_folder(const char *output, FILE *out)
{
    AUTO_FREE char *copy = strdup(output);
    char *existing = copy;
    while (existing && access(existing, F_OK) && errno == ENOENT && strcmp(existing, ".") != 0)
        existing = dirname(existing);
    struct stat status;
    struct statvfs space;
    const char *problem = NULL;
    if (!existing || stat(existing, &status) || statvfs(existing, &space))
        problem = strerror(errno);
    else if (!S_ISDIR(status.st_mode))
        problem = strerror(ENOTDIR);
    else if (access(existing, W_OK | X_OK))
        problem = strerror(errno);
    else if (space.f_blocks && !space.f_bavail)
        problem = strerror(ENOSPC);
    if (problem)
        say(out, FAILED, "output folder", "%s: %s; choose another with -o", output, problem);
    else
        say(out, OK, "output folder", "%s can be written", output);
    return !problem;
}

static bool check_probe(const struct preload_memory *memory, const char *part, FILE *out)
{
    if (memory->is_wanted)
        say(out, memory->variable ? OK : FAILED, part, "%s",
            memory->variable ? "can be recorded, if the program is linked dynamically"
                             : memory->failure);
    return !memory->failure;
}

/* Those that were asked for. */
static bool check_probes(const struct job *job, FILE *out)
{
    struct preload preload = {.io.is_wanted = job->preload.io.is_wanted,
                              .heap.is_wanted = job->preload.heap.is_wanted};
    preload_prepare(&preload, "");
    const bool has_io = check_probe(&preload.io, "file I/O", out);
    const bool has_heap = check_probe(&preload.heap, "heap", out);
    if (preload.paths.failure)
        say(out, LIMITED, "callers", "%s", preload.paths.failure);
    return has_io && has_heap;
}

bool check_machine(const struct job *job, FILE *out)
{
    struct utsname names;
    if (!uname(&names))
        say(out, OK, "machine", "%s, Linux %s on %s", names.nodename, names.release, names.machine);
    const struct identity *identity = &job->identity;
    if (identity->launched)
        say(out, OK, "launcher", "%s, launch %s", identity->launcher, identity->launch);
    else
        say(out, OK, "launcher",
            "none; compute nodes can differ, so try 'mpirun prof-run --check'");
    bool works = check_sampling(job, out);
    works &= check_access(out);
    works &= check_probes(job, out);
    return check_folder(job->output, out) && works;
}
