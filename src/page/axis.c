#include "page/axis.h"

#include "base/scope.h"

/* The lengths of the runs of neighbours on one host. A rank without a file starts no run. */
static struct error *find_runs(const struct u32_vector *ranks, const struct host_list *hosts,
                               struct u32_vector *runs)
{
    const char *current = NULL;
    vector_for_each (rank, ranks) {
        const char *host = host_of(hosts, *rank);
        if (!runs->count || (host && current && host != current))
            TRY(u32_vector_push(runs, 0));
        current = host ? host : current;
        runs->items[runs->count - 1]++;
    }
    return NULL;
}

static void join_runs(struct u32_vector *runs)
{
    size_t each = howmany(runs->count, MOST_BLOCKS), joined = 0;
    for (size_t i = 0; i < runs->count; i++) {
        if (i % each)
            runs->items[joined - 1] += runs->items[i];
        else
            runs->items[joined++] = runs->items[i];
    }
    runs->count = joined;
}

static size_t count_blocks(const struct u32_vector *runs, size_t size)
{
    size_t count = 0;
    vector_for_each (run, runs)
        count += howmany(*run, size);
    return count;
}

struct error *axis_divide(struct spans *blocks, const struct u32_vector *ranks,
                          const struct host_list *hosts)
{
    AUTO(u32_vector) struct u32_vector runs = {0};
    if (!ranks->count)
        return NULL;
    TRY(find_runs(ranks, hosts, &runs));
    size_t size = howmany(ranks->count, MOST_BLOCKS);
    if (runs.count > MOST_BLOCKS) {
        join_runs(&runs);
        size = ranks->count;
    }
    while (count_blocks(&runs, size) > MOST_BLOCKS)
        size++;
    const uint32_t *next = ranks->items;
    vector_for_each (run, &runs) {
        size_t pieces = howmany(*run, size);
        for (size_t i = 0; i < pieces; i++)
            TRY(spans_push(
                blocks, (struct span){next[*run * i / pieces], next[*run * (i + 1) / pieces - 1]}));
        next += *run;
    }
    return NULL;
}

size_t axis_find(const struct spans *blocks, uint32_t rank)
{
    size_t low = 0, high = blocks->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (blocks->items[middle].last < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
