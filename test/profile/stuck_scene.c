#include "stuck_scene.h"

#include <math.h>
#include <stdio.h>

struct rank *rank;
struct rank_thread *thread;
struct table *table;
uint32_t world_size;
static uint32_t next_rank;

void save(void)
{
    if (rank)
        save_rank("x");
    rank = NULL;
}

void world_of(uint32_t ranks)
{
    world_size = ranks;
    next_rank = 0;
    rank = NULL;
}

uint32_t has_called(const char *function)
{
    char place[64];
    snprintf(place, sizeof place, "app!main@/src/a.c:%zu", 20 + strlen(function));
    uint32_t node = node_at(place);
    struct rank_site site = {strdup(function), CALL_POINT_TO_POINT, rank->nodes.items[node].frame};
    assert_ok(rank_sites_push(&rank->mpi.sites, site));
    return (uint32_t)rank->mpi.sites.count - 1;
}

void add_thread(const char *path)
{
    thread = start_thread(1, 1 + rank->threads.count, 0, 100);
    spend(RANK_USER, 100);
    thread->mpi.position.node = node_at(path);
}

void next(uint64_t collectives)
{
    save();
    rank = start_rank(next_rank, world_size, 100);
    rank->info.ending = RANK_UNFINISHED;
    rank->mpi = (struct rank_mpi){
        .probe = RANK_PROBE_COUNTED, .world_rank = next_rank++, .world_size = world_size};
    assert_ok(rank_communicators_push(&rank->mpi.communicators,
                                      (struct rank_communicator){WORLD, world_size, collectives}));
    add_thread(SOLVE);
    thread->mpi.position.whereabouts = RANK_AFTER_CALL;
    thread->mpi.position.site = has_called("MPI_Init");
    thread->mpi.position.since_ns = 40 * SECOND;
}

void in_call(const char *function, const struct awaited *awaited, size_t count)
{
    struct rank_position *position = &thread->mpi.position;
    position->whereabouts = RANK_IN_CALL;
    position->site = has_called(function);
    position->since_ns = 40 * SECOND;
    position->awaited_count = count;
    for (size_t i = 0; i < count; i++)
        assert_ok(rank_awaited_push(&position->awaited, awaited[i]));
}

void receives_from(int32_t peer)
{
    next(0);
    IN("MPI_Recv", FROM(peer, 0));
}

void seen(uint64_t since_ms, uint64_t end_ms)
{
    thread->mpi.position.since_ns = since_ms * MILLISECOND;
    thread->end_ns = rank->info.wall_ns = end_ms * MILLISECOND;
}

void has_sent(int32_t peer, uint64_t bytes)
{
    assert_ok(rank_traffic_list_push(&thread->mpi.peers,
                                     (struct rank_traffic){FLOW_SENT, peer, 1, bytes}));
}

void ends(enum rank_ending ending, uint64_t status)
{
    rank->info.ending = ending;
    rank->info.status = status;
}

void expect(const char *verdicts, const char *words)
{
    char found[16] = "";
    save();
    table = ask(&stuck_view, NULL, NULL);
    for (size_t row = 0; row < table->rows.count; row++) {
        struct spans ranks = {0};
        double deadlock = number_at(table, row, "deadlock");
        assert_ok(spans_parse(&ranks, text_at(table, row, "ranks")));
        for (uint32_t i = 0; i < strlen(verdicts); i++)
            if (spans_admit(&ranks, i))
                found[i] = "-D?"[isnan(deadlock) ? 2 : deadlock > 0];
        spans_deinit(&ranks);
    }
    assert_string_equal(found, verdicts);
    REQUIRE(strstr(table->headline, words), "\"%s\" lacks \"%s\"", table->headline, words);
}

const char *cell(const char *ranks, const char *key)
{
    return text_at(table, row_with(table, "ranks", ranks), key);
}

double number(const char *ranks, const char *key)
{
    return number_at(table, row_with(table, "ranks", ranks), key);
}
