/* A lock for a few instructions' work, during which neither MPI nor the loader is called. */
#ifndef RANKPROF_PROBE_LOCK_H
#define RANKPROF_PROBE_LOCK_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

struct lock {
    atomic_bool taken;
};

static inline void lock_take(struct lock *lock)
{
    while (atomic_exchange_explicit(&lock->taken, true, memory_order_acquire)) {
        /* The holder may be waiting for this very CPU. */
        for (unsigned spins = 0; atomic_load_explicit(&lock->taken, memory_order_relaxed); spins++)
            if (spins > 1000)
                sched_yield();
    }
}

static inline void lock_release(struct lock *lock)
{
    atomic_store_explicit(&lock->taken, false, memory_order_release);
}

#endif
