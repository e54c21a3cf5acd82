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

TEST(version_1_before_waits_were_recorded)
{
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_read(TEST_FOLDER "/version-1/mpi.prof", RANK_READ_ALL, &rank));
    assert_int_equal(rank.meetings.beats_per_ks, 0);
    assert_int_equal(rank.openmp.probe, RANK_OPENMP_ABSENT);
    assert_int_equal(rank.info.host_cpus, 0);
    assert_int_equal(rank.threads.items[0].timeslices, 0);
}

static uint64_t beats_in_ms(const struct rank_meetings *all, uint64_t beats)
{
    return beats * 1000000 / all->beats_per_ks;
}

TEST(version_1_with_meetings)
{
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_read(TEST_FOLDER "/version-1/hybrid.prof", RANK_READ_TOTALS, &rank));
    assert_true(rank_is_sound(&rank));
    const struct rank_meetings *all = &rank.meetings;
    assert_false(all->unnumbered);

    /* MPI_Barrier, three messages, and MPI_Finalize. */
    assert_int_equal(all->list.count, 5);
    const struct rank_meeting *barrier = all->list.items;
    assert_true(barrier->part == MEETING_BARRIER && barrier->members == 2 && barrier->number == 1);
    const struct rank_step *step = all->steps.items + barrier->steps;
    for (uint32_t i = 1; i <= 3; i++, step++) {
        const struct rank_meeting *meeting = &all->list.items[i];
        assert_true(meeting->part == MEETING_RECEIVE && meeting->partner == 0);
        assert_string_equal(rank.mpi.sites.items[meeting->site].function, "MPI_Recv");
        assert_int_equal(meeting->number % (1 << MEETING_STREAM_SHIFT), i);
        assert_int_equal(meeting->size_class, 7);
        assert_near(beats_in_ms(all, meeting->left - barrier->left), i * UINT64_C(500));
        assert_near(beats_in_ms(all, meeting->interval), 500);
        assert_near(beats_in_ms(all, meeting->lasted), 200);
        assert_int_equal(meeting->steps, 1);
        assert_int_equal(step->count, STEP_COUNT_UNIT);
        assert_near(step->outside, STEP_TIME_UNIT * 3 / 5);
    }
}

TEST(version_1_with_openmp)
{
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_read(TEST_FOLDER "/version-1/hybrid.prof", RANK_READ_TOTALS, &rank));
    assert_int_equal(rank.info.host_cpus, 2);
    assert_int_equal(rank.openmp.probe, RANK_OPENMP_OBSERVED);
    assert_string_equal(rank.openmp.detail, "libgomp.so.1");

    /* MPI's own thread lies between them. */
    assert_int_equal(rank.threads.count, 3);
    const struct rank_thread *first = &rank.threads.items[0], *worker = &rank.threads.items[2];
    assert_true(!first->openmp.is_worker && worker->openmp.is_worker);
    assert_true(worker->timeslices >= 3);
    const struct rank_openmp_total *early = first->openmp.totals.items;
    const struct rank_openmp_total *late = worker->openmp.totals.items;
    const struct rank_construct *region = &rank.openmp.constructs.items[early->construct];
    assert_true(region->kind == CONSTRUCT_REGION && late->construct == early->construct);
    assert_true(region->least_team == 2 && region->largest_team == 2);
    assert_true(early->opened == 3 && early->opened_threads == 6 && late->entries == 3);
    assert_near(early->opened_ns, 900 * MILLISECOND);
    assert_near(early->ns[OPENMP_WORK], 300 * MILLISECOND);
    assert_near(early->ns[OPENMP_WAIT], 600 * MILLISECOND);
    assert_near(late->ns[OPENMP_WORK], 900 * MILLISECOND);
    assert_int_equal(early->stretches[LATENESS_EARLY].count, 3);
    assert_int_equal(late->stretches[LATENESS_LATE].count, 3);

    uint64_t late_work_ns = 0;
    vector_for_each (tag, &worker->openmp.tags)
        if (tag->state == OPENMP_WORK && tag->lateness == LATENESS_LATE && tag->metric == RANK_USER)
            late_work_ns += tag->value;
    assert_near(late_work_ns, worker->ledger.ns[RANK_USER]);
}

static const char *region_of(const struct rank_regions *regions, uint32_t context)
{
    return regions->list.items[regions->contexts.items[context].region].name;
}

TEST(version_1_with_io)
{
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_read(TEST_FOLDER "/version-1/phases.prof", RANK_READ_TOTALS, &rank));
    assert_true(rank_is_sound(&rank));
    assert_int_equal(rank.io.probe, RANK_IO_COUNTED);
    assert_int_equal(rank.io.files.count, 1);
    assert_string_equal(rank.io.files.items[0].path, "/tmp/example/results");
    uint64_t calls[IO_OPERATION_COUNT] = {0};
    vector_for_each (row, &rank.io.calls) {
        assert_true(row->file == IO_FILE_FIRST_NAMED && row->layer == IO_SYSTEM);
        calls[row->operation] += row->calls;
        if (row->operation != IO_WRITE)
            continue;
        assert_true(row->bytes == 1200 && row->min_bytes == 200 && row->max_bytes == 600);
        assert_int_equal((int)row->squares, 200 * 200 + 400 * 400 + 600 * 600);
        assert_near(row->last_ms - row->first_ms, 400);
        assert_string_equal(region_of(&rank.regions, rank_node_context(&rank.regions, row->node)),
                            "output");
    }
    assert_true(calls[IO_OPEN] == 1 && calls[IO_WRITE] == 3 && calls[IO_CLOSE] == 1);
}

TEST(version_1_with_the_heap)
{
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_read(TEST_FOLDER "/version-1/phases.prof", RANK_READ_ALL, &rank));
    assert_true(rank.heap.probe == RANK_HEAP_OBSERVED && rank.heap.has_exited);
    assert_string_equal(rank.heap.allocator, "libc.so.6");
    assert_int_equal(rank.heap.peak.bytes, 10 * MIB);
    uint64_t sums[HEAP_MEASURE_COUNT] = {0}, highest = 0;
    vector_for_each (site, &rank.heap.sites)
        for (int measure = 0; measure < HEAP_MEASURE_COUNT; measure++)
            sums[measure] += site->amounts[measure].bytes;
    assert_true(sums[HEAP_ALLOCATED] == 10 * MIB && sums[HEAP_AT_PEAK] == 10 * MIB);
    assert_true(sums[HEAP_LEAKED] == 2 * MIB && sums[HEAP_HELD] == 0);
    vector_for_each (high, &rank.heap.highs)
        highest = MAX(highest, *high);
    assert_int_equal(highest, 10 * MIB);
}

TEST(version_1_with_regions_and_a_pause)
{
    AUTO(rank) struct rank rank = {0};
    assert_ok(rank_read(TEST_FOLDER "/version-1/phases.prof", RANK_READ_TOTALS, &rank));
    assert_int_equal(rank.pauses.count, 1);
    assert_near(rank.pauses.ns, 300 * MILLISECOND);
    const struct rank_regions *regions = &rank.regions;
    uint64_t calls = 0, ns = 0;
    vector_for_each (total, &regions->totals) {
        const uint32_t outer = regions->contexts.items[total->context].parent;
        if (outer == RANK_OUTSIDE_REGIONS)
            continue;
        assert_string_equal(region_of(regions, outer), "solve");
        assert_string_equal(region_of(regions, total->context), "output");
        calls += total->calls;
        ns += total->ns;
    }
    assert_int_equal(calls, 3);
    assert_near(ns, 600 * MILLISECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1),
        cmocka_unit_test(version_1_with_events),
        cmocka_unit_test(version_1_with_mpi),
        cmocka_unit_test(version_1_before_waits_were_recorded),
        cmocka_unit_test(version_1_with_meetings),
        cmocka_unit_test(version_1_with_openmp),
        cmocka_unit_test(version_1_with_io),
        cmocka_unit_test(version_1_with_the_heap),
        cmocka_unit_test(version_1_with_regions_and_a_pause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
