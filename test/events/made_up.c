#include "made_up.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int (*refuse)(const struct perf_event_attr *attr, unsigned members);
uint64_t (*reading)(const struct perf_event_attr *attr);

const struct perf_event_attr sampling = {
    .size = sizeof sampling, .sample_type = PERF_SAMPLE_IP, .sample_period = 1000};

static char root[32];
static struct event_set current;

int made_up_setup(__attribute__((unused)) void **state)
{
    refuse = NULL;
    reading = NULL;
    snprintf(root, sizeof root, "/tmp/machine-XXXXXX");
    assert_non_null(mkdtemp(root));
    put_file(PMUS "software/type", "1");
    put_file("proc/sys/kernel/osrelease", "6.1.0-9-amd64");
    put_file("proc/sys/kernel/perf_event_paranoid", "2");
    return 0;
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int kind, __attribute__((unused)) struct FTW *place)
{
    return remove(path);
}

int made_up_teardown(__attribute__((unused)) void **state)
{
    event_set_deinit(&current);
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void put_file(const char *path, const char *line)
{
    char full[256];
    snprintf(full, sizeof full, "%s/%s", root, path);
    for (char *slash = full + 1; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(full, 0700);
    }
    FILE *file = fopen(full, "w");
    REQUIRE(file, "cannot write %s", full);
    fprintf(file, "%s\n", line);
    assert_int_equal(fclose(file), 0);
}

void put_cpu(const char *cpuinfo)
{
    put_file("proc/cpuinfo", cpuinfo);
    put_file(PMUS "cpu/type", strstr(cpuinfo, "vendor_id") ? "4" : "8");
}

void put_hybrid(const char *binding)
{
    char status[80];
    snprintf(status, sizeof status, "Cpus_allowed:\tffff\nCpus_allowed_list:\t%s", binding);
    put_file("proc/self/status", status);
    put_file("proc/cpuinfo", INTEL(151));
    put_file(PMUS "cpu_core/type", "4");
    put_file(PMUS "cpu_core/cpus", "0-7");
    put_file(PMUS "cpu_atom/type", "10");
    put_file(PMUS "cpu_atom/cpus", "8-15");
}

static int made_up_open(const struct perf_event_attr *attr, int group)
{
    static unsigned members;
    members = group < 0 ? 0 : members + 1;
    int errnum = refuse ? refuse(attr, members) : 0;
    if (errnum)
        return -errnum;
    int ends[2];
    uint64_t value = reading ? reading(attr) : 1;
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], &value, sizeof value), sizeof value);
    close(ends[1]);
    return ends[0];
}

struct event_set *fresh_set(void)
{
    event_set_deinit(&current);
    machine_read(&current.machine, root);
    current.machine.open = made_up_open;
    return &current;
}

struct event_set *added(const char *list)
{
    assert_ok(event_set_add(fresh_set(), list));
    return &current;
}

struct event_set *probed(const char *list)
{
    assert_ok(event_set_probe(added(list), &sampling));
    return &current;
}

const struct rank_event *event_at(const struct event_set *set, size_t n)
{
    REQUIRE(n < set->events.count, "there are only %zu events", set->events.count);
    return &set->events.items[n];
}

const struct counter *counter_at(const struct event_set *set, size_t n)
{
    const struct rank_event *event = event_at(set, n);
    REQUIRE(event->terms.count, "%s has no counter: %s", event->name, event->problem);
    return &set->counters.items[event->terms.items[0].counter];
}
