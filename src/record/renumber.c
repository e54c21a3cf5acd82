#include "record/renumber.h"

#include "base/numbers.h"
#include "base/scope.h"

struct numbered_frame {
    uint64_t address;
    uint32_t module, number;
};
DEFINE_VECTOR(numbered_frames, struct numbered_frame);

/* The new number for each old one. */
struct numbering {
    struct u32_vector frames, nodes;
    struct numbered_frames sorted; /* but for the unknown frame */
};

static void numbering_deinit(struct numbering *numbering)
{
    u32_vector_deinit(&numbering->frames);
    u32_vector_deinit(&numbering->nodes);
    numbered_frames_deinit(&numbering->sorted);
}

static int compare_frames(const void *one, const void *other)
{
    const struct numbered_frame *a = one, *b = other;
    return a->module != b->module ? COMPARE(a->module, b->module) : COMPARE(a->address, b->address);
}

static struct error *number_frames(const struct rank_frames *frames, struct numbering *numbering)
{
    TRY(u32_vector_resize(&numbering->frames, frames->count));
    TRY(numbered_frames_resize(&numbering->sorted, frames->count - 1));
    for (uint32_t i = 1; i < frames->count; i++)
        numbering->sorted.items[i - 1] =
            (struct numbered_frame){frames->items[i].address, frames->items[i].module, i};
    numbered_frames_sort(&numbering->sorted, compare_frames);
    for (uint32_t i = 1; i < frames->count; i++)
        numbering->frames.items[numbering->sorted.items[i - 1].number] = i;
    return NULL;
}

/* All but the root, by their frames' new numbers. */
static struct error *sort_nodes(const struct rank_nodes *nodes, const struct u32_vector *frames,
                                struct u32_vector *sorted)
{
    AUTO(u32_vector) struct u32_vector places = {0};
    TRY(u32_vector_resize(&places, frames->count + 1));
    TRY(u32_vector_resize(sorted, nodes->count - 1));
    for (uint32_t i = 1; i < nodes->count; i++)
        places.items[frames->items[nodes->items[i].frame] + 1]++;
    for (size_t i = 1; i < places.count; i++)
        places.items[i] += places.items[i - 1];
    for (uint32_t i = 1; i < nodes->count; i++)
        sorted->items[places.items[frames->items[nodes->items[i].frame]]++] = i;
    return NULL;
}

/* A node comes after its parent and all that is below its earlier siblings. */
static struct error *number_nodes(const struct rank_nodes *nodes, struct numbering *numbering)
{
    AUTO(u32_vector) struct u32_vector sorted = {0}, below = {0}, taken = {0};
    TRY(sort_nodes(nodes, &numbering->frames, &sorted));
    TRY(u32_vector_resize(&below, nodes->count));
    TRY(u32_vector_resize(&taken, nodes->count));
    TRY(u32_vector_resize(&numbering->nodes, nodes->count));
    uint32_t *numbers = numbering->nodes.items;
    for (size_t i = nodes->count; i-- > 1;)
        below.items[nodes->items[i].parent] += 1 + below.items[i];
    vector_for_each (node, &sorted) {
        uint32_t *before = &taken.items[nodes->items[*node].parent];
        numbers[*node] = 1 + *before;
        *before += 1 + below.items[*node];
    }
    for (size_t i = 1; i < nodes->count; i++)
        numbers[i] += numbers[nodes->items[i].parent];
    return NULL;
}

static int compare_weights(const void *one, const void *other)
{
    const struct rank_weight *a = one, *b = other;
    return a->metric != b->metric ? COMPARE(a->metric, b->metric) : COMPARE(a->node, b->node);
}

static int compare_stretch_hits(const void *one, const void *other)
{
    return COMPARE(((const struct rank_stretch_hit *)one)->node,
                   ((const struct rank_stretch_hit *)other)->node);
}

#define RENUMBER(list, field, numbers)                                                             \
    vector_for_each (row, list)                                                                    \
    row->field = (numbers)[row->field]

static void renumber_thread(struct rank_thread *thread, const uint32_t *nodes)
{
    RENUMBER(&thread->weights, node, nodes);
    RENUMBER(&thread->moments, node, nodes);
    RENUMBER(&thread->hits, node, nodes);
    RENUMBER(&thread->openmp.tags, node, nodes);
    thread->mpi.position.node = nodes[thread->mpi.position.node];
    rank_weights_sort(&thread->weights, compare_weights);
    rank_openmp_tags_merge(&thread->openmp.tags);
}

struct error *rank_renumber(struct rank *rank)
{
    AUTO(numbering) struct numbering numbering = {0};
    AUTO(rank_nodes) struct rank_nodes old = {0};
    AUTO(u32_vector) struct u32_vector contexts = {0};
    TRY(number_frames(&rank->frames, &numbering));
    TRY(number_nodes(&rank->nodes, &numbering));
    TRY(rank_nodes_resize(&old, rank->nodes.count));
    TRY(u32_vector_resize(&contexts, rank->regions.node_contexts.count ? old.count : 0));
    memcpy(old.items, rank->nodes.items, old.count * sizeof *old.items);

    const uint32_t *frames = numbering.frames.items, *nodes = numbering.nodes.items;
    vector_for_each (frame, &numbering.sorted)
        rank->frames.items[frames[frame->number]] =
            (struct rank_frame){frame->module, frame->address};
    for (size_t i = 1; i < old.count; i++)
        rank->nodes.items[nodes[i]] =
            (struct rank_node){nodes[old.items[i].parent], frames[old.items[i].frame]};
    for (uint32_t i = 0; i < contexts.count; i++)
        contexts.items[nodes[i]] = rank_node_context(&rank->regions, i);
    u32_vector_deinit(&rank->regions.node_contexts);
    rank->regions.node_contexts = contexts;
    contexts = (struct u32_vector){0};
    vector_for_each (thread, &rank->threads)
        renumber_thread(thread, nodes);
    RENUMBER(&rank->mpi.sites, frame, frames);
    RENUMBER(&rank->openmp.constructs, frame, frames);
    RENUMBER(&rank->openmp.constructs, body, frames);
    RENUMBER(&rank->meetings.hits, node, nodes);
    rank_io_renumber(&rank->io, nodes);
    rank_heap_renumber(&rank->heap, nodes);
    rank_stretch_hits_sort(&rank->meetings.hits, compare_stretch_hits);
    return NULL;
}
