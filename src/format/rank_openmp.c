#include "format/rank_openmp.h"

#include "base/numbers.h"

void rank_openmp_deinit(struct rank_openmp *openmp)
{
    free(openmp->detail);
    rank_constructs_deinit(&openmp->constructs);
    rank_openmp_totals_deinit(&openmp->others);
    *openmp = (struct rank_openmp){0};
}

void rank_thread_openmp_deinit(struct rank_thread_openmp *openmp)
{
    rank_openmp_totals_deinit(&openmp->totals);
    rank_openmp_tags_deinit(&openmp->tags);
}

static int compare_totals(const void *left, const void *right)
{
    const struct rank_openmp_total *a = left, *b = right;
    return COMPARE(a->construct, b->construct);
}

static void add_total(struct rank_openmp_total *sum, const struct rank_openmp_total *total)
{
    sum->entries += total->entries;
    for (int state = 0; state < OPENMP_STATE_COUNT; state++)
        sum->ns[state] += total->ns[state];
    sum->opened += total->opened;
    sum->opened_ns += total->opened_ns;
    sum->opened_threads += total->opened_threads;
    for (int lateness = 0; lateness < LATENESS_COUNT; lateness++) {
        sum->stretches[lateness].count += total->stretches[lateness].count;
        sum->stretches[lateness].work_ns += total->stretches[lateness].work_ns;
    }
}

void rank_openmp_totals_merge(struct rank_openmp_totals *totals)
{
    size_t kept = 0;
    rank_openmp_totals_sort(totals, compare_totals);
    vector_for_each (total, totals) {
        if (kept && !compare_totals(&totals->items[kept - 1], total))
            add_total(&totals->items[kept - 1], total);
        else
            totals->items[kept++] = *total;
    }
    totals->count = kept;
}

static int compare_tags(const void *left, const void *right)
{
    const struct rank_openmp_tag *a = left, *b = right;
    const int orders[] = {COMPARE(a->node, b->node),       COMPARE(a->metric, b->metric),
                          COMPARE(a->state, b->state),     COMPARE(a->construct, b->construct),
                          COMPARE(a->barrier, b->barrier), COMPARE(a->lateness, b->lateness)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

void rank_openmp_tags_merge(struct rank_openmp_tags *tags)
{
    size_t kept = 0;
    rank_openmp_tags_sort(tags, compare_tags);
    vector_for_each (tag, tags) {
        if (kept && !compare_tags(&tags->items[kept - 1], tag)) {
            tags->items[kept - 1].samples += tag->samples;
            tags->items[kept - 1].value += tag->value;
        } else {
            tags->items[kept++] = *tag;
        }
    }
    tags->count = kept;
}
