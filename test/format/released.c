/* A file of each released version must stay readable. Its program gives the expected values. */
#include "../base/check.h"

#include "base/scope.h"
#include "ranks.h"

/* By `readelf -n` and `nm -S` on the recorded build of version-1/example.c. */
#define BUILD_ID "2026d5f11c2dae6077b2c4b995d35ab0fd12d132"
enum {
    COMPUTE_START = 0x1200,
    COMPUTE_SIZE = 0x84,
    MAIN_START = 0x1090,
    MAIN_SIZE = 0x7d
};

/* Milliseconds on call paths that pass through a function of the program. */
static uint64_t time_in(const struct rank *rank, const struct rank_thread *thread,
                        enum rank_metric metric, uint64_t start, uint64_t size)
{
    uint64_t ns = 0;
    vector_for_each (weight, &thread->weights) {
        bool inside = false;
        for (uint32_t node = weight->node; node; node = rank->nodes.items[node].parent) {
            const struct rank_frame *frame = &rank->frames.items[rank->nodes.items[node].frame];
            inside |= frame->address - start < size &&
                      !strcmp(rank->modules.items[frame->module].id, BUILD_ID);
        }
        ns += inside && weight->metric == metric ? weight->value : 0;
    }
    return ns / MILLISECOND;
}

static void assert_near(uint64_t value, uint64_t expected)
{
    assert_in_range(value, expected - expected / 20, expected + expected / 20);
}

TEST(version_1)
{
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_read(TEST_FOLDER "/version-1/rank-00000.prof", RANK_READ_ALL, &rank));
    assert_true(rank_is_sound(&rank));

    const struct rank_info *info = &rank.info;
    assert_string_equal(info->host, "example");
    assert_string_equal(info->machine, "x86_64");
    assert_string_equal(info->label, "kept");
    assert_string_equal(info->directory, "/tmp/example");
    assert_int_equal(info->command.count, 2);
    assert_string_equal(info->command.items[1], "an-argument");
    assert_int_equal(info->environment.count, 1);
    assert_string_equal(info->environment.items[0], "OMP_NUM_THREADS=2");
    assert_int_equal(info->ending, RANK_EXITED);
    assert_int_equal(info->status, 3);
    assert_near(info->period_ns, MILLISECOND);
    assert_in_range(info->max_rss_bytes, 32 * MIB, 36 * MIB);

    assert_int_equal(rank.threads.count, 2);
    const struct rank_thread *first = &rank.threads.items[0], *second = &rank.threads.items[1];
    assert_string_equal(first->program, "/tmp/example/example");
    assert_int_equal(second->pid, first->tid);
    assert_near(first->ledger.ns[RANK_USER], 600 * MILLISECOND);
    assert_near(first->ledger.ns[RANK_BLOCKED], 500 * MILLISECOND);
    assert_near(second->ledger.ns[RANK_USER], 200 * MILLISECOND);
    assert_near(time_in(&rank, first, RANK_USER, COMPUTE_START, COMPUTE_SIZE), 600);
    assert_near(time_in(&rank, second, RANK_USER, COMPUTE_START, COMPUTE_SIZE), 200);
    assert_true(time_in(&rank, first, RANK_BLOCKED, MAIN_START, MAIN_SIZE) > 0);
    assert_int_equal(time_in(&rank, second, RANK_USER, MAIN_START, MAIN_SIZE), 0);

    uint64_t timeline_us = 0, peak = 0;
    vector_for_each (moment, &first->moments)
        timeline_us += moment->metric == RANK_USER ? moment->value_us : 0;
    assert_near(timeline_us / 1000, 600);
    vector_for_each (point, &rank.memory)
        peak = MAX(peak, point->rss_bytes);
    assert_in_range(peak, 32 * MIB, 36 * MIB);
}

TEST(version_1_with_events)
{
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_read(TEST_FOLDER "/version-1/events.prof", RANK_READ_TOTALS, &rank));
    assert_true(rank_is_sound(&rank));
    assert_int_equal(rank.events.count, 2);
    const struct rank_event *faults = &rank.events.items[0], *cycles = &rank.events.items[1];
    assert_string_equal(faults->name, "page-faults");
    assert_string_equal(faults->problem, "");
    assert_string_equal(cycles->role, "cycles");
    assert_non_null(strstr(cycles->problem, "no hardware counters"));

    const uint64_t ballast_pages = 32 * MIB / (4 * KIB);
    const struct rank_thread *first = &rank.threads.items[0];
    assert_int_equal(faults->terms.items[0].weight, 1);
    struct rank_count count = first->counts.items[faults->terms.items[0].counter];
    assert_near(count.value, ballast_pages);
    assert_int_equal(count.running_ns, count.enabled_ns);
    uint64_t sampled = 0;
    vector_for_each (hit, &first->hits)
        sampled += hit->value;
    assert_near(sampled, ballast_pages);
}

static const struct rank_calls *calls_of(const struct rank *rank, const char *function)
{
    vector_for_each (row, &rank->threads.items[0].mpi.calls)
        if (!strcmp(rank->mpi.sites.items[row->site].function, function))
            return row;
    abort();
}

TEST(version_1_with_mpi)
{
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_read(TEST_FOLDER "/version-1/mpi.prof", RANK_READ_TOTALS, &rank));
    assert_true(rank_is_sound(&rank));
    assert_int_equal(rank.mpi.probe, RANK_PROBE_COUNTED);
    assert_true(rank.mpi.world_rank == 1 && rank.mpi.world_size == 2 && rank.mpi.finalized);

    const struct rank_calls *exchange = calls_of(&rank, "MPI_Sendrecv");
    assert_int_equal(exchange->calls, 3);
    assert_int_equal(exchange->bytes_sent, 3 * 40);
    assert_int_equal(exchange->bytes_received, 3 * 10);
    assert_near(calls_of(&rank, "MPI_Barrier")->ns, 500 * MILLISECOND);

    const struct rank_thread_mpi *mpi = &rank.threads.items[0].mpi;
    assert_int_equal(mpi->peers.count, 1);
    assert_memory_equal(mpi->peers.items, (&(struct rank_traffic){FLOW_SENT, 0, 3, 120}),
                        sizeof(struct rank_traffic));
    assert_memory_equal(mpi->sizes.items, (&(struct rank_traffic){TRAFFIC_MESSAGE, 6, 3, 120}),
                        sizeof(struct rank_traffic));
    assert_int_equal(mpi->position.whereabouts, RANK_AFTER_CALL);
    assert_string_equal(rank.mpi.sites.items[mpi->position.site].function, "MPI_Finalize");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1),
        cmocka_unit_test(version_1_with_events),
        cmocka_unit_test(version_1_with_mpi),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
