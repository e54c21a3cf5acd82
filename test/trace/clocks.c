/* Injected skew, drift and wander. The figures that these print are those of docs/clocks.md. */
#include <math.h>

#include "made_up_cluster.h"

#define LATENCY 2e-6

/* About 10 s of steps that differ by a few latencies, on clocks that are seconds out. */
static struct cluster usual(uint32_t hosts, enum talk talk)
{
    return (struct cluster){.hosts = hosts,
                            .ranks_per_host = 1,
                            .steps = 500,
                            .talk = talk,
                            .work = 0.02,
                            .jitter = 1e-5,
                            .latency = LATENCY,
                            .skew = 5,
                            .drift = 1e-4};
}

static struct accuracy accuracy;

/* Whatever the clocks did, all is paired and in order, and the stated error is no understatement.
 */
static const struct trace *align(struct cluster cluster)
{
    const struct trace *trace = run_cluster(cluster, &accuracy);
    print_message("out by %.1f us, neighbours %.1f us, stated %.1f us; steps distorted %.4f%%\n",
                  accuracy.worst * 1e6, accuracy.neighbours * 1e6, trace->clock_error_s * 1e6,
                  accuracy.distortion * 100);
    assert_null(trace->shortfall);
    assert_int_equal(accuracy.early, 0);
    assert_true(accuracy.worst <= trace->clock_error_s + 2e-9);
    uint64_t start = UINT64_MAX;
    vector_for_each (rank, &trace->ranks)
        start = MIN(start, rank->began);
    assert_int_equal(start, 0);
    return trace;
}

TEST(ranks_of_one_host_are_not_moved)
{
    struct cluster cluster = usual(1, TALK_NEIGHBOURS);
    cluster.ranks_per_host = 4;
    cluster.drift = 0;
    assert_true(align(cluster)->clock_error_s == 0);
    assert_false(trace_warned_of("clocks"));
}

TEST(two_hosts_agree_to_within_the_latency)
{
    struct cluster cluster = usual(2, TALK_NEIGHBOURS);
    cluster.ranks_per_host = 2;
    assert_true(align(cluster)->clock_error_s < 3 * LATENCY);
    assert_true(accuracy.worst < LATENCY);
}

TEST(hosts_with_one_name_are_told_apart_by_their_clocks)
{
    struct cluster cluster = usual(3, TALK_NEIGHBOURS);
    cluster.one_name = true;
    align(cluster);
    assert_true(accuracy.worst < LATENCY);
}

TEST(collectives_alone_are_enough)
{
    struct cluster cluster = usual(64, TALK_ALLREDUCE);
    cluster.ranks_per_host = 2;
    cluster.steps = 200;
    align(cluster);
    assert_true(accuracy.worst < 3 * LATENCY);
}

TEST(a_thousand_hosts_are_aligned_through_each_other)
{
    struct cluster cluster = usual(1000, TALK_NEIGHBOURS);
    cluster.steps = 100;
    align(cluster);
    assert_true(accuracy.neighbours < 3 * LATENCY);
    assert_true(trace_warned_of("clocks are known only to within"));
}

TEST(a_ring_needs_only_one_direction)
{
    align(usual(8, TALK_RING));
    assert_true(accuracy.worst < 8 * LATENCY);
}

/* The middle between what causality allows would be half a wait from the truth. */
TEST(a_host_that_is_always_late_at_collectives_does_not_mislead)
{
    struct cluster cluster = usual(8, TALK_ALLREDUCE);
    cluster.straggle = 0.05;
    cluster.drift = 1e-5; /* the first host's own stays, and counts here for as long as a wait */
    align(cluster);
    assert_true(accuracy.worst < 3 * LATENCY);
    assert_true(trace_warned_of("clocks are known only to within"));
}

TEST(nor_does_one_that_always_sends_late)
{
    struct cluster cluster = usual(2, TALK_NEIGHBOURS);
    cluster.straggle = 0.005;
    align(cluster);
    assert_true(trace_warned_of("up to 100% of the time in messages"));
    assert_true(accuracy.worst < 3 * LATENCY);
}

TEST(one_direction_is_put_in_order_and_has_no_bound)
{
    struct cluster cluster = usual(6, TALK_PIPELINE);
    assert_true(isinf(align(cluster)->clock_error_s));
    assert_true(accuracy.distortion <= 2 * cluster.drift);
    assert_true(trace_warned_of("no messages in both directions"));
}

TEST(hosts_that_never_talk_keep_their_calendars)
{
    struct cluster cluster = usual(3, TALK_NOTHING);
    cluster.skew = 1e-3;
    cluster.drift = 0;
    assert_true(isinf(align(cluster)->clock_error_s));
    assert_true(accuracy.worst <= 2 * cluster.skew);
    assert_true(trace_warned_of("calendars"));
}

TEST(good_calendars_are_kept_where_messages_say_little)
{
    struct cluster cluster = usual(30, TALK_RING);
    cluster.steps = 2;
    cluster.jitter = 0.1;
    cluster.skew = 1e-4;
    cluster.drift = 0;
    align(cluster);
    assert_true(accuracy.worst < 0.01);
}

static void follow(enum talk talk)
{
    struct cluster cluster = usual(8, talk);
    cluster.steps = 4000;
    cluster.work = 1;
    cluster.wander = 200e-6;
    align(cluster);
    assert_true(accuracy.worst < cluster.wander / 10);
    assert_true(accuracy.distortion < 2 * cluster.drift);
}

TEST(a_rate_that_wanders_is_followed_by_messages)
{
    follow(TALK_NEIGHBOURS);
}

TEST(and_by_collectives)
{
    follow(TALK_ALLREDUCE);
}

TEST(a_clock_that_jumps_still_keeps_the_order)
{
    struct cluster cluster = usual(4, TALK_NEIGHBOURS);
    cluster.jump = 0.003;
    align(cluster);
    assert_true(accuracy.worst <= cluster.jump);
    assert_true(trace_warned_of("clocks are known only to within"));
}

TEST(a_slow_network_gets_no_warning_where_waits_are_long)
{
    struct cluster cluster = usual(2, TALK_NEIGHBOURS);
    cluster.latency = 50e-6;
    cluster.jitter = 0.01;
    align(cluster);
    assert_true(accuracy.worst < cluster.latency);
    assert_false(trace_warned_of("clocks"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TRACE_TEST(ranks_of_one_host_are_not_moved),
        MADE_UP_TRACE_TEST(two_hosts_agree_to_within_the_latency),
        MADE_UP_TRACE_TEST(hosts_with_one_name_are_told_apart_by_their_clocks),
        MADE_UP_TRACE_TEST(collectives_alone_are_enough),
        MADE_UP_TRACE_TEST(a_thousand_hosts_are_aligned_through_each_other),
        MADE_UP_TRACE_TEST(a_ring_needs_only_one_direction),
        MADE_UP_TRACE_TEST(a_host_that_is_always_late_at_collectives_does_not_mislead),
        MADE_UP_TRACE_TEST(nor_does_one_that_always_sends_late),
        MADE_UP_TRACE_TEST(one_direction_is_put_in_order_and_has_no_bound),
        MADE_UP_TRACE_TEST(hosts_that_never_talk_keep_their_calendars),
        MADE_UP_TRACE_TEST(good_calendars_are_kept_where_messages_say_little),
        MADE_UP_TRACE_TEST(a_rate_that_wanders_is_followed_by_messages),
        MADE_UP_TRACE_TEST(and_by_collectives),
        MADE_UP_TRACE_TEST(a_clock_that_jumps_still_keeps_the_order),
        MADE_UP_TRACE_TEST(a_slow_network_gets_no_warning_where_waits_are_long),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
