#include "pack/tables.h"

void pack_tables_deinit(struct pack_tables *tables)
{
    pack_traces_deinit(&tables->traces);
    listings_deinit(&tables->listings);
    pack_lines_deinit(&tables->lines);
    pack_sources_deinit(&tables->sources);
    glossary_deinit(&tables->glossary);
    pack_ranks_deinit(&tables->ranks);
    text_pool_deinit(&tables->texts);
}

static int by_number(const void *number, const void *rank)
{
    return COMPARE(*(const uint32_t *)number, ((const struct pack_rank *)rank)->number);
}

const struct pack_rank *pack_tables_rank(const struct pack_tables *tables, uint32_t number)
{
    const struct pack_ranks *ranks = &tables->ranks;
    if (!ranks->count)
        return NULL;
    return bsearch(&number, ranks->items, ranks->count, sizeof *ranks->items, by_number);
}

static int by_rank(const void *number, const void *trace)
{
    return COMPARE(*(const uint32_t *)number, ((const struct pack_trace *)trace)->number);
}

const struct pack_trace *pack_tables_trace(const struct pack_tables *tables, uint32_t number)
{
    const struct pack_traces *traces = &tables->traces;
    if (!traces->count)
        return NULL;
    return bsearch(&number, traces->items, traces->count, sizeof *traces->items, by_rank);
}

static int by_path(const void *path, const void *source)
{
    return strcmp(path, ((const struct pack_source *)source)->path);
}

const struct pack_source *pack_tables_source(const struct pack_tables *tables, const char *path)
{
    const struct pack_sources *sources = &tables->sources;
    if (!sources->count)
        return NULL;
    return bsearch(path, sources->items, sources->count, sizeof *sources->items, by_path);
}
