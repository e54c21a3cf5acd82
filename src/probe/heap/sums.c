/* Keeps a process's sums: by site, at the peak, and over time. All of it holds the lock. */
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/hash.h"
#include "probe/heap/books.h"
#include "probe/regions/state.h"

#define MOST_THREADS 1024 /* that have sites of their own */
#define FOLLOWED_PER_TRACED 4
#define BLOCKS_PER_DOUBLING 16384
#define PEAK_MARGIN 3           /* standard errors */
#define NOTABLE_RISE (16 * MIB) /* and an eighth */

static uint32_t thread_id(void)
{
    struct heap_thread *thread = &heap_thread;
    if (thread->process != books->process) {
        thread->process = books->process;
        thread->tid = books->threads++ < MOST_THREADS ? (uint32_t)syscall(SYS_gettid) : 0;
    }
    return heap_memory->site_count < HEAP_MAX_SITES / 4 * 3 ? thread->tid : 0;
}

struct heap_site *books_site(uint32_t path)
{
    const uint32_t tid = thread_id();
    /* Paths count up from 1, so a thread's buckets share few pages. */
    uint32_t *bucket =
        &books->site_buckets[(hash_bits(tid, SITE_BUCKET_BITS) + path) % (1U << SITE_BUCKET_BITS)];
    for (uint32_t number = *bucket; number;) {
        struct heap_site *site = &heap_memory->sites[(number - 1) % HEAP_MAX_SITES];
        if (site->path == path && site->tid == tid) {
            novelty_add(&books->novelty, false);
            return site;
        }
        number = site->next < number ? site->next : 0;
    }
    const uint32_t index =
        heap_memory->site_count < HEAP_MAX_SITES ? heap_memory->site_count++ : HEAP_MAX_SITES;
    if (index >= HEAP_MAX_SITES)
        return &books->process->others;
    struct heap_site *site = &heap_memory->sites[index];
    novelty_add(&books->novelty, true);
    site->path = path;
    site->tid = tid;
    site->next = *bucket;
    atomic_store_explicit(&site->process, (uint32_t)(books->process - heap_memory->processes) + 1,
                          memory_order_release);
    *bucket = index + 1;
    return site;
}

/* An unbiased estimate of what a sample adds to the variance, if samples are independent. */
static double variance_of(uint64_t size, uint64_t weight)
{
    return (double)(int64_t)weight * (double)(int64_t)(weight - size);
}

static void sum_add(struct heap_sum *sum, uint64_t size, uint64_t weight)
{
    sum->bytes += weight;
    sum->variance += variance_of(size, weight);
}

static void sum_remove(struct heap_sum *sum, uint64_t size, uint64_t weight)
{
    sum->bytes -= weight;
    sum->variance = sum->bytes ? sum->variance - variance_of(size, weight) : 0;
}

static struct heap_sum *site_live(struct heap_site *site)
{
    const uint64_t high = atomic_load_explicit(&books->process->highs_seen, memory_order_relaxed);
    if (site->saved_high != high) {
        site->at_peak = site->live;
        atomic_thread_fence(memory_order_release);
        site->saved_high = high;
        atomic_thread_fence(memory_order_release);
    }
    return &site->live;
}

/* Returns the high of the present step. Those since the last change stay at the present total. */
static uint64_t *advance_steps(struct heap_process *process, uint64_t now)
{
    const uint64_t elapsed = subtract_or_zero(now, heap_memory->started);
    uint64_t *highs = process->highs;
    uint32_t step = process->step % HEAP_STEPS, bits = process->step_bits % 64;
    while (step < elapsed >> bits) {
        if (++step == HEAP_STEPS) {
            for (size_t i = 0; i < HEAP_STEPS / 2; i++)
                highs[i] = MAX(highs[2 * i], highs[2 * i + 1]);
            step = HEAP_STEPS / 2;
            process->step_bits = ++bits;
        }
        highs[step] = process->live.bytes;
    }
    process->step = step;
    return &highs[step];
}

static void list_huge(const struct block *block, bool is_live)
{
    struct heap_huge_block *huge = books->process->huge;
    for (size_t i = 0; i < HEAP_HUGE_BLOCKS; i++) {
        if (is_live ? huge[i].size : !huge[i].size || huge[i].address != block->address)
            continue;
        huge[i].address = block->address;
        huge[i].site =
            block->site->process ? (uint64_t)(block->site - heap_memory->sites) : HEAP_MAX_SITES;
        atomic_thread_fence(memory_order_release);
        huge[i].size = is_live ? block->size : 0;
        return;
    }
}

/* By Newton's method, from half the exponent, since the probe has no libm. */
static double square_root(double value)
{
    uint64_t bits;
    double root;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits >> 1) + (UINT64_C(1023) << 51);
    memcpy(&root, &bits, sizeof root);
    for (int i = 0; i < 3; i++)
        root = (root + value / root) / 2;
    return root;
}

/* Moments compare by what is surely live. Otherwise any short-lived sample, which stands for many
 * blocks that are not there, would make a new peak. */
static void note_if_highest(struct heap_process *process, uint64_t now)
{
    const uint64_t bytes = process->live.bytes;
    const double variance = process->live.variance;
    if (bytes <= books->sure_peak)
        return;
    const uint64_t sure = subtract_or_zero(
        bytes, variance > 1 ? (uint64_t)(int64_t)(PEAK_MARGIN * square_root(variance)) : 0);
    if (sure <= books->sure_peak)
        return;
    books->sure_peak = sure;
    process->peak = process->live;
    process->peaked = now;
    atomic_store_explicit(&process->highs_seen,
                          atomic_load_explicit(&process->highs_seen, memory_order_relaxed) + 1,
                          memory_order_release);
    /* The next thing to happen may be a kill of the whole job, for lack of memory. */
    if (bytes > MAX(books->news_above, NOTABLE_RISE)) {
        books->news_above = bytes + MAX(bytes / 8, NOTABLE_RISE);
        books->has_news = true;
    }
}

void books_add_live(const struct block *block, uint64_t now)
{
    struct heap_process *process = books->process;
    uint64_t *high = advance_steps(process, now);
    if (block->site)
        sum_add(site_live(block->site), block->size, block->site_weight);
    sum_add(&process->live, block->size, block->weight);
    *high = MAX(*high, process->live.bytes);
    note_if_highest(process, now);
    if (block->site && block->weight >= HEAP_HUGE_BYTES)
        list_huge(block, true);
}

void books_remove_live(const struct block *block)
{
    struct heap_process *process = books->process;
    advance_steps(process, probe_ticks());
    if (block->site)
        sum_remove(site_live(block->site), block->size, block->site_weight);
    sum_remove(&process->live, block->size, block->weight);
    if (block->site && block->weight >= HEAP_HUGE_BYTES)
        list_huge(block, false);
}

void books_adjust_paces(const struct block *block, uint64_t begun, uint64_t placed)
{
    if (block->size >> HEAP_EXACT_BITS)
        return;
    const uint64_t now = probe_ticks();
    /* A large heap of small blocks must not fill the table. */
    const unsigned doublings = books->blocks.count / BLOCKS_PER_DOUBLING;
    /* Its free will cost as much again. */
    pace_add(&books->follow, now, 2 * subtract_or_zero(now, placed), FOLLOWED_PER_TRACED,
             doublings ? PACE_USUAL_BITS + doublings : 0);
    if (block->site)
        pace_add(&books->trace, now, subtract_or_zero(placed, begun), 1,
                 novelty_least_bits(&books->novelty));
}

void books_allocate(const struct block *block, bool is_mapping, uint64_t now)
{
    struct heap_site *site = block->site;
    books_add_live(block, now);
    if (!site || regions_are_paused())
        return;
    sum_add(&site->allocated, block->size, block->site_weight);
    site->calls += (double)(int64_t)block->site_weight / (double)(int64_t)block->size;
    site->mapped += is_mapping ? block->size : 0;
}
