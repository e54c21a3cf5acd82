#include "probe/heap/watch.h"

#include <dlfcn.h>

#include "probe/paths/paths.h"

uint64_t watch_draw(size_t size)
{
    struct heap_thread *thread = &heap_thread;
    thread->was_reentered = true;
    if (!books_open())
        return 0;
    if (!thread->follow.random) {
        thread->follow.random = scramble(probe_ticks() ^ (uintptr_t)thread);
        thread->trace.random = scramble(thread->follow.random);
    }
    /* An inner call is drawn too, since it may as well have taken the shortcut. */
    const uint64_t weight = sampler_draw(&thread->follow, size, books_stratum(&books->follow));
    return thread->is_inside ? 0 : weight;
}

static bool remember(const struct block *block)
{
    /* One that is there already was freed by some function of the allocator's own. */
    struct block stale;
    if (block_is_marked((const void *)block->address) &&
        blocks_take(&books->blocks, block->address, &stale))
        books_remove_live(&stale);
    if (blocks_add(&books->blocks, block))
        return true;
    books->process->news |= HEAP_BLOCKS_LOST;
    return false;
}

void watch_note_refusal(size_t size)
{
    if (!(size >> HEAP_EXACT_BITS))
        return;
    const uint32_t path = path_here();
    if (!books_lock())
        return;
    books->process->failed_path = path;
    books->process->failed_bytes = size;
    books->has_news |= heap_memory->failures++ < HEAP_URGENT_FAILURES;
    books_unlock();
}

void watch_note(void *address, size_t size, uint64_t weight)
{
    if (!address) {
        watch_note_refusal(size);
        return;
    }
    struct block block = {(uintptr_t)address, size, weight,
                          sampler_draw(&heap_thread.trace, weight, books_stratum(&books->trace)),
                          NULL};
    blocks_prefetch(&books->blocks, block.address);
    const uint64_t begun = block.site_weight ? probe_ticks() : 0;
    const uint32_t path = block.site_weight ? path_here() : PATH_NONE;
    if (!books_lock())
        return;
    if (block.site_weight)
        block.site = books_site(path);
    const uint64_t placed = probe_ticks();
    if (remember(&block))
        books_allocate(&block, false, placed);
    books_adjust_paces(&block, begun, placed);
    books_unlock();
}

/* Threads that share a mark with a sampled block must not queue for the lock. */
static bool is_surely_absent(uintptr_t address)
{
    const uint32_t version = atomic_load_explicit(&books->version, memory_order_acquire);
    if (version & 1 || blocks_may_hold(&books->blocks, address))
        return false;
    atomic_thread_fence(memory_order_acquire);
    return atomic_load_explicit(&books->version, memory_order_relaxed) == version;
}

bool watch_forget(void *address, struct block *block)
{
    if (is_surely_absent((uintptr_t)address) || !books_lock())
        return false;
    const bool was_there = blocks_take(&books->blocks, (uintptr_t)address, block);
    if (was_there)
        books_remove_live(block);
    books_unlock();
    return was_there;
}

void watch_free(void *address)
{
    struct block block;
    watch_forget(address, &block);
}

void watch_restore(const struct block *block)
{
    if (!books_lock())
        return;
    if (remember(block))
        books_add_live(block, probe_ticks());
    books_unlock();
}

void watch_begin_trial(void)
{
    heap_thread.follow.left = heap_thread.follow.stratum = 0;
    heap_thread.is_inside = true;
    heap_thread.was_reentered = false;
}

bool watch_end_trial(void)
{
    heap_thread.is_inside = false;
    return heap_thread.was_reentered;
}

const char *watch_find_bypass(void)
{
    void *(*allocate)(size_t) = dlsym(RTLD_DEFAULT, "malloc");
    void (*release)(void *) = dlsym(RTLD_DEFAULT, "free");
    watch_begin_trial();
    release(allocate(1));
    return watch_end_trial() ? NULL : next_file_name(allocate);
}
