/* What the wrappers of malloc and new do for a block that may be sampled. It all keeps errno. */
#ifndef RANKPROF_PROBE_HEAP_WATCH_H
#define RANKPROF_PROBE_HEAP_WATCH_H

#include "probe/heap/books.h"

/* Before the allocator is called: the weight to give to watch_note, or 0 to leave the block be. */
uint64_t watch_draw(size_t size);

static inline uint64_t watch_weight(size_t size)
{
    return sampler_skips(&heap_thread.follow, size) ? 0 : watch_draw(size);
}

/* With NULL, the allocator has refused. */
void watch_note(void *address, size_t size, uint64_t weight);

/* Before the allocator gets it back, since another thread may have the address at once. */
void watch_free(void *address);

/* The same, in a way that can be undone if it gives true. */
bool watch_forget(void *address, struct block *block);
void watch_restore(const struct block *block);

void watch_note_refusal(size_t size);

/* Between these two nothing is counted. The second tells whether a wrapper was called. */
void watch_begin_trial(void);
bool watch_end_trial(void);

/* The name of the file whose malloc the program uses, if that does not call ours; or NULL. */
const char *watch_find_bypass(void);

#endif
