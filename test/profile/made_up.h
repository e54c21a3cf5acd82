/*
 * Launches made up from text, and a symbolizer that knows them, so that tests can do the arithmetic
 * by hand. A path is frames with ";" between them, the root first. A frame is "?" for the unknown
 * one, or "MODULE!PLACE", with more places after "+" for inlined calls. A place is "FUNCTION" or
 * "FUNCTION@FILE:LINE". Functions are one if module, name and file agree.
 */
#ifndef RANKPROF_TEST_PROFILE_MADE_UP_H
#define RANKPROF_TEST_PROFILE_MADE_UP_H

#include "../base/check.h"
#include "analysis/analysis.h"

#define MADE_UP_PERIOD (10 * MILLISECOND)
#define MADE_UP_START (1000000000 * SECOND)

/* Setup and teardown for cmocka: an empty current folder, and no report. */
int made_up_begin(void **state);
int made_up_end(void **state);
#define MADE_UP_TEST(name) cmocka_unit_test_setup_teardown(name, made_up_begin, made_up_end)

uint64_t ns_of(double seconds);
struct rank *current_rank(void);
struct rank_thread *last_thread(void);

/* Each of these adds to the rank or thread that was started last. Times are seconds. */
struct rank *start_rank(uint32_t number, uint32_t ranks, double wall);
struct rank_thread *start_thread(uint64_t pid, uint64_t tid, double start, double end);
void spend(int state, double seconds);
/* A frame that was named before is the same one. */
uint32_t frame_at(const char *frame);
uint32_t node_at(const char *path);
/* Also makes it a rank whose MPI calls were counted. */
uint32_t site_at(const char *function, const char *frame);
/* `count` calls of equal length. The result is valid until the next. */
struct rank_calls *calls(const char *function, const char *frame, uint64_t count, double seconds);
void sample(enum rank_metric metric, const char *path, uint64_t samples);
void moment(enum rank_metric metric, const char *path, double time, double value);
void mark(double time, double user, double blocked);
/* `terms` is as in "0:1 2:-4": counters by index, which it adds, and their weights. A rank's events
 * come before its threads. */
void event(const char *name, const char *role, const char *terms);
void failed_event(const char *name, const char *role, const char *problem);
void count(uint32_t counter, uint64_t value, double enabled, double running);
/* Samples that each stand for `period` events. */
void hit(uint32_t counter, const char *path, uint64_t samples, uint64_t period);
/* Writes it into prof.out/LAUNCH. */
void save_rank(const char *launch);

/* An answer about the newest launch, valid until the next. `selection` may be NULL. */
struct table *ask(const struct view *view, const struct selection *selection, const char *argument);
/* The same with the options in `question`. */
struct table *ask_with(const struct view *view, const struct selection *selection,
                       struct question question);
const struct profile *answer_profile(void);
const struct quality *answer_quality(void);
bool warned_of(const char *words);
size_t look_ups(void);

/* The first row with that text in a column. */
size_t row_with(const struct table *table, const char *key, const char *text);
double number_at(const struct table *table, size_t row, const char *key);
const char *text_at(const struct table *table, size_t row, const char *key);

#define assert_near(actual, expected)                                                              \
    do {                                                                                           \
        double got = (actual), wanted = (expected);                                                \
        REQUIRE(got - wanted < 1e-6 && wanted - got < 1e-6, "%s is %.9g, not %.9g", #actual, got,  \
                wanted);                                                                           \
    } while (0)

#endif
