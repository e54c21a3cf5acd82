/* Machines that exist only as a proc and a sys folder, with a kernel that a test can steer. */
#ifndef RANKPROF_TEST_EVENTS_MADE_UP_H
#define RANKPROF_TEST_EVENTS_MADE_UP_H

#include "../base/check.h"
#include "events/events.h"

#define X86(vendor, family, model)                                                                 \
    "processor\t: 0\nvendor_id\t: " vendor "\ncpu family\t: " #family "\nmodel\t\t: " #model       \
    "\nmodel name\t: made up\n"
#define INTEL(model) X86("GenuineIntel", 6, model)
#define AMD(family, model) X86("AuthenticAMD", family, model)
#define ARM(implementer, part)                                                                     \
    "processor\t: 0\nCPU implementer\t: " #implementer "\nCPU architecture: 8\nCPU part\t: " #part \
    "\n"

#define SKYLAKE INTEL(85)
#define ZEN2 AMD(23, 49)
#define A64FX ARM(0x46, 0x001)

#define PMUS "sys/bus/event_source/devices/"

/* The fixtures of each test: an empty machine on Linux 6.1 at perf_event_paranoid 2. */
int made_up_setup(void **state);
int made_up_teardown(void **state);
#define MACHINE_TEST(name) cmocka_unit_test_setup_teardown(name, made_up_setup, made_up_teardown)

void put_file(const char *path, const char *line);
/* Sets cpuinfo, and adds one core PMU. */
void put_cpu(const char *cpuinfo);
/* P cores 0-7 of type 4, and E cores 8-15 of type 10. */
void put_hybrid(const char *binding);

/* Returns errno or 0. `members` counts the group that the event would join. NULL opens all. */
extern int (*refuse)(const struct perf_event_attr *attr, unsigned members);
/* What an open event reads. NULL gives 1. */
extern uint64_t (*reading)(const struct perf_event_attr *attr);

extern const struct perf_event_attr sampling;

/* An empty set for the machine as its files are now. It lasts until the next, or the teardown. */
struct event_set *fresh_set(void);
/* The same with the events added, and then probed. */
struct event_set *added(const char *list);
struct event_set *probed(const char *list);

const struct rank_event *event_at(const struct event_set *set, size_t n);
/* Of the n-th event's first term. */
const struct counter *counter_at(const struct event_set *set, size_t n);

#define assert_holds(text, words) REQUIRE(strstr(text, words), "\"%s\" lacks \"%s\"", text, words)

#endif
