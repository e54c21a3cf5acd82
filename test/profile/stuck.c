/* Who waits for whom. */
#include <math.h>
#include <signal.h>

#include "stuck_scene.h"

/* Cycles of messages */

TEST(a_cycle_of_receives_holds_up_others_and_spares_the_rest)
{
    world_of(5);
    receives_from(1);
    receives_from(0);
    seen(50000, 100000);
    receives_from(0);
    next(1);
    IN("MPI_Barrier", COLLECTIVE(1));
    next(0);
    expect("DDDD-",
           "Ranks 0 and 1 wait for each other: deadlock, which also holds up ranks 2 and 3.");
    assert_string_equal(cell("0-1", "call"), "MPI_Recv");
    assert_string_equal(cell("0-1", "file"), "/src/a.c");
    assert_near(number("0-1", "line"), 28);
    assert_near(number("0-1", "seconds"), 50);
    assert_near(number("0-1", "longest_s"), 60);
    assert_string_equal(cell("2", "state"), "held up");
    assert_string_equal(cell("3", "waiting_for"), "0-2,4");

    struct span one = {1, 1};
    table = ask(&stuck_view, &(struct selection){.ranks = {&one, 1, 1}}, NULL);
    assert_int_equal(table->rows.count, 1);
    assert_string_equal(cell("1", "waiting_for"), "0");
    assert_near(number("1", "deadlock"), 1);
}

static void send_head_to_head(uint64_t open_receives)
{
    world_of(2);
    for (int32_t peer = 1; peer >= 0; peer--) {
        next(0);
        rank->mpi.open_receives = open_receives;
        IN("MPI_Send", TO(peer, 0));
    }
}

TEST(sends_head_to_head_are_a_deadlock)
{
    send_head_to_head(0);
    expect("DD", "deadlock");
}

TEST(a_posted_receive_could_be_taking_a_send)
{
    send_head_to_head(1);
    expect("??", "may be a deadlock; but a receive that was posted earlier");
}

static void send_and_receive(struct awaited receive)
{
    world_of(2);
    next(0);
    IN("MPI_Send", TO(1, 7));
    next(0);
    in_call("MPI_Recv", &receive, 1);
}

TEST(a_matching_pair_is_transferring)
{
    send_and_receive((struct awaited)FROM(0, 7));
    expect("--", "transferring");
}

TEST(wildcards_match)
{
    send_and_receive((struct awaited)FROM(PEER_ANY, TAG_ANY));
    expect("--", "transferring");
}

TEST(different_tags_do_not_match)
{
    send_and_receive((struct awaited)FROM(0, 8));
    expect("DD", "deadlock");
}

TEST(different_communicators_do_not_match)
{
    send_and_receive((struct awaited){WORLD + 1, 0, AWAITED_RECEIVE, 0, 7});
    expect("DD", "deadlock");
}

static void receive_after(const char *send, uint64_t bytes)
{
    world_of(2);
    receives_from(1);
    has_called(send);
    has_sent(1, bytes);
    receives_from(0);
}

TEST(a_small_message_with_another_tag_has_long_arrived)
{
    receive_after("MPI_Isend", 8);
    expect("DD", "deadlock");
}

TEST(a_large_message_may_be_on_its_way)
{
    receive_after("MPI_Isend", 4096 * MIB);
    expect("??", "on its way");
}

TEST(a_large_message_that_was_received_is_not)
{
    receive_after("MPI_Isend", 4096 * MIB);
    struct rank_calls calls = {thread->mpi.position.site, 2, .bytes_received = 4096 * MIB};
    assert_ok(rank_call_list_push(&thread->mpi.calls, calls));
    expect("DD", "deadlock");
}

TEST(a_stale_count_can_hide_a_large_message)
{
    receive_after("MPI_Isend", 4096 * MIB);
    struct rank_calls calls = {thread->mpi.position.site, 2, .bytes_received = 5000 * MIB};
    assert_ok(rank_call_list_push(&thread->mpi.calls, calls));
    seen(70000, 100000);
    expect("??", "on its way");
}

TEST(a_third_ranks_transfer_can_delay_a_small_message)
{
    world_of(3);
    receives_from(1);
    has_sent(1, 8);
    receives_from(0);
    rank->mpi.open_receives = 1;
    next(0);
    IN("MPI_Send", TO(1, 5));
    expect("???", "large transfer");
}

static void sleeps(void)
{
    struct rank_weight looks = {thread->mpi.position.node, RANK_BLOCKED, 60, 60 * SECOND};
    assert_ok(rank_weights_push(&thread->weights, looks));
}

TEST(a_stopped_rank_may_have_its_message_already)
{
    receive_after("MPI_Send", 8);
    sleeps();
    expect("??", "on its way");
}

TEST(a_stopped_rank_may_have_an_empty_message)
{
    world_of(2);
    receives_from(1);
    has_sent(1, 0);
    assert_ok(rank_traffic_list_push(&thread->mpi.sizes,
                                     (struct rank_traffic){TRAFFIC_MESSAGE, 0, 1, 0}));
    receives_from(0);
    sleeps();
    expect("??", "on its way");
}

TEST(a_stopped_rank_may_have_finished_its_send)
{
    send_head_to_head(0);
    sleeps();
    expect("??", "may only have been stopped");
}

TEST(a_sleeping_rank_that_was_sent_nothing_is_stuck)
{
    world_of(2);
    receives_from(1);
    receives_from(0);
    sleeps();
    expect("DD", "deadlock");
}

TEST(a_ranks_own_large_send_can_keep_it_from_a_small_message)
{
    world_of(3);
    receives_from(1);
    has_sent(1, 8);
    receives_from(0);
    has_called("MPI_Isend");
    has_sent(2, 4096 * MIB);
    next(0);
    expect("?\?-", "on its way");
}

TEST(paused_counting_can_hide_a_message)
{
    receive_after("MPI_Send", 8);
    rank->mpi.paused = 1;
    expect("??", "on its way");
}

/* Waits that any of several can end */

TEST(any_source_is_free_while_one_member_is)
{
    world_of(3);
    receives_from(PEER_ANY);
    receives_from(0);
    next(0);
    expect("---", "Ranks 0 and 1 wait for rank 2, which is computing in solve, a.f90:41.");
}

TEST(any_source_is_stuck_if_all_members_are)
{
    world_of(3);
    next(0);
    IN("MPI_Probe", FROM(PEER_ANY, 0));
    receives_from(0);
    receives_from(0);
    expect("DDD", "deadlock");
    assert_string_equal(cell("0", "waiting_for"), "1-2");
}

TEST(any_request_of_a_waitall_may_be_the_last)
{
    world_of(3);
    next(0);
    IN("MPI_Waitall", FROM(1, 0), FROM(2, 0));
    receives_from(0);
    next(0);
    expect("---", "wait for rank 2");
    assert_string_equal(cell("0", "waiting_for"), "1-2");
}

static void wait_for_lists(int32_t sent_tag)
{
    world_of(2);
    for (int32_t peer = 1; peer >= 0; peer--) {
        next(0);
        rank->mpi.open_receives = 1;
        has_called("MPI_Isend");
        has_sent(peer, 1000);
        IN("MPI_Waitall", FROM(peer, 0), TO(peer, sent_tag));
    }
}

TEST(lists_without_a_match_are_a_deadlock)
{
    wait_for_lists(1);
    expect("DD", "deadlock");
}

TEST(a_match_in_lists_may_be_transferring_or_complete)
{
    wait_for_lists(0);
    expect("??", "match");
}

TEST(a_list_that_was_cut_short_proves_nothing)
{
    wait_for_lists(1);
    thread->mpi.position.awaited_count = 100;
    expect("??", "more requests");
}

TEST(a_peer_outside_the_world_proves_nothing)
{
    world_of(2);
    receives_from(1);
    next(0);
    IN("MPI_Waitany", FROM(0, 0), FROM(PEER_OTHER, 0), FROM(9, 0));
    expect("??", "not known");
}

/* The awaited rank */

static void await_rank_1(void)
{
    world_of(2);
    receives_from(1);
    next(0);
}

TEST(a_polling_rank_may_give_up)
{
    await_rank_1();
    IN("MPI_Test", FROM(0, 0));
    thread->mpi.position.whereabouts = RANK_POLLING;
    expect("??", "Rank 0 waits for rank 1, which is polling in MPI_Test");
}

static void await_a_team(const char *init, const char *worker)
{
    await_rank_1();
    has_called(init);
    IN("MPI_Recv", FROM(0, 0));
    add_thread(worker);
}

TEST(a_busy_thread_could_send)
{
    await_a_team("MPI_Init_thread", SOLVE);
    expect("??", "another thread");
}

TEST(an_idle_openmp_thread_cannot_send)
{
    await_a_team("MPI_Init_thread", "libc.so.6!start_thread;libgomp.so.1!gomp_barrier_wait");
    expect("DD", "deadlock");
}

TEST(an_ended_thread_cannot_send)
{
    await_a_team("MPI_Init_thread", SOLVE);
    thread->end_ns = 30 * SECOND;
    expect("DD", "deadlock");
}

TEST(no_thread_can_send_after_a_plain_init)
{
    await_a_team("MPI_Init", SOLVE);
    expect("DD", "deadlock");
}

TEST(each_waiting_thread_can_release_its_rank)
{
    await_a_team("MPI_Init_thread", SOLVE);
    IN("MPI_Send", TO(0, 0));
    expect("??", "match");
}

TEST(a_crash_is_named)
{
    await_rank_1();
    ends(RANK_SIGNALLED, SIGSEGV);
    expect("--", "Rank 0 waits for rank 1, which crashed with SIGSEGV in solve, a.f90:41.");
}

TEST(an_early_exit_is_named)
{
    await_rank_1();
    ends(RANK_EXITED, 0);
    expect("--", "Rank 0 waits for rank 1, which exited with status 0.");
}

TEST(a_rank_that_was_killed_alone_is_named)
{
    await_rank_1();
    IN("MPI_Recv", FROM(0, 0));
    seen(41000, 43000);
    ends(RANK_SIGNALLED, SIGKILL);
    expect("--", "which died of SIGKILL");
}

TEST(an_abort_is_named)
{
    await_rank_1();
    in_call("MPI_Abort", NULL, 0);
    seen(99990, 100000);
    ends(RANK_SIGNALLED, SIGKILL);
    expect("--", "which died of SIGKILL in MPI_Abort");
}

TEST(a_deadlock_outlives_the_kill)
{
    world_of(2);
    receives_from(1);
    ends(RANK_EXITED, 143);
    receives_from(0);
    ends(RANK_SIGNALLED, SIGKILL);
    expect("DD", "deadlock");
    assert_int_equal(table->rows.count, 1);
}

TEST(a_rank_in_finalize_sends_no_more)
{
    await_rank_1();
    in_call("MPI_Finalize", NULL, 0);
    expect("DD", "deadlock");
    assert_string_equal(cell("1", "waiting_for"), "0");
}

TEST(a_rank_without_a_file_is_not_known)
{
    world_of(2);
    next(1);
    IN("MPI_Barrier", COLLECTIVE(1));
    expect("??", "Rank 0 waits for rank 1, which is not in the profile.");
}

TEST(a_rank_without_counts_is_at_its_last_sample)
{
    await_rank_1();
    rank->mpi.probe = RANK_PROBE_OFF;
    thread->mpi.position.node = node_at(SOLVE ";libmpi.so.40!PMPI_Recv;libmpi.so.40!progress");
    expect("??", "which is in MPI_Recv from solve, a.f90:41");
    assert_true(isnan(number("1", "seconds")) && strstr(table->note, "last sampled place"));
}

/* Time */

TEST(pictures_of_different_times_prove_nothing)
{
    world_of(2);
    receives_from(1);
    seen(40000, 60500);
    receives_from(0);
    seen(60000, 100000);
    expect("??", "at the same time");
}

TEST(pictures_are_put_on_one_clock)
{
    await_rank_1();
    IN("MPI_Recv", FROM(0, 0));
    rank->info.started_unix_ns += 70 * SECOND;
    expect("??", "at the same time");
    assert_near(number("0-1", "age_s"), 70);
}

TEST(hosts_need_a_longer_overlap)
{
    await_rank_1();
    IN("MPI_Recv", FROM(0, 0));
    seen(97000, 100000);
    rank->info.host = strdup("other");
    expect("??", "at the same time");
}

TEST(short_waits_are_no_news)
{
    world_of(2);
    receives_from(1);
    seen(99990, 100000);
    next(0);
    expect("--", "no rank had been in one MPI call for as long as a second.");
}

/* Collectives */

TEST(a_straggler_among_many_takes_few_rows)
{
    world_of(2000);
    for (uint32_t i = 0; i < world_size; i++) {
        next(i == 3 ? 4 : 5);
        if (i == 3)
            seen(10000, 20000);
        else
            IN("MPI_Barrier", COLLECTIVE(5));
    }
    expect("-----",
           "All others wait for rank 3, which is computing in solve, a.f90:41 (as of 80 s");
    assert_int_equal(table->rows.count, 2);
    assert_string_equal(cell("0-2,4-1999", "waiting_for"), "3");
}

static void miss_a_collective(const char *function)
{
    world_of(3);
    next(1);
    IN(function, COLLECTIVE(1));
    receives_from(0);
    next(0);
}

TEST(one_stuck_member_stops_a_barrier)
{
    miss_a_collective("MPI_Barrier");
    expect("DD-", "deadlock");
}

TEST(a_broadcast_may_need_only_its_root)
{
    miss_a_collective("MPI_Bcast");
    expect("---", "wait for rank 2");
}

static void call_collectives(const char *first, const char *second)
{
    world_of(3);
    for (uint32_t i = 0; i < world_size; i++) {
        next(9);
        IN(i < 2 ? first : second, COLLECTIVE(9));
    }
}

TEST(a_collective_with_all_inside_may_be_slow)
{
    call_collectives("MPI_Alltoall", "MPI_Alltoall_c");
    expect("???", "all members have entered");
}

TEST(different_collectives_are_a_mismatch)
{
    call_collectives("MPI_Barrier", "MPI_Bcast");
    expect("DDD", "Ranks 0 and 1 called MPI_Barrier where rank 2 called MPI_Bcast");
    assert_string_equal(cell("0-1", "waiting_for"), "2");
}

/* Places, and jobs with nothing to tell */

TEST(a_call_from_a_library_is_at_the_users_line)
{
    world_of(1);
    receives_from(0);
    uint32_t caller = node_at("/usr/lib/libpetsc.so!scatter");
    rank->mpi.sites.items[thread->mpi.position.site].frame = rank->nodes.items[caller].frame;
    thread->mpi.position.node =
        node_at(SOLVE ";/usr/lib/libpetsc.so!scatter;libmpi.so.40!PMPI_Recv");
    expect("D", "Rank 0 waits for itself");
    assert_near(number("0", "line"), 41);
    assert_near(number("0", "caller_line"), 10);
}

TEST(a_job_without_counts_says_so)
{
    world_of(1);
    next(0);
    rank->mpi.probe = RANK_PROBE_IDLE;
    expect("-", "No MPI calls were counted");
    assert_string_equal(cell("0", "function"), "solve");
}

TEST(a_job_that_ended_normally_is_told_so)
{
    world_of(1);
    next(0);
    ends(RANK_EXITED, 0);
    save();
    table = ask(&stuck_view, NULL, NULL);
    assert_int_equal(table->rows.count, 0);
    assert_non_null(strstr(table->if_empty, "ended normally"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(a_cycle_of_receives_holds_up_others_and_spares_the_rest),
        MADE_UP_TEST(sends_head_to_head_are_a_deadlock),
        MADE_UP_TEST(a_posted_receive_could_be_taking_a_send),
        MADE_UP_TEST(a_matching_pair_is_transferring),
        MADE_UP_TEST(wildcards_match),
        MADE_UP_TEST(different_tags_do_not_match),
        MADE_UP_TEST(different_communicators_do_not_match),
        MADE_UP_TEST(a_small_message_with_another_tag_has_long_arrived),
        MADE_UP_TEST(a_large_message_may_be_on_its_way),
        MADE_UP_TEST(a_large_message_that_was_received_is_not),
        MADE_UP_TEST(a_stale_count_can_hide_a_large_message),
        MADE_UP_TEST(a_third_ranks_transfer_can_delay_a_small_message),
        MADE_UP_TEST(a_stopped_rank_may_have_its_message_already),
        MADE_UP_TEST(paused_counting_can_hide_a_message),
        MADE_UP_TEST(any_source_is_free_while_one_member_is),
        MADE_UP_TEST(any_source_is_stuck_if_all_members_are),
        MADE_UP_TEST(any_request_of_a_waitall_may_be_the_last),
        MADE_UP_TEST(lists_without_a_match_are_a_deadlock),
        MADE_UP_TEST(a_match_in_lists_may_be_transferring_or_complete),
        MADE_UP_TEST(a_list_that_was_cut_short_proves_nothing),
        MADE_UP_TEST(a_peer_outside_the_world_proves_nothing),
        MADE_UP_TEST(a_polling_rank_may_give_up),
        MADE_UP_TEST(a_busy_thread_could_send),
        MADE_UP_TEST(an_idle_openmp_thread_cannot_send),
        MADE_UP_TEST(an_ended_thread_cannot_send),
        MADE_UP_TEST(no_thread_can_send_after_a_plain_init),
        MADE_UP_TEST(each_waiting_thread_can_release_its_rank),
        MADE_UP_TEST(a_crash_is_named),
        MADE_UP_TEST(an_early_exit_is_named),
        MADE_UP_TEST(a_rank_that_was_killed_alone_is_named),
        MADE_UP_TEST(an_abort_is_named),
        MADE_UP_TEST(a_deadlock_outlives_the_kill),
        MADE_UP_TEST(a_rank_in_finalize_sends_no_more),
        MADE_UP_TEST(a_rank_without_a_file_is_not_known),
        MADE_UP_TEST(a_rank_without_counts_is_at_its_last_sample),
        MADE_UP_TEST(pictures_of_different_times_prove_nothing),
        MADE_UP_TEST(pictures_are_put_on_one_clock),
        MADE_UP_TEST(hosts_need_a_longer_overlap),
        MADE_UP_TEST(short_waits_are_no_news),
        MADE_UP_TEST(a_straggler_among_many_takes_few_rows),
        MADE_UP_TEST(one_stuck_member_stops_a_barrier),
        MADE_UP_TEST(a_broadcast_may_need_only_its_root),
        MADE_UP_TEST(a_collective_with_all_inside_may_be_slow),
        MADE_UP_TEST(different_collectives_are_a_mismatch),
        MADE_UP_TEST(a_call_from_a_library_is_at_the_users_line),
        MADE_UP_TEST(a_job_without_counts_says_so),
        MADE_UP_TEST(a_job_that_ended_normally_is_told_so),
        MADE_UP_TEST(a_stopped_rank_may_have_an_empty_message),
        MADE_UP_TEST(a_stopped_rank_may_have_finished_its_send),
        MADE_UP_TEST(a_sleeping_rank_that_was_sent_nothing_is_stuck),
        MADE_UP_TEST(a_ranks_own_large_send_can_keep_it_from_a_small_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
