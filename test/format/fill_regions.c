/* Made-up content for the REGN and PAUS chunks. */
#include "fill.h"

#define SAME_ROWS(field)                                                                           \
    (a->field.count == b->field.count &&                                                           \
     (!a->field.count ||                                                                           \
      !memcmp(a->field.items, b->field.items, a->field.count * sizeof *a->field.items)))

static uint32_t any_thread(uint64_t *seed, const struct rank *rank)
{
    return any_index(seed, rank->threads.count + 1) - 1;
}

static void fill_names(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    struct rank_regions *regions = &rank->regions;
    need(rank_region_list_resize(&regions->list, 1 + random_below(seed, scale)));
    vector_for_each (region, &regions->list) {
        region->name = any_text(seed);
        region->traits = any_number(seed);
        region->stray_ends = any_number(seed);
        region->cut_short = any_number(seed);
    }
    need(rank_contexts_resize(&regions->contexts, 1 + random_below(seed, scale)));
    for (size_t i = 1; i < regions->contexts.count; i++) {
        regions->contexts.items[i].parent = any_index(seed, i);
        regions->contexts.items[i].region = any_index(seed, regions->list.count);
    }
    need(u32_vector_resize(&regions->node_contexts, rank->nodes.count));
    uint32_t *contexts = regions->node_contexts.items;
    for (size_t i = 1; i < rank->nodes.count; i++) {
        const uint32_t parent = rank->nodes.items[i].parent;
        contexts[i] = parent ? contexts[parent] : any_index(seed, regions->contexts.count);
    }
    vector_for_each (meeting, &rank->meetings.list)
        meeting->context = any_index(seed, regions->contexts.count);
}

/* The chunk's rows of MPI and OpenMP are like those of their own chunks, so they are copied. */
static void fill_rows(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    struct rank_regions *regions = &rank->regions;
    need(rank_region_totals_resize(&regions->totals, random_below(seed, scale + 1)));
    vector_for_each (row, &regions->totals) {
        row->thread = any_thread(seed, rank);
        row->context = any_index(seed, regions->contexts.count);
        row->calls = any_number(seed);
        row->open = any_number(seed);
        row->ns = any_number(seed);
        row->prelude_ns = any_number(seed);
    }
    if (!rank->threads.count)
        return;
    const struct rank_thread *first = rank->threads.items;
    need(rank_region_call_list_resize(&regions->calls, first->mpi.calls.count));
    for (size_t i = 0; i < regions->calls.count; i++) {
        struct rank_region_calls *row = &regions->calls.items[i];
        row->thread = any_thread(seed, rank);
        row->context = any_index(seed, regions->contexts.count);
        memcpy(&row->calls, &first->mpi.calls.items[i], sizeof row->calls);
    }
    need(rank_region_openmp_list_resize(&regions->openmp, first->openmp.totals.count));
    for (size_t i = 0; i < regions->openmp.count; i++) {
        struct rank_region_openmp *row = &regions->openmp.items[i];
        row->thread = any_thread(seed, rank);
        row->context = any_index(seed, regions->contexts.count);
        memcpy(&row->total, &first->openmp.totals.items[i], sizeof row->total);
    }
}

void fill_regions(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    if (random_below(seed, 2)) {
        struct rank_pauses *pauses = &rank->pauses;
        uint64_t *numbers[] = {&pauses->ns,       &pauses->cpu_ns,      &pauses->split_mpi_ns,
                               &pauses->delay_ns, &pauses->duration_ns, &pauses->started_paused};
        pauses->count = any_number(seed) | 1;
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            *numbers[i] = any_number(seed);
    }
    if (!random_below(seed, 3))
        return;
    rank->regions.overflows = any_number(seed);
    fill_names(seed, scale, rank);
    fill_rows(seed, scale, rank);
}

bool regions_equal(const struct rank *left, const struct rank *right)
{
    const struct rank_regions *a = &left->regions, *b = &right->regions;
    bool equal = !memcmp(&left->pauses, &right->pauses, sizeof left->pauses) &&
                 a->overflows == b->overflows && a->list.count == b->list.count &&
                 SAME_ROWS(contexts) && SAME_ROWS(totals) && SAME_ROWS(calls) && SAME_ROWS(openmp);
    for (size_t i = 0; equal && i < a->list.count; i++) {
        const struct rank_region *one = &a->list.items[i], *other = &b->list.items[i];
        equal = !strcmp(one->name, other->name) && one->traits == other->traits &&
                one->stray_ends == other->stray_ends && one->cut_short == other->cut_short;
    }
    for (uint32_t node = 0; equal && node < left->nodes.count; node++)
        equal = rank_node_context(a, node) == rank_node_context(b, node);
    return equal;
}

static bool key_is_sound(const struct rank *rank, uint32_t thread, uint32_t context)
{
    return (thread == RANK_NO_THREAD || thread < rank->threads.count) &&
           context < rank->regions.contexts.count;
}

bool regions_are_sound(const struct rank *rank)
{
    const struct rank_regions *regions = &rank->regions;
    bool sound = true;
    vector_for_each (region, &regions->list)
        sound &= region->name != NULL;
    for (size_t i = 1; i < regions->contexts.count; i++)
        sound &= regions->contexts.items[i].parent < i &&
                 regions->contexts.items[i].region < regions->list.count;
    vector_for_each (context, &regions->node_contexts)
        sound &= *context < regions->contexts.count;
    vector_for_each (meeting, &rank->meetings.list)
        sound &= !meeting->context || meeting->context < regions->contexts.count;
    vector_for_each (row, &regions->totals)
        sound &= key_is_sound(rank, row->thread, row->context);
    vector_for_each (row, &regions->calls)
        sound &= key_is_sound(rank, row->thread, row->context) &&
                 row->calls.site < rank->mpi.sites.count;
    vector_for_each (row, &regions->openmp)
        sound &= key_is_sound(rank, row->thread, row->context) &&
                 row->total.construct < rank->openmp.constructs.count;
    return sound;
}
