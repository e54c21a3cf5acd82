/* Which operations meet. Each send has a size of its own, by which a wrong pairing would show. */
#include "made_up_trace.h"

#define AT "app!main@a.c:5"
#define NOBODY (-1)

static const struct trace *trace;
static double now;

static void rank_begins(uint32_t number, uint32_t ranks)
{
    start_traced_rank(number, ranks, 10, "host");
    now = 0;
}

/* All sends are posted before any receive ends. */
static uint32_t put(int32_t peer, int32_t tag, uint64_t bytes)
{
    now += 0.01;
    return traced_send(AT, peer, tag, bytes, now, now + 0.001);
}

static uint32_t get(int32_t peer, int32_t tag, uint64_t bytes)
{
    now = MAX(now, 5) + 0.01;
    return traced_receive(AT, peer, tag, bytes, now, now + 0.001);
}

static uint32_t post(int32_t peer, int32_t tag, uint64_t bytes)
{
    now += 0.01;
    return post_message(traced_call("MPI_Irecv", AT, now, now + 0.001), MEETING_RECEIVE, peer, tag,
                        bytes);
}

static void await(uint32_t operation)
{
    now = MAX(now, 5) + 0.01;
    complete(operation, traced_call("MPI_Wait", AT, now, now + 0.001));
}

static uint32_t together(enum meeting_part part, int32_t root)
{
    now += 1;
    return traced_collective("MPI_Bcast", AT, part, root, 8, now, now + 0.5);
}

static const struct trace_meeting *meeting_of(uint32_t rank, uint32_t operation)
{
    const uint32_t index = trace_find_rank(trace, rank)->meetings.items[operation];
    return index == TRACE_NONE ? NULL : &trace->meetings.items[index];
}

/* The size of the send that a receive met. */
static int64_t met(uint32_t rank, uint32_t receive)
{
    const struct trace_meeting *meeting = meeting_of(rank, receive);
    if (!meeting)
        return NOBODY;
    const struct trace_party *parties = &trace->parties.items[meeting->first];
    const struct trace_rank *sender = &trace->ranks.items[parties[0].rank];
    assert_int_equal(parties[1].operation, receive);
    assert_ptr_equal(meeting_of(sender->number, parties[0].operation), meeting);
    return (int64_t)sender->operations.items[parties[0].operation].sent;
}

static void load(void)
{
    save_traced_rank("run");
    trace = load_trace(NULL);
}

/* Rank 0 sends 1, 2, ... bytes to rank 1, which begins. */
static void sends_come(uint64_t count)
{
    rank_begins(0, 2);
    for (uint64_t bytes = 1; bytes <= count; bytes++)
        put(1, 0, bytes);
    save_traced_rank("run");
    rank_begins(1, 2);
}

TEST(order_holds_only_within_a_tag_and_communicator)
{
    rank_begins(0, 2);
    put(1, 7, 1), put(1, 8, 2), put(1, 7, 3);
    on_new_communicator(99, 2, 1);
    put(1, 7, 4);
    save_traced_rank("run");
    rank_begins(1, 2);
    on_new_communicator(99, 2, 0);
    get(0, 7, 4);
    on_communicator(0);
    get(0, 8, 2), get(0, 7, 1), get(0, 7, 3);
    load();
    assert_true(met(1, 0) == 4 && met(1, 1) == 2 && met(1, 2) == 1 && met(1, 3) == 3);
    assert_null(trace->shortfall);
    assert_int_equal(trace->whole_until, UINT64_MAX);
    const uint32_t *members = trace->communicators.items[1].members.items;
    assert_true(members[0] == 1 && members[1] == 0);
}

TEST(receives_count_as_they_were_posted_and_cancelled_ones_do_not)
{
    sends_come(2);
    const uint32_t first = post(0, 0, 1), cancelled = post(0, 0, 0), last = post(0, 0, 2);
    operation_at(cancelled)->is_cancelled = true;
    await(last), await(cancelled), await(first);
    load();
    assert_true(met(1, first) == 1 && met(1, cancelled) == NOBODY && met(1, last) == 2);
    assert_null(trace->shortfall);
}

TEST(a_receive_that_was_posted_in_vain_is_no_shortfall)
{
    sends_come(1);
    post(PEER_ANY, TAG_ANY, 0);
    get(0, 0, 1);
    post(0, 0, 0);
    operation_at(0)->tag = 5;
    load();
    assert_true(met(1, 0) == NOBODY && met(1, 1) == 1 && met(1, 2) == NOBODY);
    assert_null(trace->shortfall);
}

TEST(an_open_wildcard_took_nothing_if_all_messages_arrived)
{
    sends_come(2);
    post(PEER_ANY, TAG_ANY, 0);
    get(0, 0, 1), get(0, 0, 2);
    load();
    assert_true(met(1, 1) == 1 && met(1, 2) == 2);
    assert_null(trace->shortfall);
}

TEST(else_it_may_have_so_what_follows_it_is_not_paired)
{
    sends_come(3);
    get(0, 0, 1);
    post(PEER_ANY, 0, 0);
    get(0, 0, 0);
    load();
    assert_true(met(1, 0) == 1 && met(1, 2) == NOBODY);
    assert_string_equal(trace->shortfall, "1 receive could not be paired");
    assert_true(trace_warned_of(trace->shortfall));
    assert_int_equal(trace->whole_until, ns_of(5.031));
}

TEST(a_send_that_went_past_the_probe_spoils_only_its_stream)
{
    rank_begins(0, 2);
    put(1, 0, 8), put(1, 1, 4);
    save_traced_rank("run");
    rank_begins(1, 2);
    get(0, 0, 8), get(0, 0, 8), get(0, 1, 4);
    load();
    assert_true(met(1, 0) == NOBODY && met(1, 1) == NOBODY && met(1, 2) == 4);
    assert_string_equal(trace->shortfall, "2 receives could not be paired");
}

TEST(but_not_the_last_one_of_a_rank_that_crashed_in_it)
{
    rank_begins(0, 2);
    put(1, 0, 8);
    current_rank()->mpi.finalized = 0;
    save_traced_rank("run");
    rank_begins(1, 2);
    get(0, 0, 8), get(0, 0, 8);
    load();
    assert_true(met(1, 0) == 8 && met(1, 1) == NOBODY);
}

TEST(a_receive_that_went_past_the_probe_shows_in_the_sizes)
{
    sends_come(3);
    get(0, 0, 2), get(0, 0, 3);
    load();
    assert_true(met(1, 0) == NOBODY && met(1, 1) == NOBODY);
    assert_non_null(trace->shortfall);
}

TEST(a_message_that_nobody_took_is_told)
{
    sends_come(2);
    get(0, 0, 1);
    load();
    assert_true(met(1, 0) == 1);
    assert_null(trace->shortfall);
    assert_true(trace_warned_of("1 message was sent, and not seen to be received"));
}

TEST(threads_that_post_at_once_leave_the_order_open)
{
    sends_come(3);
    traced_receive(AT, 0, 0, 1, 5, 6);
    on_thread(1);
    traced_receive(AT, 0, 0, 1, 5.5, 6.5);
    traced_receive(AT, 0, 0, 3, 7, 8);
    load();
    assert_true(met(1, 0) == NOBODY && met(1, 1) == NOBODY && met(1, 2) == 3);
    assert_true(trace_warned_of("threads left their order open"));
}

TEST(an_unknown_communicator_serves_if_it_is_the_only_one_and_adds_up)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        rank_begins(rank, 2);
        on_new_communicator(0, 2, rank);
        together(MEETING_BARRIER, -1);
        rank ? get(0, 0, 1) : put(1, 0, 1);
        rank ? get(0, 1, 2) : put(1, 1, 2);
        on_new_communicator(0, 2, rank);
        rank ? get(0, 1, 2) : put(1, 1, 2);
        save_traced_rank("run");
    }
    trace = load_trace(NULL);
    assert_true(!meeting_of(1, 0) && met(1, 1) == 1 && met(1, 2) == NOBODY && met(1, 3) == NOBODY);
    assert_true(trace_warned_of("communicators that were made past the probe"));
    assert_non_null(trace->shortfall);
}

TEST(an_intercommunicator_joins_both_groups)
{
    for (uint32_t rank = 0; rank < 3; rank++) {
        rank_begins(rank, 3);
        const uint32_t inter = on_new_communicator(77, 3, rank == 2);
        current_trace()->communicators.items[inter].is_inter = true;
        together(MEETING_LOOSE, -1);
        if (rank < 2)
            rank ? get(0, 0, 6) : put(1, 0, 6);
        save_traced_rank("run");
    }
    trace = load_trace(NULL);
    assert_true(meeting_of(2, 0)->is_whole && meeting_of(2, 0)->count == 3 && met(1, 1) == 6);
    assert_int_equal(trace->communicators.items[1].members.items[2], 2);
    assert_null(trace->shortfall);
}

TEST(collectives_meet_until_their_members_are_out_of_step)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        rank_begins(rank, 2);
        together(rank ? MEETING_SPREAD_LEAF : MEETING_SPREAD_ROOT, 0);
        together(rank ? MEETING_BARRIER : MEETING_N_BY_N, -1);
        together(MEETING_BARRIER, -1);
        save_traced_rank("run");
    }
    trace = load_trace(NULL);
    assert_true(meeting_of(0, 0)->is_whole && meeting_of(0, 0) == meeting_of(1, 0));
    assert_true(!meeting_of(0, 1) && !meeting_of(1, 2));
    assert_string_equal(trace->shortfall, "4 collective calls could not be paired");
}

TEST(a_message_that_would_arrive_before_it_was_sent_is_given_up)
{
    sends_come(1);
    traced_receive(AT, 0, 0, 1, 0.001, 0.002);
    load();
    assert_true(met(1, 0) == NOBODY);
    assert_non_null(strstr(trace->shortfall, "would end before they began"));
}

TEST(and_so_is_a_circle_of_them_between_hosts)
{
    for (int32_t rank = 0; rank < 2; rank++) {
        start_traced_rank((uint32_t)rank, 2, 10, rank ? "one" : "other");
        traced_receive(AT, !rank, 0, 8, 1, 2);
        traced_send(AT, !rank, 0, 8, 3, 4);
        save_traced_rank("run");
    }
    trace = load_trace(NULL);
    assert_int_equal(trace->meetings.count, 1);
    assert_non_null(strstr(trace->shortfall, "would end before they began"));
}

TEST(peers_go_by_the_launchers_numbers_where_mpis_differ)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        rank_begins(rank, 2);
        current_trace()->communicators.items[0].rank = !rank;
        current_rank()->mpi.world_rank = !rank;
        rank ? get(1, 0, 3) : put(0, 0, 3);
        save_traced_rank("run");
    }
    trace = load_trace(NULL);
    assert_true(met(1, 0) == 3);
    assert_int_equal(trace->ranks.items[0].operations.items[0].peer, 1);
}

TEST(ranks_of_several_worlds_are_not_paired)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        rank_begins(rank, 2);
        current_rank()->mpi.world_rank = 0;
        rank ? get(0, 0, 3) : put(0, 0, 3);
        save_traced_rank("run");
    }
    trace = load_trace(NULL);
    assert_int_equal(trace->meetings.count, 0);
    assert_string_equal(trace->shortfall, "the ranks are of several MPI worlds");
}

TEST(a_receive_with_no_status_has_the_bytes_of_its_send)
{
    rank_begins(0, 2);
    put(1, 0, 10);
    save_traced_rank("run");
    rank_begins(1, 2);
    const uint32_t receive = post(0, 0, 0);
    await(receive);
    save_traced_rank("run");
    trace = load_trace(NULL);
    assert_int_equal(trace_find_rank(trace, 1)->operations.items[receive].received, 10);
}

TEST(persistent_collectives_are_named_as_the_cause)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        rank_begins(rank, 2);
        operation_at(together(MEETING_BARRIER, NOBODY))->sequence = 0;
        save_traced_rank("run");
    }
    trace = load_trace(NULL);
    assert_true(trace_warned_of("persistent collectives"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TRACE_TEST(order_holds_only_within_a_tag_and_communicator),
        MADE_UP_TRACE_TEST(receives_count_as_they_were_posted_and_cancelled_ones_do_not),
        MADE_UP_TRACE_TEST(a_receive_that_was_posted_in_vain_is_no_shortfall),
        MADE_UP_TRACE_TEST(an_open_wildcard_took_nothing_if_all_messages_arrived),
        MADE_UP_TRACE_TEST(else_it_may_have_so_what_follows_it_is_not_paired),
        MADE_UP_TRACE_TEST(a_send_that_went_past_the_probe_spoils_only_its_stream),
        MADE_UP_TRACE_TEST(but_not_the_last_one_of_a_rank_that_crashed_in_it),
        MADE_UP_TRACE_TEST(a_receive_that_went_past_the_probe_shows_in_the_sizes),
        MADE_UP_TRACE_TEST(a_message_that_nobody_took_is_told),
        MADE_UP_TRACE_TEST(threads_that_post_at_once_leave_the_order_open),
        MADE_UP_TRACE_TEST(an_unknown_communicator_serves_if_it_is_the_only_one_and_adds_up),
        MADE_UP_TRACE_TEST(an_intercommunicator_joins_both_groups),
        MADE_UP_TRACE_TEST(collectives_meet_until_their_members_are_out_of_step),
        MADE_UP_TRACE_TEST(a_message_that_would_arrive_before_it_was_sent_is_given_up),
        MADE_UP_TRACE_TEST(and_so_is_a_circle_of_them_between_hosts),
        MADE_UP_TRACE_TEST(peers_go_by_the_launchers_numbers_where_mpis_differ),
        MADE_UP_TRACE_TEST(ranks_of_several_worlds_are_not_paired),
        MADE_UP_TRACE_TEST(a_receive_with_no_status_has_the_bytes_of_its_send),
        MADE_UP_TRACE_TEST(persistent_collectives_are_named_as_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
