/* Files whose checksums are right: from later releases, or with content that breaks the rules. */
#include "../base/check.h"

#include "base/scope.h"
#include "forge.h"
#include "ranks.h"

static bool has_one_of_everything(const struct rank *rank)
{
    const struct rank_thread *thread = rank->threads.items;
    return rank->frames.count > 1 && rank->nodes.count > 1 && rank->threads.count &&
           thread->weights.count && thread->moments.count && thread->hits.count &&
           rank->events.items[0].terms.count && thread->mpi.calls.count &&
           thread->mpi.sizes.count && rank->meetings.hits.count && rank->meetings.steps.count &&
           rank->openmp.constructs.count > 1 && rank->openmp.others.count &&
           thread->openmp.totals.count && thread->openmp.tags.count && rank->io.calls.count &&
           rank->heap.sites.count && rank->regions.totals.count && rank->pauses.count;
}

static struct rank small_rank(void)
{
    for (uint64_t seed = 0;; seed++) {
        struct rank rank = random_rank(seed, 4);
        if (has_one_of_everything(&rank))
            return rank;
        rank_deinit(&rank);
    }
}

static void add_chunks(struct buffer *snapshot, const struct rank *rank, enum chunk from,
                       enum chunk to)
{
    for (enum chunk chunk = from; chunk < to; chunk++)
        forge_known_chunk(snapshot, chunk, rank);
}

/* What is accepted must equal `expected`. */
static struct error *parse(uint32_t version, const struct buffer *newer, const struct buffer *older,
                           const struct rank *expected)
{
    AUTO(buffer) struct buffer file = forge_file(version, newer, older);
    AUTO(rank) struct rank got = {0};
    TRY(rank_parse(file.bytes, file.size, RANK_READ_ALL, &got));
    assert_true(ranks_equal(&got, expected, RANK_READ_ALL));
    return NULL;
}

static struct error *round_trip(const struct rank *rank)
{
    AUTO(buffer) struct buffer snapshot = {0};
    add_chunks(&snapshot, rank, 0, CHUNK_COUNT);
    return parse(LAYOUT_VERSION, &snapshot, NULL, rank);
}

TEST(unknown_chunk_is_skipped_anywhere_unless_it_is_essential)
{
    AUTO(rank) struct rank rank = small_rank();
    AUTO(buffer) struct buffer plain = {0};
    add_chunks(&plain, &rank, 0, CHUNK_COUNT);
    for (enum chunk place = 0; place <= CHUNK_COUNT; place++) {
        for (uint32_t flags = 0; flags < 4; flags++) {
            AUTO(buffer) struct buffer snapshot = {0};
            add_chunks(&snapshot, &rank, 0, place);
            forge_chunk(&snapshot, "NEXT", flags, "content", 7);
            add_chunks(&snapshot, &rank, place, CHUNK_COUNT);
            /* An older snapshot that happens to be readable is no substitute. */
            if (flags & LAYOUT_ESSENTIAL)
                assert_refused(parse(LAYOUT_VERSION, &snapshot, &plain, &rank), "newer rankprof");
            else
                assert_ok(parse(LAYOUT_VERSION, &snapshot, NULL, &rank));
        }
    }
}

TEST(newer_version_is_refused_by_its_number)
{
    AUTO(rank) struct rank rank = small_rank();
    AUTO(buffer) struct buffer snapshot = {0};
    add_chunks(&snapshot, &rank, 0, CHUNK_COUNT);
    assert_refused(parse(LAYOUT_VERSION + 1, &snapshot, NULL, &rank), "newer rankprof");
    assert_refused(parse(77, &snapshot, NULL, &rank), "format version 77");
    assert_refused(parse(0, &snapshot, NULL, &rank), "damaged");
}

TEST(other_file_is_refused_by_its_name)
{
    struct rank rank = {0};
    assert_refused(rank_read("/proc/self/status", RANK_READ_ALL, &rank),
                   "/proc/self/status: not a rankprof rank file");
}

TEST(missing_or_repeated_chunk_is_refused)
{
    AUTO(rank) struct rank rank = small_rank();
    for (enum chunk chunk = 0; chunk < CHUNK_COUNT; chunk++) {
        AUTO(buffer) struct buffer missing = {0}, repeated = {0};
        add_chunks(&missing, &rank, 0, chunk);
        add_chunks(&missing, &rank, chunk + 1, CHUNK_COUNT);
        if (chunk < CHUNK_FIRST_OPTIONAL)
            assert_refused(parse(LAYOUT_VERSION, &missing, NULL, &rank), "damaged");
        add_chunks(&repeated, &rank, 0, chunk + 1);
        add_chunks(&repeated, &rank, chunk, CHUNK_COUNT);
        assert_refused(parse(LAYOUT_VERSION, &repeated, NULL, &rank), "out of place");
    }
}

#define assert_spoils(change, tag)                                                                 \
    do {                                                                                           \
        AUTO(rank) struct rank rank = small_rank();                                                \
        UNUSED_OK struct rank_thread *thread = rank.threads.items;                                 \
        change;                                                                                    \
        assert_refused(round_trip(&rank), "its " tag " chunk makes no sense");                     \
    } while (0)

TEST(value_out_of_range_is_refused)
{
    assert_spoils(rank.info.rank = rank.info.ranks = 4, "INFO");
    assert_spoils(rank.info.ranks = RANK_MAX_RANKS + 1, "INFO");
    assert_spoils(rank.info.ending = RANK_SIGNALLED + 1, "INFO");
    assert_spoils(thread->start_ns = 1 + (thread->end_ns = 5), "THRD");
    assert_spoils(assert_ok(text_set(&rank.modules.items[0].id, "../a")), "MODS");
    assert_spoils(rank.frames.items[1].module = (uint32_t)rank.modules.count, "TREE");
    assert_spoils(rank.nodes.items[1].frame = (uint32_t)rank.frames.count, "TREE");
    assert_spoils(rank.nodes.items[1].parent = 1, "TREE");
    assert_spoils(thread->weights.items[0].node = (uint32_t)rank.nodes.count, "WGHT");
    assert_spoils(thread->weights.items[0].metric = RANK_METRIC_COUNT, "WGHT");
    assert_spoils(thread->moments.items[0].node = (uint32_t)rank.nodes.count, "TIME");
    assert_spoils(thread->moments.items[0].metric = RANK_METRIC_COUNT, "TIME");
    assert_spoils(thread->hits.items[0].node = (uint32_t)rank.nodes.count, "EVNT");
    assert_spoils(thread->hits.items[0].counter = (uint32_t)rank.counters.count, "EVNT");
    assert_spoils(rank.events.items[0].terms.items[0].counter = RANK_MAX_COUNTERS, "EVNT");
    assert_spoils(rank.mpi.world_rank = rank.mpi.world_size, "MPIC");
    assert_spoils(rank.mpi.sites.items[0].frame = (uint32_t)rank.frames.count, "MPIC");
    assert_spoils(thread->mpi.calls.items[0].site = (uint32_t)rank.mpi.sites.count, "MPIC");
    assert_spoils(thread->mpi.sizes.items[0].key = SIZE_CLASS_COUNT, "MPIC");
}

TEST(meeting_that_refers_to_nothing_is_refused)
{
#define ALL rank.meetings
    assert_spoils(ALL.stretches.items[0].thread = (uint32_t)rank.threads.count, "MEET");
    assert_spoils(ALL.stretches.items[0].site = (uint32_t)rank.mpi.sites.count, "MEET");
    assert_spoils(ALL.hits.items[0].stretches = (uint32_t)ALL.stretches.count, "MEET");
    assert_spoils(ALL.hits.items[0].node = (uint32_t)rank.nodes.count, "MEET");
    assert_spoils(ALL.hits.items[0].metric = RANK_METRIC_COUNT, "MEET");
    assert_spoils(ALL.list.items[0].thread = (uint32_t)rank.threads.count, "MEET");
    assert_spoils(ALL.list.items[0].site = (uint32_t)rank.mpi.sites.count, "MEET");
    assert_spoils(ALL.list.items[0].size_class = SIZE_CLASS_COUNT, "MEET");
    assert_spoils(ALL.list.items[0].steps_after_start = ALL.list.items[0].steps + 1, "MEET");
    assert_spoils(ALL.list.items[0].steps++, "MEET");
    assert_spoils(ALL.steps.items[0].stretches = (uint32_t)ALL.stretches.count, "MEET");
    assert_spoils(rank.mpi.probe = RANK_PROBE_ABSENT, "MEET");
}

TEST(openmp_row_that_refers_to_nothing_is_refused)
{
#define CONSTRUCTS rank.openmp.constructs
#define TAG thread->openmp.tags.items[0]
    assert_spoils(CONSTRUCTS.items[0].frame = (uint32_t)rank.frames.count, "OMPC");
    assert_spoils(CONSTRUCTS.items[0].body = (uint32_t)rank.frames.count, "OMPC");
    assert_spoils(CONSTRUCTS.items[0].kind = CONSTRUCT_BARRIER, "OMPC");
    assert_spoils(CONSTRUCTS.items[0].region = 1, "OMPC");
    assert_spoils(CONSTRUCTS.items[1] = CONSTRUCTS.items[0], "OMPC");
    assert_spoils(rank.openmp.others.items[0].construct = (uint32_t)CONSTRUCTS.count, "OMPC");
    assert_spoils(thread->openmp.totals.items[0].construct = (uint32_t)CONSTRUCTS.count, "OMPC");
    assert_spoils(thread->openmp.is_worker = 2, "OMPC");
    assert_spoils(TAG.node = (uint32_t)rank.nodes.count, "OMPC");
    assert_spoils(TAG.metric = RANK_METRIC_COUNT, "OMPC");
    assert_spoils(TAG.state = OPENMP_STATE_COUNT, "OMPC");
    assert_spoils((TAG.state = OPENMP_WORK, TAG.construct = RANK_NO_CONSTRUCT), "OMPC");
    assert_spoils((TAG.state = OPENMP_PRELUDE, TAG.construct = 0), "OMPC");
    assert_spoils(TAG.barrier = (uint32_t)CONSTRUCTS.count, "OMPC");
    assert_spoils(TAG.lateness = LATENESS_COUNT, "OMPC");
}

TEST(depth_has_a_limit)
{
    AUTO(rank) struct rank rank = small_rank();
    uint32_t deepest = RANK_ROOT_NODE;
    for (int depth = 1; depth <= RANK_MAX_DEPTH; depth++) {
        assert_ok(rank_nodes_push(&rank.nodes, (struct rank_node){deepest, 1}));
        deepest = (uint32_t)rank.nodes.count - 1;
    }
    assert_ok(round_trip(&rank));
    assert_ok(rank_nodes_push(&rank.nodes, (struct rank_node){deepest, 1}));
    assert_refused(round_trip(&rank), "TREE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_chunk_is_skipped_anywhere_unless_it_is_essential),
        cmocka_unit_test(newer_version_is_refused_by_its_number),
        cmocka_unit_test(other_file_is_refused_by_its_name),
        cmocka_unit_test(missing_or_repeated_chunk_is_refused),
        cmocka_unit_test(value_out_of_range_is_refused),
        cmocka_unit_test(meeting_that_refers_to_nothing_is_refused),
        cmocka_unit_test(openmp_row_that_refers_to_nothing_is_refused),
        cmocka_unit_test(depth_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
