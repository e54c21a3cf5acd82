/* Keeps a trace within the memory that this process can have. */
#include <math.h>
#include <sys/resource.h>

#include "base/scope.h"
#include "trace/builder.h"

/* The events get this part of it. The rest is for pairing them, and for whatever uses them. */
#define SHARE 3
/* So that there are fewer than 2^32 of anything. */
#define MOST_BYTES (90000 * MIB)
/* Around a window of time, for the other ends of its messages and for calendars that differ. */
#define MARGIN 0.1

/* UINT64_MAX if the file is missing, or says "max". */
static uint64_t number_in(const char *folder, const char *group, const char *name)
{
    char path[PATH_MAX], text[32];
    if (snprintf(path, sizeof path, "%s%s/%s", folder, group, name) >= (int)sizeof path)
        return UINT64_MAX;
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    uint64_t number = file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    return number ? number : UINT64_MAX;
}

/* Login nodes and jobs are limited this way, by the process's group or one above it. */
static uint64_t control_group_limit(void)
{
    AUTO_FCLOSE FILE *file = fopen("/proc/self/cgroup", "re");
    uint64_t limit = UINT64_MAX;
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        const bool is_old = strstr(line, ":memory:");
        char *group = strchr(line, '/');
        if (!group || !(is_old || text_starts_with(line, "0::")))
            continue;
        group[strcspn(group, "\n")] = 0;
        for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
            *end = 0;
            uint64_t bytes =
                is_old ? number_in("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes")
                       : number_in("/sys/fs/cgroup", group, "memory.max");
            limit = MIN(limit, bytes);
        }
    }
    return limit;
}

static uint64_t memory_allowed(void)
{
    uint64_t bytes = control_group_limit();
    const long pages = sysconf(_SC_PHYS_PAGES);
    if (pages > 0)
        bytes = MIN(bytes, (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE));
    struct rlimit limits[3] = {0};
    if (getrlimit(RLIMIT_AS, &limits[0]) || getrlimit(RLIMIT_DATA, &limits[1]) ||
        getrlimit(RLIMIT_RSS, &limits[2]))
        return bytes;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        bytes = MIN(bytes, limits[i].rlim_cur);
    return bytes;
}

static struct error *refuse(const struct trace_room *room, const char *what, double bytes,
                            const char *fix)
{
    return error_new("%s needs %.0f MB of memory, and there are %.0f MB here; %suse a machine with "
                     "more, or record less with prof-run --trace-limit or --trace-filter",
                     what, ceil(bytes * SHARE / 1e6), floor((double)room->limit * SHARE / 1e6),
                     fix);
}

static const char narrow[] = "export a smaller part with --rank or --time, ";

/* One that cannot be measured cannot be read either, which is told later. */
static uint64_t measure(const struct launch *launch, uint32_t number)
{
    AUTO(launch_trace) struct launch_trace file = {0};
    AUTO_ERROR struct error *error = launch_open_trace(launch, number, &file);
    uint64_t bytes = 0;
    if (!error)
        error = rank_trace_measure(file.fd, file.offset, file.size, &bytes);
    return error ? 0 : bytes;
}

/* Returns its part of the run. */
static double plan_window(struct trace_room *room, const struct profile *profile)
{
    const struct window window = profile->selection->window;
    const double length = seconds_of(
        subtract_or_zero(profile->survey.ended_unix_ns, profile->survey.started_unix_ns));
    const double width = fmin(window.to, length) - window.from;
    room->drops_time = true;
    room->from = trace_time_of(window.from - MARGIN * width);
    room->to = trace_time_of(window.to + MARGIN * width);
    return length > 0 ? width / length : 1;
}

struct error *room_plan(struct trace_room *room, const struct profile *profile)
{
    const struct selection *selection = profile->selection;
    const double limit = (double)(room->limit = MIN(memory_allowed() / SHARE, MOST_BYTES));
    double all = 0, selected = 0, largest = 0;
    vector_for_each (number, &profile->launch->traced) {
        const bool is_selected = spans_admit(&selection->ranks, *number);
        const double bytes =
            is_selected || profile->every_rank ? (double)measure(profile->launch, *number) : 0;
        all += bytes;
        selected += is_selected ? bytes : 0;
        largest = fmax(largest, is_selected ? bytes : 0);
    }
    if (all <= limit)
        return NULL;
    room->drops_ranks = selected < all;
    if (selected <= limit)
        return NULL;
    /* A rank is read whole before it is cut down, and nothing else needs room at that time. */
    if (largest > limit * (SHARE - 1))
        return refuse(room, "the trace of one rank", largest / (SHARE - 1), "");
    if (selection->timed)
        selected *= plan_window(room, profile);
    return selected <= limit ? NULL : refuse(room, "the trace", selected, narrow);
}

#define BYTES_OF(list) ((list).count * sizeof *(list).items)

struct error *room_charge(struct trace_room *room, const struct trace_rank *rank)
{
    room->used += BYTES_OF(rank->operations);
    vector_for_each (thread, &rank->threads)
        room->used += BYTES_OF(thread->events.calls) + BYTES_OF(thread->events.regions) +
                      BYTES_OF(thread->events.waits) + BYTES_OF(thread->events.samples);
    /* A window can be busier than the average, and a running job's trace grows. */
    if (room->used <= room->limit + room->limit / 4)
        return NULL;
    return refuse(room, "the part of the trace read so far", (double)room->used, narrow);
}
