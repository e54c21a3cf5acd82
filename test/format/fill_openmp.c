/* Made-up content for the OMPC chunk. */
#include "fill.h"

static void fill_constructs(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    struct rank_constructs *list = &rank->openmp.constructs;
    uint32_t region = 0;
    need(rank_constructs_resize(list, 1 + random_below(seed, scale)));
    for (uint32_t i = 0; i < list->count; i++) {
        struct rank_construct *construct = &list->items[i];
        construct->kind = i ? any_index(seed, CONSTRUCT_KIND_COUNT) : CONSTRUCT_REGION;
        construct->region = region = construct->kind == CONSTRUCT_REGION ? i : region;
        construct->frame = any_index(seed, rank->frames.count);
        construct->body = any_index(seed, rank->frames.count);
        construct->least_team = any_index(seed, UINT32_MAX);
        construct->largest_team = any_index(seed, UINT32_MAX);
        construct->lock = any_index(seed, UINT32_MAX);
    }
}

static void fill_totals(uint64_t *seed, uint64_t scale, const struct rank *rank,
                        struct rank_openmp_totals *list)
{
    need(rank_openmp_totals_resize(list, random_below(seed, scale + 1)));
    vector_for_each (row, list) {
        row->construct = any_index(seed, rank->openmp.constructs.count);
        row->entries = any_number(seed);
        for (unsigned state = 0; state < OPENMP_STATE_COUNT; state++)
            row->ns[state] = openmp_state_is_timed(state) ? any_number(seed) : 0;
        row->opened = any_number(seed);
        row->opened_ns = any_number(seed);
        row->opened_threads = any_number(seed);
        for (int lateness = 0; lateness < LATENESS_COUNT; lateness++) {
            row->stretches[lateness].count = any_number(seed);
            row->stretches[lateness].work_ns = any_number(seed);
        }
    }
}

static void fill_tags(uint64_t *seed, uint64_t scale, const struct rank *rank,
                      struct rank_openmp_tags *list)
{
    const size_t constructs = rank->openmp.constructs.count;
    need(rank_openmp_tags_resize(list, random_below(seed, scale + 1)));
    vector_for_each (tag, list) {
        tag->node = any_index(seed, rank->nodes.count);
        tag->metric = any_index(seed, RANK_METRIC_COUNT);
        tag->state = any_index(seed, OPENMP_STATE_COUNT);
        tag->construct =
            openmp_state_is_timed(tag->state) ? any_index(seed, constructs) : RANK_NO_CONSTRUCT;
        tag->barrier = random_below(seed, 2) ? any_index(seed, constructs) : RANK_NO_CONSTRUCT;
        tag->lateness = any_index(seed, LATENESS_COUNT);
        tag->samples = any_number(seed);
        tag->value = any_number(seed);
    }
}

void fill_openmp(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    struct rank_openmp *openmp = &rank->openmp;
    if (!(openmp->probe = any_index(seed, RANK_OPENMP_PROBE_COUNT)))
        return;
    openmp->unobserved = any_number(seed);
    openmp->detail = any_text(seed);
    fill_constructs(seed, scale, rank);
    fill_totals(seed, scale, rank, &openmp->others);
    vector_for_each (thread, &rank->threads) {
        thread->openmp.is_worker = any_index(seed, 2);
        fill_totals(seed, scale, rank, &thread->openmp.totals);
        fill_tags(seed, scale, rank, &thread->openmp.tags);
    }
}
