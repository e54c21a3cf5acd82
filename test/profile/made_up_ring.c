#include "made_up_ring.h"

#include <math.h>
#include <stdio.h>

#define RELAX_S 1e-3
#define SMOOTH_S 5e-4
#define BEAT_S 1e-7
#define PERIOD_S 1e-3
#define KEPT 768

#define RELAX "app!main@/src/app.c:10;app!relax@/src/app.c:41"
#define FIX "app!main@/src/app.c:9;app!fix_edges@/src/app.c:52"
#define SMOOTH "app!main@/src/app.c:12;app!smooth@/src/app.c:63"

enum {
    PLAIN,
    SLOW,
    SMOOTHING,
    EXCHANGING, /* between starting the messages and waiting for them */
    CLASSES
};

struct round {
    double begun, sent, received, reduced, ended; /* `reduced` is its entry to the reduction */
};

struct run {
    struct ring ring;
    struct round *rounds;
    uint32_t rank, halo, reduction;
};

static struct round *round_of(const struct run *run, uint32_t rank, uint32_t round)
{
    return &run->rounds[(size_t)round * run->ring.ranks + rank % run->ring.ranks];
}

static struct ring_truth simulate(const struct run *run)
{
    const uint32_t ranks = run->ring.ranks;
    struct ring_truth truth = {0};
    for (uint32_t n = 0; n < run->ring.rounds; n++) {
        double last = 0;
        for (uint32_t r = 0; r < ranks; r++) {
            struct round *own = round_of(run, r, n);
            own->begun = n ? round_of(run, r, n - 1)->ended : 0;
            own->sent = own->begun + RELAX_S + (run->ring.is_slow(r, n) ? RING_FAULT_S : 0);
        }
        for (uint32_t r = 0; r < ranks; r++) {
            struct round *own = round_of(run, r, n);
            const double ready = fmax(own->sent, fmax(round_of(run, r + 1, n)->sent,
                                                      round_of(run, r + ranks - 1, n)->sent));
            truth.halo_s += ready - own->sent;
            own->received = ready + RING_TRANSFER_S;
            own->ended = own->reduced = own->received + SMOOTH_S;
            last = fmax(last, own->reduced);
        }
        for (uint32_t r = 0; r < ranks && run->ring.reduces; r++) {
            truth.reduce_s += last - round_of(run, r, n)->reduced;
            round_of(run, r, n)->ended = last + RING_TRANSFER_S;
        }
    }
    return truth;
}

static uint32_t host_of(const struct run *run)
{
    return run->ring.ranks_per_host ? run->rank / run->ring.ranks_per_host : 0;
}

static uint64_t beats_at(const struct run *run, double time)
{
    return (uint64_t)llround((1000 * (host_of(run) + 1) + time * (1 + 1e-6 * host_of(run))) /
                             BEAT_S);
}

static void add_step(double interval, uint32_t class, double outside, double inside)
{
    struct rank_meetings *all = &current_rank()->meetings;
    all->list.items[all->list.count - 1].steps++;
    assert_ok(rank_steps_push(
        &all->steps, (struct rank_step){class, STEP_COUNT_UNIT,
                                        (uint32_t)lround(STEP_TIME_UNIT * outside / interval),
                                        (uint32_t)lround(STEP_TIME_UNIT * inside / interval)}));
}

static void add_meeting(const struct run *run, struct rank_meeting meeting, double since,
                        double entered, double left)
{
    meeting.left = beats_at(run, left);
    meeting.lasted = meeting.posted = meeting.left - beats_at(run, entered);
    meeting.interval = meeting.left - beats_at(run, since);
    assert_ok(rank_meeting_list_push(&current_rank()->meetings.list, meeting));
}

static void add_round(const struct run *run, uint32_t n)
{
    const uint32_t ranks = run->ring.ranks, class = run->ring.is_slow(run->rank, n) ? SLOW : PLAIN;
    const struct round *own = round_of(run, run->rank, n);
    const struct round *last = n && !run->ring.reduces ? round_of(run, run->rank, n - 1) : NULL;
    for (uint32_t i = 0; i < 4; i++) {
        const bool sends = i < 2;
        const double since = !last ? own->begun : sends ? last->sent : last->received;
        add_meeting(run,
                    (struct rank_meeting){.part = sends ? MEETING_SEND : MEETING_RECEIVE,
                                          .site = run->halo,
                                          .partner = (run->rank + (i % 2 ? 1 : ranks - 1)) % ranks,
                                          .number = n + 1,
                                          .operations = 4},
                    since, own->sent, own->received);
        add_step(own->received - since, class, own->sent - own->begun, 0);
        if (last)
            add_step(own->received - since, SMOOTHING, SMOOTH_S, 0);
        if (last && sends)
            add_step(own->received - since, EXCHANGING, 0, last->received - last->sent);
    }
    const double since = own->begun;
    if (!run->ring.reduces)
        return;
    add_meeting(run,
                (struct rank_meeting){.part = MEETING_N_BY_N,
                                      .site = run->reduction,
                                      .partner = 1,
                                      .members = ranks,
                                      .number = n + 1,
                                      .operations = 1},
                since, own->reduced, own->ended);
    add_step(own->ended - since, SMOOTHING, SMOOTH_S, 0);
    add_step(own->ended - since, class, own->sent - own->begun, own->received - own->sent);
}

static void add_work(uint32_t class, const char *path, double seconds)
{
    struct rank_meetings *all = &current_rank()->meetings;
    const uint64_t samples = (uint64_t)llround(seconds / PERIOD_S);
    if (!samples)
        return;
    struct rank_weight weight = {node_at(path), RANK_USER, samples, ns_of(seconds)};
    spend(RANK_USER, seconds);
    assert_ok(rank_weights_push(&last_thread()->weights, weight));
    all->stretches.items[class].time += (uint64_t)llround(seconds / BEAT_S);
    assert_ok(
        rank_stretch_hits_push(&all->hits, (struct rank_stretch_hit){class, weight.node, RANK_USER,
                                                                     samples, weight.value}));
}

static void add_call(const struct run *run, const char *function, const char *frame, double seconds)
{
    char path[128];
    snprintf(path, sizeof path, "%s;librankprof-probe.so!probe_call;libmpi.so!%s", frame, function);
    calls(function, frame, run->ring.rounds, seconds);
    spend(RANK_USER, seconds);
    assert_ok(rank_weights_push(&last_thread()->weights,
                                (struct rank_weight){node_at(path), RANK_USER,
                                                     (uint64_t)llround(seconds / PERIOD_S),
                                                     ns_of(seconds)}));
}

static void save_member(struct run *run)
{
    static const char halo[] = "app!main@/src/app.c:11", reduction[] = "app!main@/src/app.c:13";
    const uint32_t rounds = run->ring.rounds;
    const double wall = round_of(run, run->rank, rounds - 1)->ended;
    struct rank *rank = start_rank(run->rank, run->ring.ranks, wall);
    start_thread(1, 1, 0, wall);
    assert_ok(text_set(&rank->info.host, "node%u", host_of(run)));
    run->halo = site_at("MPI_Waitall", halo);
    run->reduction = site_at("MPI_Allreduce", reduction);
    rank->mpi.sites.items[run->halo].kind = CALL_POINT_TO_POINT;
    rank->mpi.sites.items[run->reduction].kind = CALL_COLLECTIVE;
    rank->mpi.world_rank = run->rank;
    rank->mpi.world_size = run->ring.ranks;
    rank->meetings.beats_per_ks = (uint64_t)(1e3 / BEAT_S);
    rank->meetings.started = beats_at(run, 0.01 * host_of(run));

    double halo_s = 0, reduction_s = 0;
    uint32_t slow = 0;
    for (uint32_t n = 0; n < rounds; n++) {
        const struct round *own = round_of(run, run->rank, n);
        halo_s += own->received - own->sent;
        reduction_s += own->ended - own->reduced;
        slow += run->ring.is_slow(run->rank, n);
        add_round(run, n);
    }
    const struct rank_stretches classes[CLASSES] = {{0, run->halo, rounds - slow, 0},
                                                    {0, run->halo, slow, 0},
                                                    {0, run->reduction, rounds, 0},
                                                    {0, run->halo, rounds, 0}};
    for (size_t i = 0; i < CLASSES; i++)
        assert_ok(rank_stretch_list_push(&rank->meetings.stretches, classes[i]));
    add_work(PLAIN, RELAX, (rounds - slow) * RELAX_S);
    add_work(SLOW, RELAX, slow * RELAX_S);
    add_work(SLOW, FIX, slow * RING_FAULT_S);
    add_work(SMOOTHING, SMOOTH, rounds * SMOOTH_S);
    add_call(run, "MPI_Waitall", halo, halo_s);
    if (run->ring.reduces)
        add_call(run, "MPI_Allreduce", reduction, reduction_s);
    assert_ok(rank_meetings_thin(&rank->meetings, KEPT));
    if (run->ring.amend)
        run->ring.amend(rank);
    save_rank("ring");
}

struct ring_truth save_ring(struct ring ring)
{
    struct run run = {ring, calloc((size_t)ring.ranks * ring.rounds, sizeof(struct round)), 0, 0,
                      0};
    REQUIRE(run.rounds, "out of memory");
    const struct ring_truth truth = simulate(&run);
    for (; run.rank < ring.ranks; run.rank++)
        save_member(&run);
    free(run.rounds);
    return truth;
}
