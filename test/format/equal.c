/* Compares two ranks. */
#include "fill.h"
#include "fill_heap.h"
#include "ranks.h"

/* These compare a field of `a` and `b`. SAME_ITEMS is for items without pointers, whose padding is
 * zeroed. */
#define SAME(field) (a->field == b->field)
#define SAME_TEXT(field) (!strcmp(a->field, b->field))
#define SAME_ITEMS(field)                                                                          \
    (SAME(field.count) && (!a->field.count || !memcmp(a->field.items, b->field.items,              \
                                                      a->field.count * sizeof *a->field.items)))

static bool lists_equal(const struct text_vector *a, const struct text_vector *b)
{
    bool equal = SAME(count);
    for (size_t i = 0; equal && i < a->count; i++)
        equal = SAME_TEXT(items[i]);
    return equal;
}

/* Spelled out, so that a field which the format's own lists forget is noticed. */
static bool infos_equal(const struct rank_info *a, const struct rank_info *b)
{
    return !memcmp(a, b, offsetof(struct rank_info, host)) && SAME_TEXT(host) &&
           SAME_TEXT(machine) && SAME_TEXT(launcher) && SAME_TEXT(label) && SAME_TEXT(directory) &&
           SAME_TEXT(cpus) && lists_equal(&a->command, &b->command) &&
           lists_equal(&a->environment, &b->environment) && lists_equal(&a->notes, &b->notes);
}

static bool thread_mpis_equal(const struct rank_thread_mpi *a, const struct rank_thread_mpi *b)
{
    return SAME_ITEMS(calls) && SAME_ITEMS(sizes) && SAME_ITEMS(peers) &&
           SAME(position.whereabouts) && SAME(position.site) && SAME(position.node) &&
           SAME(position.since_ns) && SAME(position.awaited_count) && SAME_ITEMS(position.awaited);
}

static bool mpis_equal(const struct rank_mpi *a, const struct rank_mpi *b)
{
    bool equal = !memcmp(a, b, offsetof(struct rank_mpi, detail)) &&
                 (!a->probe || SAME_TEXT(detail)) && SAME_ITEMS(communicators) && SAME(sites.count);
    for (size_t i = 0; equal && i < a->sites.count; i++)
        equal = SAME_TEXT(sites.items[i].function) && SAME(sites.items[i].kind) &&
                SAME(sites.items[i].frame);
    return equal;
}

static bool meetings_equal(const struct rank_meetings *a, const struct rank_meetings *b)
{
    return !memcmp(a, b, offsetof(struct rank_meetings, stretches)) && SAME_ITEMS(stretches) &&
           SAME_ITEMS(hits) && SAME_ITEMS(list) && SAME_ITEMS(steps);
}

static bool openmps_equal(const struct rank_openmp *a, const struct rank_openmp *b)
{
    return SAME(probe) && SAME(unobserved) && (!a->probe || SAME_TEXT(detail)) &&
           SAME_ITEMS(constructs) && SAME_ITEMS(others);
}

static bool threads_equal(const struct rank_thread *a, const struct rank_thread *b, bool timeline)
{
    return SAME(pid) && SAME(tid) && SAME(parent_pid) && SAME(start_ns) && SAME(end_ns) &&
           SAME(timeslices) && SAME_TEXT(name) && SAME_TEXT(program) && SAME_TEXT(cpus) &&
           !memcmp(&a->ledger, &b->ledger, sizeof a->ledger) && SAME_ITEMS(weights) &&
           SAME_ITEMS(counts) && SAME_ITEMS(hits) && thread_mpis_equal(&a->mpi, &b->mpi) &&
           SAME(openmp.is_worker) && SAME_ITEMS(openmp.totals) && SAME_ITEMS(openmp.tags) &&
           (!timeline || (SAME_ITEMS(marks) && SAME_ITEMS(moments)));
}

static bool events_equal(const struct rank *a, const struct rank *b)
{
    bool equal = SAME(events.count) && SAME(counters.count);
    for (size_t i = 0; equal && i < a->counters.count; i++)
        equal = SAME_TEXT(counters.items[i].name) && SAME(counters.items[i].missed);
    for (size_t i = 0; equal && i < a->events.count; i++)
        equal = SAME_TEXT(events.items[i].name) && SAME_TEXT(events.items[i].role) &&
                SAME_TEXT(events.items[i].problem) && SAME_ITEMS(events.items[i].terms);
    return equal;
}

bool ranks_equal(const struct rank *a, const struct rank *b, enum rank_extent extent)
{
    bool equal = infos_equal(&a->info, &b->info), all = extent == RANK_READ_ALL;
    if (extent == RANK_READ_INFO)
        return equal;
    equal = equal && SAME(modules.count) && SAME(frames.count) && SAME(threads.count) &&
            SAME_ITEMS(nodes) && events_equal(a, b) && mpis_equal(&a->mpi, &b->mpi) &&
            (extent < RANK_READ_TOTALS || meetings_equal(&a->meetings, &b->meetings)) &&
            openmps_equal(&a->openmp, &b->openmp) && io_equal(a, b) && regions_equal(a, b) &&
            heaps_equal(&a->heap, &b->heap) && (!all || SAME_ITEMS(memory));
    for (size_t i = 0; equal && i < a->modules.count; i++)
        equal = SAME_TEXT(modules.items[i].path) && SAME_TEXT(modules.items[i].id);
    for (size_t i = 0; equal && i < a->frames.count; i++)
        equal = SAME(frames.items[i].module) && SAME(frames.items[i].address);
    for (size_t i = 0; equal && i < a->threads.count; i++)
        equal = threads_equal(&a->threads.items[i], &b->threads.items[i], all);
    return equal;
}
