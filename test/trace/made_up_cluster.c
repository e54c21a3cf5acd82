#include "made_up_cluster.h"

#include <math.h>

#include "base/scope.h"

#define FRAME "app!main@a.c:5"
#define SEND_S 2e-7

struct clock {
    double skew, drift, wander, phase, jump, length;
};

/* A rank's step: it sends at `sent`, and then waits until `done`. */
struct step {
    double sent, from_left, done;
};

struct simulation {
    struct cluster cluster;
    uint32_t ranks;
    uint64_t random;
    struct step *steps;
    double length;
};

static double draw(struct simulation *simulation)
{
    return (double)random_below(&simulation->random, 1 << 30) / (1 << 30);
}

static struct step *step_of(const struct simulation *simulation, uint32_t step, uint32_t rank)
{
    return &simulation->steps[(size_t)step * simulation->ranks + rank];
}

/* The rank that it hears from, or sends to, on one side; or -1. */
static int32_t beside(const struct simulation *simulation, uint32_t rank, int side, bool hears)
{
    const enum talk talk = simulation->cluster.talk;
    const int32_t ranks = (int32_t)simulation->ranks, other = (int32_t)rank + side;
    if (talk > TALK_PIPELINE || (talk != TALK_NEIGHBOURS && hears != (side < 0)))
        return -1;
    return talk == TALK_RING ? (other + ranks) % ranks : other < ranks ? other : -1;
}

static double arrival(struct simulation *simulation, double posted, double sent)
{
    return fmax(posted + SEND_S, sent + simulation->cluster.latency * (1 + draw(simulation)));
}

static void simulate_step(struct simulation *simulation, uint32_t step)
{
    const struct cluster *cluster = &simulation->cluster;
    double last = 0;
    for (uint32_t rank = 0; rank < simulation->ranks; rank++) {
        const double start = step ? step_of(simulation, step - 1, rank)->done : 0;
        const double extra = rank == simulation->ranks - 1 ? cluster->straggle : 0;
        step_of(simulation, step, rank)->sent =
            start + cluster->work + extra + cluster->jitter * draw(simulation);
        last = fmax(last, step_of(simulation, step, rank)->sent);
    }
    for (uint32_t rank = 0; rank < simulation->ranks; rank++) {
        struct step *own = step_of(simulation, step, rank);
        own->done = own->sent + 2 * SEND_S;
        for (int side = -1; side <= 1; side += 2) {
            const int32_t other = beside(simulation, rank, side, true);
            own->from_left = own->done;
            if (other >= 0)
                own->done = arrival(simulation, own->done,
                                    step_of(simulation, step, (uint32_t)other)->sent);
        }
        if (cluster->talk == TALK_ALLREDUCE)
            own->done = arrival(simulation, own->done, last);
        simulation->length = fmax(simulation->length, own->done + cluster->work);
    }
}

static double reading(double time, const void *context)
{
    const struct clock *clock = context;
    return clock->skew + time * (1 + clock->drift) + (time > clock->length / 2 ? clock->jump : 0) +
           clock->wander * sin(clock->phase + 2 * M_PI * time / clock->length);
}

/* Each step begins with a call that marks it. */
static void record_step(const struct simulation *simulation, uint32_t rank, const struct step *step)
{
    traced_call("MPI_Wtime", FRAME, step->sent, step->sent);
    if (simulation->cluster.talk == TALK_ALLREDUCE)
        traced_collective("MPI_Allreduce", FRAME, MEETING_N_BY_N, -1, 8, step->sent, step->done);
    const struct call_index sends =
        simulation->cluster.talk <= TALK_PIPELINE
            ? traced_call("MPI_Startall", FRAME, step->sent, step->sent + SEND_S)
            : (struct call_index){0};
    for (int side = -1; side <= 1; side += 2)
        if (beside(simulation, rank, side, false) >= 0)
            complete(post_message(sends, MEETING_SEND, beside(simulation, rank, side, false), 0, 8),
                     sends);
    if (beside(simulation, rank, -1, true) >= 0)
        traced_receive(FRAME, beside(simulation, rank, -1, true), 0, 8, step->sent + 2 * SEND_S,
                       step->from_left);
    if (beside(simulation, rank, 1, true) >= 0)
        traced_receive(FRAME, beside(simulation, rank, 1, true), 0, 8, step->from_left, step->done);
}

static void record_host(struct simulation *simulation, uint32_t host)
{
    const struct cluster *cluster = &simulation->cluster;
    struct clock clock = {.length = simulation->length,
                          .jump = host == cluster->hosts - 1 ? cluster->jump : 0};
    clock.skew = cluster->skew * (2 * draw(simulation) - 1);
    clock.drift = cluster->drift * (2 * draw(simulation) - 1);
    clock.wander = cluster->wander * (2 * draw(simulation) - 1);
    clock.phase = 2 * M_PI * draw(simulation);
    char name[32];
    snprintf(name, sizeof name, "node%u", cluster->one_name ? 0 : host);
    for (uint32_t i = 0; i < cluster->ranks_per_host; i++) {
        const uint32_t rank = host * cluster->ranks_per_host + i;
        start_traced_rank(rank, simulation->ranks, simulation->length, name);
        set_clock(reading, &clock);
        for (uint32_t step = 0; step < cluster->steps; step++)
            record_step(simulation, rank, step_of(simulation, step, rank));
        save_traced_rank("run");
    }
}

static size_t count_early(const struct trace *trace)
{
    size_t early = 0;
    vector_for_each (meeting, &trace->meetings) {
        uint64_t entered = 0, left = UINT64_MAX;
        for (uint32_t i = 0; i < meeting->count; i++) {
            const struct trace_party party = trace->parties.items[meeting->first + i];
            const struct trace_rank *rank = &trace->ranks.items[party.rank];
            const struct traced_operation *operation = &rank->operations.items[party.operation];
            if (operation->part != MEETING_RECEIVE)
                entered = MAX(entered, trace_call(rank, operation->started)->entered);
            if (operation->part != MEETING_SEND)
                left = MIN(left, trace_call(rank, operation->ended)->left);
        }
        early += left < entered;
    }
    return early;
}

/* Leaves in each step's `done` what its time is out by. */
static void note_errors(const struct simulation *simulation, const struct trace *trace,
                        uint32_t rank, struct accuracy *accuracy)
{
    uint32_t step = 0;
    uint64_t before = 0;
    vector_for_each (call, &trace->ranks.items[rank].threads.items[0].events.calls) {
        REQUIRE(before <= call->entered && call->entered <= call->left, "calls out of order");
        before = call->left;
        if (strcmp(trace->sites.items[call->site].name, "MPI_Wtime") != 0)
            continue;
        struct step *now = step_of(simulation, step, rank);
        now->done = seconds_of(call->entered) - now->sent;
        const struct step *last = step++ ? now - simulation->ranks : NULL;
        if (last)
            accuracy->distortion =
                fmax(accuracy->distortion, fabs(now->done - last->done) / (now->sent - last->sent));
    }
    assert_int_equal(step, simulation->cluster.steps);
}

const struct trace *run_cluster(struct cluster cluster, struct accuracy *accuracy)
{
    struct simulation simulation = {.cluster = cluster,
                                    .ranks = cluster.hosts * cluster.ranks_per_host};
    AUTO_FREE struct step *steps = calloc((size_t)cluster.steps * simulation.ranks, sizeof *steps);
    REQUIRE(simulation.steps = steps, "no memory");
    for (uint32_t step = 0; step < cluster.steps; step++)
        simulate_step(&simulation, step);
    for (uint32_t host = 0; host < cluster.hosts; host++)
        record_host(&simulation, host);

    const struct trace *trace = load_trace(NULL);
    *accuracy = (struct accuracy){.early = count_early(trace)};
    for (uint32_t rank = 0; rank < simulation.ranks; rank++)
        note_errors(&simulation, trace, rank, accuracy);
    for (uint32_t step = 0; step < cluster.steps; step++) {
        const struct step *row = step_of(&simulation, step, 0);
        double least = row->done, most = row->done;
        for (uint32_t rank = 1; rank < simulation.ranks; rank++) {
            least = fmin(least, row[rank].done);
            most = fmax(most, row[rank].done);
            accuracy->neighbours =
                fmax(accuracy->neighbours, fabs(row[rank].done - row[rank - 1].done));
        }
        accuracy->worst = fmax(accuracy->worst, most - least);
    }
    return trace;
}
