#include "analysis/heap/tallies.h"

#include "base/scope.h"

void heap_tallies_deinit(struct heap_tallies *tallies)
{
    requesters_deinit(&tallies->callers);
    heap_tally_map_deinit(&tallies->all);
    u32_vector_deinit(&tallies->last);
}

/* The callers of a path's end, as a path of their own. */
static struct error *find_route(struct code *code, uint32_t caller, unsigned depth, uint32_t *route)
{
    AUTO(u32_vector) struct u32_vector places = {0};
    for (uint32_t at = code_caller(code, caller); at != PATH_ROOT && places.count < depth;
         at = code_caller(code, at))
        TRY(u32_vector_push(&places, code->paths.items[at].key.place));
    *route = PATH_ROOT;
    while (places.count)
        TRY(code_extend(code, places.items[--places.count], route));
    return NULL;
}

static struct error *find_tally(struct heap_tallies *tallies, struct analysis *analysis,
                                uint32_t path, uint32_t *index)
{
    struct code *code = &analysis->question.profile->code;
    struct heap_key key = {0};
    uint32_t caller = PATH_ROOT;
    if (path != PATH_ROOT) {
        TRY(requester_find(&tallies->callers, code, path, &caller));
        key.place = requester_key(code, caller);
        key.call = code_call_of(code, caller) ? 0 : code_call_of(code, path);
        TRY(find_route(code, caller, analysis->question.depth, &key.route));
    }
    const size_t known = tallies->all.count;
    struct heap_tally_map_entry *entry;
    TRY(heap_tally_map_insert(&tallies->all, key, &entry));
    *index = (uint32_t)(entry - tallies->all.items);
    if (*index == known)
        tallies->all.items[*index].value.caller = caller;
    return NULL;
}

struct error *heap_tallies_add(struct heap_tallies *tallies, struct analysis *analysis,
                               const struct slice *slice, const struct heap_slice *heap,
                               const char *host)
{
    tallies->last.count = 0;
    vector_for_each (site, &heap->sites) {
        uint32_t index = 0;
        TRY(find_tally(tallies, analysis, slice->paths.items[(*site)->node], &index));
        struct heap_tally *tally = &tallies->all.items[index].value;
        if (tally->last_rank != slice->number + 1) {
            tally->last_rank = slice->number + 1;
            memset(tally->last_bytes, 0, sizeof tally->last_bytes);
            tally->last_untouched = tally->last_peak_variance = 0;
            TRY(u32_vector_push(&tallies->last, index));
        }
        heap_sums_add_site(&tally->sums, *site, &heap->known);
        for (int measure = 0; measure < HEAP_MEASURE_COUNT; measure++)
            if (heap->known.measures[measure])
                tally->last_bytes[measure] += (double)(*site)->amounts[measure].bytes;
        tally->last_untouched += heap->known.untouched ? (double)(*site)->untouched_bytes : 0;
        tally->last_peak_variance += pow((double)(*site)->amounts[HEAP_AT_PEAK].error, 2);
        if (tally->last_bytes[HEAP_AT_PEAK] > tally->max_peak_bytes) {
            tally->max_peak_bytes = tally->last_bytes[HEAP_AT_PEAK];
            tally->max_peak_variance = tally->last_peak_variance;
            tally->max_rank = slice->number;
            tally->max_host = host;
        }
    }
    return NULL;
}

struct error *heap_place_describe(struct table *table, const struct code *code, uint32_t caller,
                                  uint32_t call, const char **cell)
{
    if (caller == PATH_ROOT)
        return table_print(table, cell, "[other sites]");
    if (call && text_starts_with(code_path_function(code, caller)->name, "clone"))
        return table_print(table, cell, "MPI's own threads");
    TRY(requester_describe(table, code, caller, cell));
    return call ? table_print(table, cell, "%s in %s", code_function(code, call)->name, *cell)
                : NULL;
}
