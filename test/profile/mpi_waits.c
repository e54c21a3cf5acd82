/* --waits on layouts that need more cores and hosts than a test has. */
#include "made_up_ring.h"

#define RANKS 48
#define ROUNDS 2000
#define MARGIN 0.15

static bool one_is_slow(uint32_t rank, uint32_t round)
{
    (void)round;
    return rank == 7;
}

static bool four_are_slow(uint32_t rank, uint32_t round)
{
    (void)round;
    return rank < 4;
}

static bool each_is_slow(uint32_t rank, uint32_t round)
{
    return rank == round * 7 % RANKS;
}

static bool none_is_slow(uint32_t rank, uint32_t round)
{
    (void)rank;
    (void)round;
    return false;
}

static double blamed(const struct table *table, const char *call, const char *function)
{
    double seconds = 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        const char *cause = text_at(table, row, "cause_function");
        if (!strcmp(text_at(table, row, "call"), call) &&
            (!function || (cause && !strcmp(cause, function))))
            seconds += number_at(table, row, "wait_s");
    }
    return seconds;
}

static void check_blame(const struct table *table, const char *call, double truth_s)
{
    const double found_s = blamed(table, call, "fix_edges");
    REQUIRE(found_s > (1 - MARGIN) * truth_s && found_s < (1 + MARGIN) * truth_s,
            "%s: %g s of %g s are blamed on the fault, and not %g s", call, found_s,
            blamed(table, call, NULL), truth_s);
    assert_near(blamed(table, call, "relax") + blamed(table, call, "smooth"), 0);
}

static const struct table *check_ring(struct ring ring, const char *cause_ranks)
{
    const struct ring_truth truth = save_ring(ring);
    const struct table *table = ask(&waits_view, NULL, NULL);
    check_blame(table, "MPI_Waitall", truth.halo_s);
    if (ring.reduces)
        check_blame(table, "MPI_Allreduce", truth.reduce_s);
    assert_string_equal(text_at(table, 0, "cause_function"), "fix_edges");
    assert_near(number_at(table, 0, "cause_line"), 52);
    if (cause_ranks)
        assert_string_equal(text_at(table, 0, "cause_ranks"), cause_ranks);
    return table;
}

/* The neighbours reach the reduction as late as the slow rank, but only because they waited. */
TEST(a_slow_rank_is_told_from_the_neighbours_that_it_holds_up)
{
    const struct table *table =
        check_ring((struct ring){RANKS, ROUNDS, 0, true, one_is_slow, NULL}, "7");
    assert_string_equal(text_at(table, 0, "ranks"), "0-5,9-47");
    assert_string_equal(text_at(table, row_with(table, "call", "MPI_Waitall"), "ranks"), "6,8");
}

TEST(equally_slow_ranks_are_all_named)
{
    check_ring((struct ring){RANKS, ROUNDS, 0, true, four_are_slow, NULL}, "0-3");
}

TEST(a_slow_rank_that_changes_is_found_among_many)
{
    check_ring((struct ring){RANKS, ROUNDS, 0, true, each_is_slow, NULL}, NULL);
}

TEST(a_wait_is_followed_round_the_ring)
{
    const struct table *table =
        check_ring((struct ring){RANKS, ROUNDS, 0, false, one_is_slow, NULL}, "7");
    assert_true(number_at(table, 0, "chained_s") > 0.9 * number_at(table, 0, "wait_s"));
}

TEST(hosts_are_aligned_by_their_collectives)
{
    check_ring((struct ring){RANKS, ROUNDS, 1, true, one_is_slow, NULL}, "7");
    assert_false(warned_of("clocks"));
}

TEST(without_collectives_waits_between_hosts_are_estimates)
{
    const struct ring_truth truth =
        save_ring((struct ring){4, ROUNDS, 1, false, four_are_slow, NULL});
    const struct table *table = ask(&waits_view, NULL, NULL);
    assert_near(truth.halo_s, 0);
    assert_true(blamed(table, "MPI_Waitall", NULL) < 4 * ROUNDS * RING_TRANSFER_S);
    assert_near(blamed(table, "MPI_Waitall", "fix_edges"), 0);
    assert_true(warned_of("clocks"));
}

TEST(transfer_is_not_waiting)
{
    save_ring((struct ring){RANKS, ROUNDS, 0, true, none_is_slow, NULL});
    const struct table *table = ask(&waits_view, NULL, NULL);
    const double transfer_s = RANKS * ROUNDS * RING_TRANSFER_S;
    assert_true(blamed(table, "MPI_Waitall", NULL) < 0.01 * transfer_s);
    assert_true(blamed(table, "MPI_Allreduce", NULL) < 0.01 * transfer_s);
}

TEST(a_cause_need_not_be_selected)
{
    save_ring((struct ring){RANKS, ROUNDS, 0, true, one_is_slow, NULL});
    struct span only = {20, 20};
    const struct table *table = ask(&waits_view, &(struct selection){.ranks = {&only, 1, 1}}, NULL);
    check_blame(table, "MPI_Allreduce", ROUNDS * RING_FAULT_S);
    assert_near(blamed(table, "MPI_Waitall", NULL), 0);
    assert_string_equal(text_at(table, 0, "cause_ranks"), "7");
}

static void forget_samples(struct rank *rank)
{
    vector_for_each (hit, &rank->meetings.hits)
        hit->samples = 1;
}

TEST(thin_evidence_names_the_rank_but_no_code)
{
    const struct ring_truth truth =
        save_ring((struct ring){3, ROUNDS, 0, false, each_is_slow, forget_samples});
    const struct table *table = ask(&waits_view, NULL, NULL);
    assert_string_equal(text_at(table, 0, "verdict"), "unclear");
    assert_null(text_at(table, 0, "cause_function"));
    assert_true(number_at(table, 0, "wait_s") > (1 - MARGIN) * truth.halo_s);
}

static void miss_a_message(struct rank *rank)
{
    vector_for_each (meeting, &rank->meetings.list)
        meeting->number += meeting->part == MEETING_RECEIVE;
}

TEST(messages_that_arrive_before_they_are_sent_are_not_believed)
{
    save_ring((struct ring){8, 100, 0, false, one_is_slow, miss_a_message});
    assert_near(blamed(ask(&waits_view, NULL, NULL), "MPI_Waitall", NULL), 0);
    assert_true(warned_of("cannot be paired"));
}

static void forget_meetings(struct rank *rank)
{
    rank_meetings_deinit(&rank->meetings);
}

TEST(an_older_profile_says_that_it_cannot_tell)
{
    save_ring((struct ring){8, 100, 0, true, one_is_slow, forget_meetings});
    assert_int_equal(ask(&waits_view, NULL, NULL)->rows.count, 0);
    assert_true(warned_of("earlier release"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(a_slow_rank_is_told_from_the_neighbours_that_it_holds_up),
        MADE_UP_TEST(equally_slow_ranks_are_all_named),
        MADE_UP_TEST(a_slow_rank_that_changes_is_found_among_many),
        MADE_UP_TEST(a_wait_is_followed_round_the_ring),
        MADE_UP_TEST(hosts_are_aligned_by_their_collectives),
        MADE_UP_TEST(without_collectives_waits_between_hosts_are_estimates),
        MADE_UP_TEST(transfer_is_not_waiting),
        MADE_UP_TEST(a_cause_need_not_be_selected),
        MADE_UP_TEST(thin_evidence_names_the_rank_but_no_code),
        MADE_UP_TEST(messages_that_arrive_before_they_are_sent_are_not_believed),
        MADE_UP_TEST(an_older_profile_says_that_it_cannot_tell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
