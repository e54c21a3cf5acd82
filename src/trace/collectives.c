/* Gathers the members of each collective operation, which they number alike on its communicator. */
#include "base/scope.h"
#include "trace/builder.h"

struct gathering {
    uint32_t count;
    uint32_t meeting;         /* plus 1, once it has one */
    struct trace_party first; /* that was seen */
};

DEFINE_MAP(gatherings, uint64_t, struct gathering); /* by communicator and sequence */

static bool can_gather(const struct traced_operation *operation)
{
    return operation->part > MEETING_RECEIVE && operation->communicator != TRACE_NONE &&
           operation->sequence;
}

static uint64_t key_of(const struct traced_operation *operation)
{
    return (uint64_t)operation->communicator << 32 | operation->sequence;
}

/* What all members have in common. */
static enum meeting_part pattern_of(const struct traced_operation *operation)
{
    return operation->part == MEETING_SPREAD_LEAF    ? MEETING_SPREAD_ROOT
           : operation->part == MEETING_COLLECT_LEAF ? MEETING_COLLECT_ROOT
                                                     : operation->part;
}

static bool agree(const struct traced_operation *a, const struct traced_operation *b)
{
    bool has_root = a->part >= MEETING_SPREAD_ROOT && a->peer >= 0 && b->peer >= 0;
    return pattern_of(a) == pattern_of(b) && (!has_root || a->peer == b->peer);
}

/* `doubts` gets each communicator's first sequence at which its members are out of step. */
static struct error *count_members(const struct trace *trace, struct gatherings *all,
                                   struct u64_vector *doubts)
{
    for (uint32_t index = 0; index < trace->ranks.count; index++) {
        const struct traced_operations *operations = &trace->ranks.items[index].operations;
        for (uint32_t i = 0; i < operations->count; i++) {
            const struct traced_operation *operation = &operations->items[i];
            struct gatherings_entry *entry;
            if (!can_gather(operation))
                continue;
            TRY(gatherings_insert(all, key_of(operation), &entry));
            struct trace_party *first = &entry->value.first;
            if (!entry->value.count++) {
                *first = (struct trace_party){index, i};
                continue;
            }
            uint64_t *doubt = &doubts->items[operation->communicator];
            if (first->rank == index ||
                entry->value.count >
                    trace->communicators.items[operation->communicator].members.count ||
                !agree(operation,
                       &trace->ranks.items[first->rank].operations.items[first->operation]))
                *doubt = MIN(*doubt, operation->sequence);
        }
    }
    return NULL;
}

static struct error *make_meetings(struct trace *trace, struct gatherings *all,
                                   const struct u64_vector *doubts)
{
    size_t parties = trace->parties.count;
    vector_for_each (entry, all) {
        const uint32_t communicator = (uint32_t)(entry->key >> 32);
        if ((uint32_t)entry->key >= doubts->items[communicator])
            continue;
        bool is_whole =
            entry->value.count == trace->communicators.items[communicator].members.count;
        TRY(trace_meetings_push(&trace->meetings,
                                (struct trace_meeting){(uint32_t)parties, 0, is_whole}));
        entry->value.meeting = (uint32_t)trace->meetings.count;
        parties += entry->value.count;
    }
    return trace_parties_resize(&trace->parties, parties);
}

struct error *collectives_gather(struct trace *trace)
{
    AUTO(gatherings) struct gatherings all = {0};
    AUTO(u64_vector) struct u64_vector doubts = {0};
    TRY(u64_vector_reserve(&doubts, trace->communicators.count));
    vector_for_each (id, &trace->builder->communicators)
        TRY(u64_vector_push(&doubts, id->value ? 0 : UINT64_MAX));
    TRY(count_members(trace, &all, &doubts));
    TRY(make_meetings(trace, &all, &doubts));
    for (uint32_t index = 0; index < trace->ranks.count; index++) {
        const struct traced_operations *operations = &trace->ranks.items[index].operations;
        for (uint32_t i = 0; i < operations->count; i++) {
            const struct traced_operation *operation = &operations->items[i];
            const struct gatherings_entry *entry =
                can_gather(operation) ? gatherings_find(&all, key_of(operation)) : NULL;
            if (!entry || !entry->value.meeting)
                continue;
            struct trace_meeting *meeting = &trace->meetings.items[entry->value.meeting - 1];
            trace->parties.items[meeting->first + meeting->count++] =
                (struct trace_party){index, i};
        }
    }
    return NULL;
}
