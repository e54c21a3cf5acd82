/*
 * Traced launches made up by hand, on top of ../profile/made_up.h, whose setup, frames and `ask`
 * work here too. Times are true seconds from the launch's start, whatever a rank's clock says.
 *
 *     start_traced_rank(0, 2, 1.0, "host");
 *     traced_send("app!main@a.c:7", 1, 0, 8, 0.5, 0.6);
 *     save_traced_rank("run");
 *     ...
 *     const struct trace *trace = load_trace(NULL);
 */
#ifndef RANKPROF_TEST_TRACE_MADE_UP_TRACE_H
#define RANKPROF_TEST_TRACE_MADE_UP_TRACE_H

#include "../profile/made_up.h"
#include "trace/trace.h"

int made_up_trace_end(void **state);
#define MADE_UP_TRACE_TEST(name)                                                                   \
    cmocka_unit_test_setup_teardown(name, made_up_begin, made_up_trace_end)

/* With a main thread that lives as long as it does, and the world as its communicator 0. */
struct rank_trace *start_traced_rank(uint32_t number, uint32_t ranks, double wall,
                                     const char *host);
struct rank_trace *current_trace(void);
/* Later events are of that thread. It is added if it is the next; the main one is 0. */
void on_thread(uint32_t thread);
/* Later operations are on that communicator. The first adds one, and returns its index. */
uint32_t on_new_communicator(uint64_t id, uint32_t size, uint32_t rank);
void on_communicator(uint32_t index);

/* A thread's calls, and a rank's operations, must be added in the order of their starts. An
 * operation is returned as its index. */
struct call_index traced_call(const char *function, const char *frame, double entered, double left);
/* These two start one, and leave it open. */
uint32_t post_message(struct call_index call, enum meeting_part part, int32_t peer, int32_t tag,
                      uint64_t bytes);
/* `root` is negative if there is none. Each communicator counts its own. */
uint32_t post_collective(struct call_index call, enum meeting_part part, int32_t root,
                         uint64_t bytes);
void complete(uint32_t operation, struct call_index call);
struct traced_operation *operation_at(uint32_t operation);

/* A blocking call and its operation. */
uint32_t traced_send(const char *frame, int32_t peer, int32_t tag, uint64_t bytes, double entered,
                     double left);
uint32_t traced_receive(const char *frame, int32_t peer, int32_t tag, uint64_t bytes,
                        double entered, double left);
uint32_t traced_collective(const char *function, const char *frame, enum meeting_part part,
                           int32_t root, uint64_t bytes, double entered, double left);

/* `region` is that of a barrier or lock; RANK_NO_CONSTRUCT for a region itself. */
uint32_t traced_construct(enum construct_kind kind, const char *frame, uint32_t region);
void traced_region(uint32_t construct, const char *path, uint32_t opener, uint32_t team,
                   double entered, double left);
void traced_wait(uint32_t construct, double entered, double left);
/* Also adds its weight, and its seconds to the ledger. */
void traced_sample(enum rank_metric metric, const char *path, double time, double value);

/* What the rank's clocks show at a true time. Both are seconds. */
typedef double clock_reading(double time, const void *context);
void set_clock(clock_reading *reading, const void *context);

/* Writes both files into prof.out/LAUNCH. The rank file gets the totals of the calls. */
void save_traced_rank(const char *launch);

/* The newest launch, valid until the next. `selection` may be NULL. */
const struct trace *load_trace(const struct selection *selection);
MUST_USE struct error *try_load_trace(const struct selection *selection,
                                      const struct trace **trace);
const struct profile *trace_profile(void);
bool trace_warned_of(const char *words);

#endif
