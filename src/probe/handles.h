/*
 * Gives MPI's handles small numbers, from 1, for use as indexes. Freed numbers are used again
 * first, so the memory that is touched follows the number of live handles.
 *
 * A number is free, listed under its handle, or held: taken off the list by one thread, so that MPI
 * can give the handle to another thread before the first has finished with what it stood for.
 */
#ifndef RANKPROF_PROBE_HANDLES_H
#define RANKPROF_PROBE_HANDLES_H

#include "probe/hash.h"
#include "probe/lock.h"
#include "probe/process.h"

#define HANDLES_MAX UINT16_MAX
#define HANDLES_BITS 14

/* Starts as zeroes. All use is between handles_lock and handles_unlock. */
struct handles {
    struct lock lock;
    uint16_t highest, first_free, live;
    uint16_t chains[1 << HANDLES_BITS];
    uint16_t next[HANDLES_MAX + 1];
    word keys[HANDLES_MAX + 1];
};

static inline void handles_lock(struct handles *handles)
{
    if (UNLIKELY(atomic_load_explicit(&process.concurrent, memory_order_relaxed)))
        lock_take(&handles->lock);
}

static inline void handles_unlock(struct handles *handles)
{
    lock_release(&handles->lock);
}

/* Where the handle's number is stored, or the 0 that ends its chain. */
static inline uint16_t *handles_link(struct handles *handles, word key)
{
    uint16_t *link = &handles->chains[hash_bits(key, HANDLES_BITS)];
    while (*link && UNLIKELY(handles->keys[*link] != key))
        link = &handles->next[*link];
    return link;
}

/* 0 if it is not listed. */
static inline uint16_t handles_find(struct handles *handles, word key)
{
    return *handles_link(handles, key);
}

/* Listed → held. 0 if it is not listed. */
static inline uint16_t handles_take(struct handles *handles, word key)
{
    uint16_t *link = handles_link(handles, key), number = *link;
    if (number)
        *link = handles->next[number];
    return number;
}

/* Held → free. Accepts 0. */
static inline void handles_free(struct handles *handles, uint16_t number)
{
    if (!number)
        return;
    handles->next[number] = handles->first_free;
    handles->first_free = number;
    /* After a burst, the low numbers come first again. */
    if (--handles->live == 0)
        handles->highest = handles->first_free = 0;
}

/* Held → listed. A number that was listed under the same handle is freed. */
static inline void handles_put(struct handles *handles, uint16_t number)
{
    uint16_t *link = handles_link(handles, handles->keys[number]), replaced = *link;
    handles->next[number] = replaced ? handles->next[replaced] : 0;
    *link = number;
    handles_free(handles, replaced);
}

/* Lists the handle, or keeps the number that it has. 0 if `limit` numbers are in use. */
static inline uint16_t handles_add(struct handles *handles, word key, uint16_t limit)
{
    uint16_t *link = handles_link(handles, key);
    if (UNLIKELY(*link || handles->live >= limit))
        return *link;
    uint16_t number = handles->first_free;
    if (number)
        handles->first_free = handles->next[number];
    else
        number = ++handles->highest;
    handles->live++;
    handles->keys[number] = key;
    handles->next[number] = 0;
    return *link = number;
}

#endif
