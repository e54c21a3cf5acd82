#include "analysis/rank_seconds.h"

#include <math.h>

#include "base/scope.h"

struct error *seconds_by_rank_add(struct seconds_by_rank *ranks, uint32_t rank, double seconds)
{
    struct seconds_by_rank_entry *entry;
    TRY(seconds_by_rank_insert(ranks, rank, &entry));
    entry->value += seconds;
    return NULL;
}

static int compare_firsts(const void *one, const void *other)
{
    return COMPARE(((const struct span *)one)->first, ((const struct span *)other)->first);
}

static void tidy(struct spans *spans)
{
    size_t kept = 0;
    spans_sort(spans, compare_firsts);
    vector_for_each (span, spans) {
        struct span *last = kept ? &spans->items[kept - 1] : NULL;
        if (last && span->first <= last->last + 1)
            last->last = MAX(last->last, span->last);
        else
            spans->items[kept++] = *span;
    }
    spans->count = kept;
}

struct error *seconds_by_rank_foremost(const struct seconds_by_rank *ranks, double share,
                                       struct spans *spans)
{
    double most = 0;
    vector_for_each (entry, ranks)
        most = fmax(most, entry->value);
    vector_for_each (entry, ranks)
        if (entry->value > 0 && entry->value >= share * most)
            TRY(spans_push(spans, (struct span){entry->key, entry->key}));
    tidy(spans);
    return NULL;
}

struct error *spans_unite(struct spans *spans, const struct spans *more)
{
    vector_for_each (span, more)
        TRY(spans_push(spans, *span));
    tidy(spans);
    return NULL;
}

bool spans_overlap(const struct spans *one, const struct spans *other)
{
    vector_for_each (a, one)
        vector_for_each (b, other)
            if (a->first <= b->last && b->first <= a->last)
                return true;
    return false;
}
