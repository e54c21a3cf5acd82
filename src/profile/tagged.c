#include "profile/tagged.h"

static size_t first_tag_at(const struct rank_openmp_tags *tags, uint32_t node)
{
    size_t low = 0, high = tags->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (tags->items[middle].node < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct error *split(struct tagged_list *list, const struct rank_openmp_tags *tags,
                           struct rank_weight rest)
{
    for (size_t i = first_tag_at(tags, rest.node); i < tags->count; i++) {
        const struct rank_openmp_tag *tag = &tags->items[i];
        if (tag->node != rest.node)
            break;
        if (tag->metric != rest.metric)
            continue;
        struct rank_weight part = {rest.node, rest.metric, MIN(tag->samples, rest.samples),
                                   MIN(tag->value, rest.value)};
        rest.samples -= part.samples;
        rest.value -= part.value;
        TRY(tagged_list_push(list, (struct tagged){.weight = part, .tag = tag}));
    }
    return rest.samples || rest.value ? tagged_list_push(list, (struct tagged){.weight = rest})
                                      : NULL;
}

struct error *tagged_list_fill(struct tagged_list *list, const struct rank_thread *thread)
{
    double values[RANK_METRIC_COUNT] = {0};
    list->count = 0;
    vector_for_each (weight, &thread->weights) {
        values[weight->metric] += (double)weight->value;
        TRY(split(list, &thread->openmp.tags, *weight));
    }
    vector_for_each (tagged, list) {
        uint32_t metric = tagged->weight.metric;
        if (values[metric] > 0)
            tagged->seconds = (double)thread->ledger.ns[metric] / (double)SECOND *
                              (double)tagged->weight.value / values[metric];
    }
    return NULL;
}
