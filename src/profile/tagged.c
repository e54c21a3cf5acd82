#include "profile/tagged.h"

struct filler {
    struct tagged_list *list;
    struct code *code;
    const struct u32_vector *paths;
    const struct rank_openmp_tags *tags;
    size_t next_tag;
};

/* Weights mostly come in the order of their nodes, as tags always do. */
static size_t first_tag_at(struct filler *filler, uint32_t node)
{
    const struct rank_openmp_tags *tags = filler->tags;
    size_t low = filler->next_tag, high = tags->count;
    if (low && tags->items[low - 1].node >= node)
        low = 0;
    else if (low == high || tags->items[low].node >= node)
        return low;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (tags->items[middle].node < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool tags_agree(const struct rank_openmp_tag *a, const struct rank_openmp_tag *b)
{
    return a && b ? a->state == b->state && a->construct == b->construct &&
                        a->barrier == b->barrier && a->lateness == b->lateness
                  : a == b;
}

static struct error *add(struct filler *filler, const struct rank_weight *weight,
                         const struct rank_openmp_tag *tag)
{
    struct tagged_list *list = filler->list;
    const uint32_t path = filler->paths->items[weight->node];
    /* A bookmark can be left over from another list. */
    uint32_t *last = &filler->code->paths.items[path].value.bookmark;
    if (*last > list->count || (*last && list->items[*last - 1].path != path))
        *last = 0;
    for (uint32_t at = *last; at; at = list->items[at - 1].earlier) {
        struct tagged *alike = &list->items[at - 1];
        if (alike->weight.metric == weight->metric && tags_agree(alike->tag, tag)) {
            alike->weight.samples += weight->samples;
            alike->weight.value += weight->value;
            return NULL;
        }
    }
    TRY(tagged_list_push(list, (struct tagged){*weight, tag, 0, path, *last}));
    /* In a call, the node tells the site. */
    bool apart = filler->code->by_address || path == PATH_ROOT || code_call_of(filler->code, path);
    *last = apart ? 0 : (uint32_t)list->count;
    return NULL;
}

static struct error *split(struct filler *filler, struct rank_weight rest)
{
    const struct rank_openmp_tags *tags = filler->tags;
    size_t i = first_tag_at(filler, rest.node);
    for (; i < tags->count && tags->items[i].node == rest.node; i++) {
        const struct rank_openmp_tag *tag = &tags->items[i];
        if (tag->metric != rest.metric)
            continue;
        struct rank_weight part = {rest.node, rest.metric, MIN(tag->samples, rest.samples),
                                   MIN(tag->value, rest.value)};
        rest.samples -= part.samples;
        rest.value -= part.value;
        TRY(add(filler, &part, tag));
    }
    filler->next_tag = i;
    return rest.samples || rest.value ? add(filler, &rest, NULL) : NULL;
}

struct error *tagged_list_fill(struct tagged_list *list, const struct rank_thread *thread,
                               struct code *code, const struct u32_vector *paths)
{
    struct filler filler = {list, code, paths, &thread->openmp.tags, 0};
    double values[RANK_METRIC_COUNT] = {0};
    TRY(tagged_list_reserve(list, thread->weights.count));
    vector_for_each (weight, &thread->weights)
        TRY(split(&filler, *weight));
    vector_for_each (tagged, list)
        values[tagged->weight.metric] += (double)tagged->weight.value;
    vector_for_each (tagged, list) {
        uint32_t metric = tagged->weight.metric;
        if (values[metric] > 0)
            tagged->seconds = (double)thread->ledger.ns[metric] / (double)SECOND *
                              (double)tagged->weight.value / values[metric];
    }
    return NULL;
}
