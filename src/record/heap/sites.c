/* Copies the sites into the rank. */
#include <math.h>

#include "base/scope.h"
#include "record/heap/view.h"
#include "record/paths/paths.h"

/* Call paths take room in the tree, which the samples of time need too. So beyond this many sites,
 * one gets its path only if it has a share of some amount. */
#define FREELY_PLACED_SITES 16384
#define NOTABLE_SHARE 1e-5
#define TRIES 3

struct thread_key {
    uint32_t pid, tid;
};
DEFINE_MAP(threads_by_id, struct thread_key, uint32_t);

/* `highs_seen` was read before. If the peak has risen since, the site has saved a later share. */
static struct heap_sum share_of_peak(const struct heap_site *site, uint64_t highs_seen)
{
    const struct heap_sum live = site->live;
    atomic_thread_fence(memory_order_acquire);
    const uint64_t saved_high = *(const volatile uint64_t *)&site->saved_high;
    atomic_thread_fence(memory_order_acquire);
    return saved_high >= highs_seen ? site->at_peak : live;
}

struct reading {
    const struct heap_process *largest;
    uint64_t highs_seen;
    bool has_exited, was_replaced; /* the largest */
};

static struct rank_heap_site read_site(const struct heap_site *site,
                                       const struct heap_process *process,
                                       const struct reading *reading)
{
    const double calls = site->calls;
    struct rank_heap_site row = {.thread = RANK_HEAP_NO_THREAD,
                                 .calls = calls > 0 ? (uint64_t)(fmin(calls, 0x1p62) + 0.5) : 0,
                                 .amounts[HEAP_ALLOCATED] = heap_amount_of(site->allocated),
                                 .mapped_bytes = site->mapped,
                                 .reserved_bytes = site->reserved};
    if (process == reading->largest) {
        row.amounts[HEAP_AT_PEAK] = heap_amount_of(share_of_peak(site, reading->highs_seen));
        if (!reading->was_replaced)
            row.amounts[reading->has_exited ? HEAP_LEAKED : HEAP_HELD] = heap_amount_of(site->live);
    } else if (process->news & HEAP_EXITED) {
        row.amounts[HEAP_LEAKED] = heap_amount_of(site->live);
    }
    return row;
}

/* The rank gets a row for each site in their order, and then one for each process's others. */
static struct error *read_sites(struct recording *recording, struct reading *reading, size_t count)
{
    const struct heap_memory *memory = recording->heap->memory;
    struct rank_heap *heap = &recording->rank.heap;
    const size_t processes = heap_process_count(memory);
    heap->sites.count = 0;
    TRY(rank_heap_sites_resize(&heap->sites, count + processes));
    reading->highs_seen = reading->largest->highs_seen;
    heap->peak = heap_amount_of(reading->largest->peak);
    for (size_t i = 0; i < count + processes; i++) {
        const size_t owner = i < count ? (size_t)memory->sites[i].process - 1 : i - count;
        if (owner >= processes || memory->processes[owner].news & HEAP_BYPASSED)
            continue;
        const struct heap_process *process = &memory->processes[owner];
        heap->sites.items[i] =
            read_site(i < count ? &memory->sites[i] : &process->others, process, reading);
    }
    return NULL;
}

static bool has_share(const struct rank_heap_site *row, const double *wholes, double share)
{
    for (int measure = 0; measure < HEAP_MEASURE_COUNT; measure++)
        if ((double)row->amounts[measure].bytes > share * wholes[measure])
            return true;
    return row->reserved_bytes;
}

static struct error *place_site(struct recording *recording, size_t index, const double *wholes,
                                const struct threads_by_id *threads)
{
    struct heap_totals *totals = recording->heap;
    const struct heap_site *site = &totals->memory->sites[index];
    struct rank_heap_site *row = &recording->rank.heap.sites.items[index];
    uint32_t *node = &totals->nodes.items[index];
    if (!*node &&
        has_share(row, wholes, totals->placed_sites < FREELY_PLACED_SITES ? 0 : NOTABLE_SHARE)) {
        TRY(paths_resolve(recording, site->path, node));
        ++*node;
        totals->placed_sites++;
    }
    row->node = *node ? *node - 1 : RANK_ROOT_NODE;
    const uint32_t pid = totals->memory->processes[(site->process - 1) % HEAP_MAX_PROCESSES].pid;
    const struct threads_by_id_entry *thread =
        threads_by_id_find(threads, (struct thread_key){pid, site->tid});
    row->thread = thread ? thread->value : RANK_HEAP_NO_THREAD;
    const struct bytes_by_site_entry *untouched = bytes_by_site_find(&totals->untouched, index);
    if (untouched && recording->rank.heap.has_untouched)
        row->untouched_bytes = MIN(untouched->value, row->amounts[HEAP_AT_PEAK].bytes);
    return NULL;
}

static struct error *place_sites(struct recording *recording, size_t count)
{
    struct rank_heap_sites *rows = &recording->rank.heap.sites;
    AUTO(threads_by_id) struct threads_by_id threads = {0};
    vector_for_each (thread, &recording->rank.threads) {
        struct threads_by_id_entry *entry;
        TRY(threads_by_id_insert(
            &threads, (struct thread_key){(uint32_t)thread->pid, (uint32_t)thread->tid}, &entry));
        entry->value = (uint32_t)(thread - recording->rank.threads.items);
    }
    double wholes[HEAP_MEASURE_COUNT] = {0};
    vector_for_each (row, rows)
        for (int measure = 0; measure < HEAP_MEASURE_COUNT; measure++)
            wholes[measure] += (double)row->amounts[measure].bytes;
    TRY(u32_vector_resize(&recording->heap->nodes, MAX(count, recording->heap->nodes.count)));
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (!has_share(&rows->items[i], wholes, 0))
            continue;
        if (i < count)
            TRY(place_site(recording, i, wholes, &threads));
        rows->items[kept++] = rows->items[i];
    }
    rows->count = kept;
    return NULL;
}

struct error *heap_settle_sites(struct recording *recording, const struct heap_process *largest)
{
    struct reading reading = {largest, .has_exited = recording->rank.heap.has_exited,
                              .was_replaced =
                                  heap_last_image(recording->heap->memory, largest) != largest};
    size_t count = 0;
    /* While the heap keeps rising, the shares are of moments that are microseconds apart. */
    for (int tries = 0; tries < TRIES && (!tries || reading.highs_seen != largest->highs_seen);
         tries++) {
        const uint32_t claimed = recording->heap->memory->site_count;
        TRY(read_sites(recording, &reading, count = MIN(claimed, HEAP_MAX_SITES)));
    }
    return place_sites(recording, count);
}
