/* Puts communicators together from what each of their members says. */
#include "trace/builder.h"

/* Returns whether the rank fits in with those before. */
static bool enrol(struct trace_communicator *whole, const struct traced_communicator *part,
                  uint32_t rank)
{
    struct u32_vector *members = &whole->members;
    if (members->count != part->size || whole->is_inter != part->is_inter)
        return false;
    size_t place = part->rank;
    /* Nobody says which group it is in, so these are listed as they come. */
    if (whole->is_inter) {
        place = 0;
        for (size_t high = members->count; place < high;) {
            size_t middle = (place + high) / 2;
            if (members->items[middle] != TRACE_NONE)
                place = middle + 1;
            else
                high = middle;
        }
    }
    if (place >= members->count || members->items[place] != TRACE_NONE)
        return false;
    members->items[place] = rank;
    return true;
}

static struct error *add_communicator(struct trace *trace, const struct traced_communicator *part)
{
    TRY(trace_communicators_push(&trace->communicators,
                                 (struct trace_communicator){.id = part->id,
                                                             .is_inter = part->is_inter,
                                                             .is_window = part->is_window}));
    struct u32_vector *members =
        &trace->communicators.items[trace->communicators.count - 1].members;
    TRY(u32_vector_resize(members, part->size));
    vector_for_each (member, members)
        *member = TRACE_NONE;
    return NULL;
}

struct error *communicators_join(struct trace *trace, const struct rank_trace *file, uint32_t rank,
                                 struct u32_vector *indexes)
{
    struct communicator_ids *ids = &trace->builder->communicators;
    TRY(u32_vector_reserve(indexes, file->communicators.count));
    vector_for_each (part, &file->communicators) {
        uint32_t index = TRACE_NONE;
        if (part->id && part->size && part->size <= RANK_MAX_RANKS) {
            struct communicator_ids_entry *entry;
            TRY(communicator_ids_insert(ids, part->id, &entry));
            index = (uint32_t)(entry - ids->items);
            if (index == trace->communicators.count)
                TRY(add_communicator(trace, part));
            entry->value |= !enrol(&trace->communicators.items[index], part, rank);
        }
        TRY(u32_vector_push(indexes, index));
    }
    return NULL;
}
