/* A trace of each released version must stay readable. Its program gives the expected values. */
#include "../base/check.h"

#include <fcntl.h>

#include "base/scope.h"
#include "traces.h"

static uint64_t milliseconds(const struct rank_trace *trace, uint64_t from, uint64_t to)
{
    const struct trace_beacon *first = trace->beacons.items,
                              *last = first + trace->beacons.count - 1;
    return (to - from) * ((last->monotonic_ns - first->monotonic_ns) / MILLISECOND) /
           (last->ticks - first->ticks);
}

static const char *function_of(const struct rank_trace *trace, struct call_index index)
{
    const struct traced_call *call = &trace->threads.items[index.thread].calls.items[index.call];
    return trace->names.mpi.sites.items[call->site].function;
}

static void assert_operations(const struct rank_trace *trace)
{
    static const struct {
        const char *started, *ended;
        enum meeting_part part;
        uint32_t own_rank;
        int32_t peer, tag; /* or the sequence */
        uint64_t sent, received;
    } expected[] = {
        {"MPI_Comm_split", "MPI_Comm_split", MEETING_LOOSE, 1, PEER_OTHER, 1, 0, 0},
        {"MPI_Bcast", "MPI_Bcast", MEETING_SPREAD_LEAF, 0, 0, 1, 0, 30},
        {"MPI_Irecv", "MPI_Test", MEETING_RECEIVE, 0, 0, 7, 0, 40},
        {"MPI_Irecv", "MPI_Wait", MEETING_RECEIVE, 1, 0, 8, 0, 0},
        {"MPI_Send", "MPI_Send", MEETING_SEND, 1, 0, 9, 10, 0},
    };
    assert_int_equal(trace->operations.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const struct traced_operation *it = &trace->operations.items[i];
        assert_string_equal(function_of(trace, it->started), expected[i].started);
        assert_string_equal(function_of(trace, it->ended), expected[i].ended);
        assert_int_equal(it->part, expected[i].part);
        assert_int_equal(trace->communicators.items[it->communicator].rank, expected[i].own_rank);
        assert_true(it->peer == expected[i].peer && it->tag == expected[i].tag);
        assert_true(it->sent == expected[i].sent && it->received == expected[i].received);
        assert_int_equal(it->is_cancelled, i == 3);
    }
}

TEST(version_1)
{
    AUTO_CLOSE int fd = open(TEST_FOLDER "/version-1/traced.trace", O_RDONLY);
    AUTO(rank_trace) struct rank_trace trace = {0};
    REQUIRE(fd >= 0, "the file is missing");
    assert_ok(rank_trace_read(fd, 0, (uint64_t)lseek(fd, 0, SEEK_END), &trace));
    assert_true(trace_is_sound(&trace) && trace.ending == TRACE_CUT && !trace.is_unmatched);
    assert_string_equal(trace.names.info.host, "example");
    assert_true(trace.names.mpi.world_rank == 1 && trace.names.mpi.world_size == 2);
    assert_operations(&trace);

    const struct traced_operation *handed = &trace.operations.items[2];
    const struct traced_thread *first = &trace.threads.items[handed->started.thread];
    const struct traced_thread *worker = &trace.threads.items[handed->ended.thread];
    assert_true(first->tid == first->pid && worker->tid != worker->pid);
    const struct call_index last = {handed->started.thread, (uint32_t)first->calls.count - 1};
    assert_string_equal(function_of(&trace, last), "MPI_Recv");
    assert_int_equal(first->calls.items[last.call].left, trace.until);

    uint64_t tests = 0;
    vector_for_each (call, &worker->calls)
        tests += call->repeats;
    assert_true(tests > 100 * worker->calls.count);

    REQUIRE(first->regions.count == 1 && worker->regions.count == 1, "not one region");
    const struct traced_region *region = worker->regions.items;
    assert_true(region->team == 2 && region->opener == handed->started.thread);
    assert_in_range(milliseconds(&trace, region->entered, region->left), 390, 420);
    REQUIRE(first->waits.count == 1, "not one wait");
    assert_in_range(milliseconds(&trace, first->waits.items->entered, first->waits.items->left),
                    390, 420);

    uint64_t asleep_us = 0;
    vector_for_each (sample, &worker->samples)
        if (sample->metric == RANK_BLOCKED && sample->time < region->left)
            asleep_us += sample->value_us;
    assert_in_range(asleep_us, 200000, 400000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(version_1)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
