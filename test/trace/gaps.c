/* Traces that lack something. Three ranks pass a message round in each second, and then meet. */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "made_up_trace.h"

#define AT "app!main@a.c:5"
#define LAST_TRACE "prof.out/run/rank-00002.trace"

static struct rank_trace *record(uint32_t rank, uint32_t rounds, double length)
{
    struct rank_trace *file = start_traced_rank(rank, 3, length * rounds + 1, "host");
    for (uint32_t round = 0; round < rounds; round++) {
        const double time = length * round;
        traced_send(AT, (int32_t)(rank + 1) % 3, 0, round, time, time + 0.1 * length);
        traced_receive(AT, (int32_t)(rank + 2) % 3, 0, round, time + 0.2 * length,
                       time + 0.3 * length);
        traced_collective("MPI_Barrier", AT, MEETING_BARRIER, -1, 0, time + 0.4 * length,
                          time + 0.5 * length);
    }
    moment(RANK_USER, AT, 0.7, 0.01);
    return file;
}

/* The last rank is left to be spoilt and saved. */
static struct rank_trace *record_all(uint32_t rounds_of_last)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        record(rank, 4, 1);
        save_traced_rank("run");
    }
    return record(2, rounds_of_last, 1);
}

static void count_meetings(const struct trace *trace, size_t *messages, size_t *whole)
{
    *messages = *whole = 0;
    vector_for_each (meeting, &trace->meetings) {
        const struct trace_party *party = &trace->parties.items[meeting->first];
        const struct traced_operation *first =
            &trace->ranks.items[party->rank].operations.items[party->operation];
        if (first->part != MEETING_SEND) {
            *whole += meeting->is_whole;
            continue;
        }
        const struct trace_rank *receiver = &trace->ranks.items[party[1].rank];
        assert_int_equal(first->sent, receiver->operations.items[party[1].operation].received);
        ++*messages;
    }
}

static const struct trace *expect(const char *shortfall, size_t messages, size_t collectives)
{
    const struct trace *trace = load_trace(NULL);
    size_t paired, whole;
    count_meetings(trace, &paired, &whole);
    REQUIRE(trace->shortfall && strstr(trace->shortfall, shortfall), "shortfall: %s",
            trace->shortfall ? trace->shortfall : "none");
    assert_int_equal(paired, messages);
    assert_int_equal(whole, collectives);
    return trace;
}

/* Then it has its timeline's one sample. */
static void expect_last_untraced(const char *shortfall)
{
    const struct trace *trace = expect(shortfall, 4, 0);
    assert_true(trace_warned_of(shortfall));
    assert_false(trace->ranks.items[2].is_traced);
    assert_int_equal(trace->ranks.items[2].threads.items[0].events.samples.count, 1);
    assert_int_equal(trace->whole_until, 0);
}

TEST(a_killed_rank_is_paired_as_far_as_it_goes)
{
    record_all(2)->ending = TRACE_CUT;
    save_traced_rank("run");
    const struct trace *trace = expect("the trace of rank 2 is cut short", 8, 2);
    assert_int_equal(trace->whole_until, ns_of(2.3));
}

TEST(and_a_limited_one)
{
    record_all(1)->ending = TRACE_LIMITED;
    save_traced_rank("run");
    expect("rank 2 stopped at --trace-limit", 6, 1);
}

TEST(filtered_messages_leave_the_collectives)
{
    struct rank_trace *file = record_all(4);
    file->filter = strdup("-MPI_Isend");
    file->is_unmatched = true;
    save_traced_rank("run");
    assert_false(
        expect("--trace-filter left out calls of rank 2", 4, 4)->ranks.items[2].is_matched);
    assert_true(trace_warned_of("lacks some messages"));
}

TEST(a_pause_is_a_shortfall)
{
    record_all(4)->is_paused = true;
    save_traced_rank("run");
    expect("pauses left out calls of rank 2", 12, 4);
}

TEST(a_rank_can_have_no_trace)
{
    record_all(4);
    save_traced_rank("run");
    assert_int_equal(unlink(LAST_TRACE), 0);
    expect_last_untraced("there is no trace of rank 2");
}

TEST(or_a_ruined_one)
{
    record_all(4);
    save_traced_rank("run");
    assert_int_equal(truncate(LAST_TRACE, 20), 0);
    expect_last_untraced("the trace of rank 2 cannot be read");
    assert_true(trace_warned_of(LAST_TRACE));
}

TEST(or_that_of_another_run)
{
    record_all(4);
    current_rank()->info.started_unix_ns += SECOND / 10;
    save_traced_rank("run");
    expect_last_untraced("the trace of rank 2 is from another run");
}

TEST(or_that_of_another_rank)
{
    record_all(4);
    save_traced_rank("run");
    assert_int_equal(unlink(LAST_TRACE), 0);
    assert_int_equal(link("prof.out/run/rank-00001.trace", LAST_TRACE), 0);
    expect_last_untraced("the trace of rank 2 is from another run");
}

TEST(a_rank_can_be_missing)
{
    record_all(4);
    save_traced_rank("run");
    assert_int_equal(unlink("prof.out/run/rank-00001.prof"), 0);
    const struct trace *trace = expect("only 2 of 3 ranks", 4, 0);
    assert_null(trace_find_rank(trace, 1));
    assert_int_equal(trace->communicators.items[0].members.items[1], TRACE_NONE);
}

/* Each rank's events take 4.3 MB. Linux does not enforce this limit, but we do. */
static struct error *load_within(uint64_t megabytes, struct selection selection,
                                 const struct trace **trace)
{
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_RSS, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_RSS, &(struct rlimit){megabytes * 1000000, before.rlim_max}),
                     0);
    static struct selection kept;
    kept = selection;
    struct error *error = try_load_trace(&kept, trace);
    assert_int_equal(setrlimit(RLIMIT_RSS, &before), 0);
    return error;
}

TEST(a_part_can_be_loaded_where_the_whole_is_refused)
{
    for (uint32_t rank = 0; rank < 3; rank++) {
        record(rank, 20000, 0.01);
        save_traced_rank("run");
    }
    const struct trace *trace;
    size_t messages, whole;
    assert_refused(load_within(30, (struct selection){0}, &trace), "--rank or --time");
    assert_int_equal(trace->ranks.count, 0);
    assert_refused(load_within(5, (struct selection){0}, &trace), "the trace of one rank needs");

    struct selection two = {.ranks = {&(struct span){0, 1}, 1, 1}};
    assert_ok(load_within(30, two, &trace));
    count_meetings(trace, &messages, &whole);
    assert_int_equal(messages, 20000);
    assert_true(trace_warned_of("the trace of rank 2 did not fit in memory"));

    struct selection second = {.timed = true, .window = {100.001, 101.001}};
    assert_ok(load_within(12, second, &trace));
    count_meetings(trace, &messages, &whole);
    assert_in_range(messages, 300, 400);
    assert_in_range(whole, 100, 130);
    assert_int_equal(trace->from, ns_of(100.001));
    assert_string_equal(trace->shortfall, "only the selected time fitted in memory");

    assert_ok(load_within(50, second, &trace));
    assert_null(trace->shortfall);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TRACE_TEST(a_killed_rank_is_paired_as_far_as_it_goes),
        MADE_UP_TRACE_TEST(and_a_limited_one),
        MADE_UP_TRACE_TEST(filtered_messages_leave_the_collectives),
        MADE_UP_TRACE_TEST(a_pause_is_a_shortfall),
        MADE_UP_TRACE_TEST(a_rank_can_have_no_trace),
        MADE_UP_TRACE_TEST(or_a_ruined_one),
        MADE_UP_TRACE_TEST(or_that_of_another_run),
        MADE_UP_TRACE_TEST(or_that_of_another_rank),
        MADE_UP_TRACE_TEST(a_rank_can_be_missing),
        MADE_UP_TRACE_TEST(a_part_can_be_loaded_where_the_whole_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
