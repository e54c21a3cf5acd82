/*
 * Turns the pictures into a graph. A deadlock is a set of ranks of which none can be the first to
 * return. So a rank can be stuck only if it was still waiting well after all who could release it
 * had entered their own calls, and if nothing that they began earlier can still be under way.
 */
#include <math.h>

#include "analysis/stuck_judge.h"
#include "base/scope.h"

/* Between hosts, clocks differ and a first message has to open a connection. */
#define HOSTS_MARGIN_S 5.0
#define UNBALANCED_MARGIN_S 60.0
#define SLOWEST_BYTES_PER_S 1e6
/* A launcher takes a moment to kill all ranks. */
#define KILLING_S 5.0

static void judge_deinit(struct judge *judge)
{
    teams_deinit(&judge->teams);
    gatherings_deinit(&judge->gatherings);
}

void require_overlap(const struct judge *judge, struct sighting *waiter, double began)
{
    if (waiter->seen - fmax(waiter->began, began) <
        (judge->one_host ? LONG_WAIT_S : HOSTS_MARGIN_S))
        doubt(waiter, "they were not seen waiting at the same time for long enough");
}

static uint64_t undelivered(const struct sighting *receiver)
{
    return subtract_or_zero(receiver->bytes_addressed, receiver->bytes_received);
}

/* What was sent to `receiver` and not received is small, or has had time to arrive. */
static void require_delivery(const struct judge *judge, struct sighting *waiter, double began,
                             const struct sighting *receiver, bool sender_posts)
{
    bool posted = sender_posts || receiver->posts_receives;
    uint64_t bytes = undelivered(receiver);
    /* Messages are counted only at the sender, so nothing shows that an empty one was received. */
    bool pending = bytes || receiver->empty_addressed || judge->scene->bytes_missing;
    double needed = posted ? (double)bytes / SLOWEST_BYTES_PER_S : 0;
    /* Packing a large send of its own can keep a rank from a message that has arrived. */
    if (pending && receiver->posts_sends)
        needed = fmax(needed, (double)MIN(receiver->bytes_sent, judge->most_undelivered) /
                                  SLOWEST_BYTES_PER_S);
    if ((posted && judge->scene->bytes_missing) || (pending && receiver->asleep))
        needed = INFINITY;
    /* More received than sent: a sender's picture is older, whatever the clocks say, and what it
     * lacks can hide a message that is under way. */
    if ((posted || !judge->one_host) && receiver->bytes_received > receiver->bytes_addressed)
        needed = fmax(needed, UNBALANCED_MARGIN_S);
    if (waiter->seen - fmax(waiter->began, began) < needed)
        doubt(waiter, "an earlier message may still be on its way");
}

static bool is_match(const struct awaited *send, uint32_t sender, const struct awaited *receive)
{
    return receive->kind == AWAITED_RECEIVE &&
           (receive->peer == PEER_ANY || receive->peer == (int32_t)sender) &&
           (receive->tag == TAG_ANY || receive->tag == send->tag) &&
           (receive->communicator == send->communicator || !receive->communicator ||
            !send->communicator);
}

static void match_send(struct judge *judge, uint32_t rank, const struct wait *send,
                       struct sighting *receiver)
{
    struct sighting *sender = sighting_of(judge, rank);
    if (sender->asleep)
        doubt(sender, "a rank that sleeps in a send may only have been stopped");
    for (uint32_t i = 0; i < receiver->wait_count; i++) {
        if (!is_match(&send->awaited, rank,
                      &judge->scene->waits.items[receiver->first_wait + i].awaited))
            continue;
        sender->doubt = receiver->doubt = "a send and a receive match, and may be transferring";
        /* In a longer list, either could be complete. */
        if (sender->wait_count == 1 && receiver->wait_count == 1 &&
            sender->spot.activity == ACTIVITY_WAITING &&
            receiver->spot.activity == ACTIVITY_WAITING)
            sender->spot.activity = receiver->spot.activity = ACTIVITY_TRANSFERRING;
    }
    /* A blocking send's size is not known until it returns. */
    if (receiver->posts_receives && send->call) {
        doubt(sender, "a receive that was posted earlier may be taking the data");
        if (undelivered(receiver))
            doubt(receiver, "a large transfer may be keeping a rank from its message");
    } else if (receiver->posts_receives) {
        require_delivery(judge, sender, receiver->began, receiver, true);
    }
}

static struct error *link_wait(struct judge *judge, uint32_t rank, const struct wait *wait)
{
    const struct awaited *awaited = &wait->awaited;
    struct sighting *waiter = sighting_of(judge, rank);
    struct teams_entry *team =
        awaited->communicator ? teams_find(&judge->teams, awaited->communicator) : NULL;
    bool receives = awaited->kind == AWAITED_RECEIVE;
    if (awaited->kind == AWAITED_COLLECTIVE && awaited->sequence && team)
        return collective_link(judge, rank, wait, &team->value);
    if (receives && awaited->peer == PEER_ANY && team) {
        require_overlap(judge, waiter, team->value.began);
        require_delivery(judge, waiter, team->value.began, waiter, judge->scene->any_posts_sends);
        return team_link(judge, rank, &team->value, team->value.count, false);
    }
    if ((!receives && awaited->kind != AWAITED_SEND) || awaited->peer < 0 ||
        (size_t)awaited->peer >= judge->scene->ranks.count) {
        doubt(waiter, "whom a call waits for is not known");
        return NULL;
    }
    struct sighting *peer = sighting_of(judge, (uint32_t)awaited->peer);
    require_overlap(judge, waiter, peer->began);
    if (receives)
        require_delivery(judge, waiter, peer->began, waiter, peer->posts_sends);
    else
        match_send(judge, rank, wait, peer);
    return wait_graph_link(judge->graph, rank, (uint32_t)awaited->peer);
}

/* Settles who takes part in the waiting, and makes the nodes that many can share. */
static struct error *add_ranks(struct judge *judge)
{
    struct scene *scene = judge->scene;
    uint32_t node;
    vector_for_each (sighting, &scene->ranks) {
        struct spot *spot = &sighting->spot;
        judge->most_undelivered = MAX(judge->most_undelivered, undelivered(sighting));
        if (sighting->ending && spot->activity == ACTIVITY_WAITING &&
            scene->newest - sighting->seen > fmax(KILLING_S, sighting_seconds(sighting)))
            spot->activity = sighting->exited ? ACTIVITY_EXITED : ACTIVITY_KILLED;
        if (spot->activity <= ACTIVITY_KILLED)
            spot->ending = sighting->ending;
        if (spot->activity != ACTIVITY_WAITING && spot->activity != ACTIVITY_POLLING)
            sighting->wait_count = 0;
        TRY(wait_graph_add(judge->graph, false, OUTLOOK_STUCK, &node));
    }
    TRY(wait_graph_add(judge->graph, false, OUTLOOK_DOUBTFUL, &judge->unknown));
    TRY(wait_graph_add(judge->graph, false, OUTLOOK_DOUBTFUL, &judge->unlisted));
    TRY(wait_graph_add(judge->graph, true, OUTLOOK_STUCK, &judge->unfinalized));
    for (uint32_t rank = 0; rank < scene->ranks.count; rank++) {
        const struct sighting *sighting = sighting_of(judge, rank);
        if (!sighting->lists_communicators)
            TRY(wait_graph_link(judge->graph, judge->unlisted, rank));
        if (!sighting->finalizing && !sighting->finalized)
            TRY(wait_graph_link(judge->graph, judge->unfinalized, rank));
        for (uint32_t i = 0; i < sighting->wait_count; i++)
            TRY(gathering_join(judge, rank, &scene->waits.items[sighting->first_wait + i]));
    }
    return NULL;
}

static struct error *link_rank(struct judge *judge, uint32_t rank)
{
    struct sighting *sighting = sighting_of(judge, rank);
    if (sighting->spot.activity == ACTIVITY_WAITING)
        require_overlap(judge, sighting, NAN);
    if (sighting->finalizing && sighting->spot.activity == ACTIVITY_WAITING)
        return judge->graph->nodes.items[judge->unfinalized].edges[TO_AWAITED]
                   ? wait_graph_link(judge->graph, rank, judge->unfinalized)
                   : NULL;
    for (uint32_t i = 0; i < sighting->wait_count; i++)
        TRY(link_wait(judge, rank, &judge->scene->waits.items[sighting->first_wait + i]));
    return NULL;
}

static enum outlook worst_outlook(const struct sighting *sighting)
{
    switch (sighting->spot.activity) {
    case ACTIVITY_WAITING:
        return sighting->doubt ? OUTLOOK_DOUBTFUL : OUTLOOK_STUCK;
    case ACTIVITY_POLLING:
    case ACTIVITY_IN_MPI:
    case ACTIVITY_UNSEEN:
        return OUTLOOK_DOUBTFUL;
    default:
        return OUTLOOK_FREE;
    }
}

struct error *scene_judge(struct scene *scene, bool one_host)
{
    AUTO(judge) struct judge judge = {.scene = scene, .graph = &scene->graph, .one_host = one_host};
    TRY(teams_find_all(&judge));
    TRY(add_ranks(&judge));
    for (uint32_t rank = 0; rank < scene->ranks.count; rank++)
        TRY(link_rank(&judge, rank));
    struct wait_node *nodes = scene->graph.nodes.items;
    for (uint32_t rank = 0; rank < scene->ranks.count; rank++)
        nodes[rank].outlook = worst_outlook(&scene->ranks.items[rank]);
    TRY(wait_graph_solve(&scene->graph));
    for (uint32_t rank = 0; rank < scene->ranks.count; rank++) {
        struct spot *spot = &scene->ranks.items[rank].spot;
        spot->outlook = nodes[rank].outlook;
        if (spot->outlook == OUTLOOK_STUCK)
            spot->activity = nodes[rank].on_cycle ? ACTIVITY_DEADLOCKED : ACTIVITY_BEHIND_DEADLOCK;
        else if (spot->activity == ACTIVITY_WAITING && !nodes[rank].edges[TO_AWAITED])
            spot->activity = ACTIVITY_IN_MPI;
    }
    return gatherings_note_mismatch(&judge);
}
