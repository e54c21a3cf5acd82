/* Waits for the members of a communicator. */
#include <math.h>

#include "analysis/stuck_judge.h"

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = COMPARE(a->communicator.id, b->communicator.id);
    return order ? order : COMPARE(a->communicator.collectives, b->communicator.collectives);
}

struct error *teams_find_all(struct judge *judge)
{
    struct members *members = &judge->scene->members;
    members_sort(members, compare_members);
    for (uint32_t i = 0; i < members->count; i++) {
        const struct member *member = &members->items[i];
        struct teams_entry *entry;
        TRY(teams_insert(&judge->teams, member->communicator.id, &entry));
        struct team *team = &entry->value;
        if (!team->count++)
            *team = (struct team){.first = i, .count = 1, .began = NAN};
        team->complete = team->count >= member->communicator.size;
        team->began = fmax(team->began, sighting_of(judge, member->rank)->began);
    }
    return NULL;
}

struct error *team_link(struct judge *judge, uint32_t rank, struct team *team, uint32_t count,
                        bool all)
{
    const struct member *members = &judge->scene->members.items[team->first];
    bool world = members->communicator.size == judge->scene->ranks.count;
    uint32_t strangers = world ? judge->unlisted : judge->unknown;
    if (!count)
        return wait_graph_link(judge->graph, rank, strangers);
    if (!team->nodes) {
        team->nodes = (uint32_t)judge->graph->nodes.count;
        for (uint32_t i = 0, node; i < 2 * team->count; i++) {
            TRY(wait_graph_add(judge->graph, i % 2, OUTLOOK_STUCK, &node));
            TRY(wait_graph_link(judge->graph, node, members[i / 2].rank));
            if (i >= 2 || !team->complete)
                TRY(wait_graph_link(judge->graph, node, i >= 2 ? node - 2 : strangers));
        }
    }
    return wait_graph_link(judge->graph, rank, team->nodes + 2 * (count - 1) + all);
}

static uint32_t count_missing(const struct judge *judge, const struct team *team, uint64_t sequence)
{
    const struct member *members = &judge->scene->members.items[team->first];
    uint32_t low = 0, high = team->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (members[middle].communicator.collectives < sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A large-count form is the same function. */
static bool is_same_call(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return (!*a || !strcmp(a, "_c")) && (!*b || !strcmp(b, "_c"));
}

/* Others, such as a broadcast, can end in one member before the last has come. */
static bool needs_every_member(const char *call)
{
    static const char *const calls[] = {"MPI_Barrier", "MPI_Allreduce", "MPI_Allgather",
                                        "MPI_Alltoall", "MPI_Comm_split"};
    for (size_t i = 0; i < COUNT_OF(calls) && call; i++)
        if (is_same_call(call, calls[i]))
            return true;
    return false;
}

static struct gathering_key key_of(const struct wait *wait)
{
    return (struct gathering_key){wait->awaited.communicator, wait->awaited.sequence};
}

struct error *gathering_join(struct judge *judge, uint32_t rank, const struct wait *wait)
{
    struct gatherings_entry *entry;
    if (wait->awaited.kind != AWAITED_COLLECTIVE || !wait->call || !wait->awaited.communicator)
        return NULL;
    /* The picture of a busy rank can mix one call's name with the next one's number. */
    if (sighting_seconds(sighting_of(judge, rank)) < LONG_WAIT_S)
        return NULL;
    TRY(gatherings_insert(&judge->gatherings, key_of(wait), &entry));
    struct gathering *gathering = &entry->value;
    double began = sighting_of(judge, rank)->began;
    gathering->began = gathering->calls[0] ? fmax(gathering->began, began) : began;
    bool side = gathering->calls[0] && !is_same_call(gathering->calls[0], wait->call);
    if (!gathering->calls[side]) {
        gathering->calls[side] = wait->call;
        TRY(wait_graph_add(judge->graph, false, OUTLOOK_STUCK, &gathering->nodes[side]));
    }
    return wait_graph_link(judge->graph, gathering->nodes[side], rank);
}

struct error *collective_link(struct judge *judge, uint32_t rank, const struct wait *wait,
                              struct team *team)
{
    struct sighting *waiter = sighting_of(judge, rank);
    uint32_t missing = count_missing(judge, team, wait->awaited.sequence);
    const struct gatherings_entry *entry = gatherings_find(&judge->gatherings, key_of(wait));
    if (!missing && wait->call && entry && entry->value.calls[1]) {
        require_overlap(judge, waiter, entry->value.began);
        return wait_graph_link(judge->graph, rank,
                               entry->value.nodes[is_same_call(entry->value.calls[0], wait->call)]);
    }
    if (!missing && team->complete) {
        doubt(waiter, "all members have entered the call, so it is slow or their calls disagree");
        return NULL;
    }
    bool all = needs_every_member(wait->call);
    if (!all)
        require_overlap(judge, waiter, team->began);
    return team_link(judge, rank, team, missing, all);
}

struct error *gatherings_note_mismatch(struct judge *judge)
{
    struct scene *scene = judge->scene;
    vector_for_each (entry, &judge->gatherings) {
        if (!entry->value.calls[1])
            continue;
        for (int side = 0; side < 2; side++) {
            struct u32_vector node = {.items = &entry->value.nodes[side], .count = 1};
            scene->mismatch.calls[side] = entry->value.calls[side];
            TRY(wait_graph_reach(judge->graph, &node, TO_AWAITED, (uint32_t)scene->ranks.count,
                                 false, &scene->mismatch.ranks[side]));
        }
        break;
    }
    return NULL;
}
