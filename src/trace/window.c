/* Cuts a rank down to a window of time, where the whole launch would not fit in memory. */
#include "base/scope.h"
#include "trace/builder.h"

DEFINE_VECTOR(index_lists, struct u32_vector);

static void call_maps_deinit(struct index_lists *maps)
{
    vector_for_each (map, maps)
        u32_vector_deinit(map);
    index_lists_deinit(maps);
}

static bool overlaps(const struct trace_room *room, uint64_t from, uint64_t to)
{
    return to >= room->from && from <= room->to;
}

/* A smaller block, or the same one. */
static void *shrunk(void *items, size_t *capacity, size_t count, size_t size)
{
    void *moved = items ? realloc(items, MAX(count, 1) * size) : NULL;
    if (moved)
        *capacity = MAX(count, 1);
    return moved ? moved : items;
}

/* `condition` can use `item`, and its index `at`. */
#define KEEP_IF(list, condition)                                                                   \
    do {                                                                                           \
        size_t kept = 0;                                                                           \
        for (size_t at = 0; at < (list)->count; at++) {                                            \
            const __typeof__(*(list)->items) item = (list)->items[at];                             \
            if (condition)                                                                         \
                (list)->items[kept++] = item;                                                      \
        }                                                                                          \
        (list)->count = kept;                                                                      \
        (list)->items = shrunk((list)->items, &(list)->capacity, kept, sizeof *(list)->items);     \
    } while (0)

static bool is_wanted(const struct trace_rank *rank, const struct trace_room *room, size_t index)
{
    const struct traced_operation *operation = &rank->operations.items[index];
    const struct traced_call *started = trace_call(rank, operation->started);
    const struct traced_call *ended = trace_call(rank, operation->ended);
    return overlaps(room, started->entered, (ended ? ended : started)->left);
}

/* Each call's entry in `maps` is 0 if it goes, and else its new index plus 1. */
static struct error *map_calls(const struct trace_rank *rank, const struct trace_room *room,
                               struct index_lists *maps)
{
    TRY(index_lists_resize(maps, rank->threads.count));
    for (size_t i = 0; i < rank->threads.count; i++)
        TRY(u32_vector_resize(&maps->items[i], rank->threads.items[i].events.calls.count));
    vector_for_each (operation, &rank->operations) {
        maps->items[operation->started.thread].items[operation->started.call] = 1;
        if (operation->ended.call != TRACE_NONE)
            maps->items[operation->ended.thread].items[operation->ended.call] = 1;
    }
    for (size_t i = 0; i < rank->threads.count; i++) {
        uint32_t *entry = maps->items[i].items, kept = 0;
        vector_for_each (call, &rank->threads.items[i].events.calls) {
            if (*entry || overlaps(room, call->entered, call->left))
                *entry = ++kept;
            entry++;
        }
    }
    return NULL;
}

static void move_index(struct call_index *index, const struct index_lists *maps)
{
    if (index->call != TRACE_NONE)
        index->call = maps->items[index->thread].items[index->call] - 1;
}

struct error *rank_cut_to_window(struct trace_rank *rank, struct rank_notes *notes,
                                 const struct trace_room *room)
{
    AUTO(call_maps) struct index_lists maps = {0};
    KEEP_IF(&rank->meetings, is_wanted(rank, room, at));
    KEEP_IF(&notes->streams, is_wanted(rank, room, at));
    KEEP_IF(&rank->operations, is_wanted(rank, room, at));
    TRY(map_calls(rank, room, &maps));
    vector_for_each (operation, &rank->operations) {
        move_index(&operation->started, &maps);
        move_index(&operation->ended, &maps);
    }
    vector_for_each (thread, &rank->threads) {
        struct traced_thread *events = &thread->events;
        KEEP_IF(&events->calls, maps.items[thread->number].items[at]);
        KEEP_IF(&events->regions, overlaps(room, item.entered, item.left));
        KEEP_IF(&events->waits, overlaps(room, item.entered, item.left));
        KEEP_IF(&events->samples, overlaps(room, item.time, item.time));
    }
    return NULL;
}
