/* What this process has learnt of its addresses. A forked child inherits it, as it does the code.
 */
#ifndef RANKPROF_PROBE_PATHS_SITES_H
#define RANKPROF_PROBE_PATHS_SITES_H

#include "probe/hash.h"
#include "probe/paths/shared.h"
#include "probe/paths/stack.h"

#define KNOWN_BITS 16

struct known_site {
    _Atomic uint64_t key;   /* 0 if it is free; stays once set */
    _Atomic uint64_t value; /* the edition in which it was learnt, above the site */
};

struct known_sites {
    struct paths_memory *memory;
    uint64_t identity;        /* of this exec */
    _Atomic uint32_t edition; /* from 1; what was learnt in an earlier one is void */
    _Atomic uint32_t count;
    _Atomic uint64_t due_ns, waited_until_ns; /* see ask.c */
    struct known_site places[1 << KNOWN_BITS];
};

/* The key's place, or the free one where it belongs. */
static inline struct known_site *known_place(struct known_sites *known, uint64_t key)
{
    for (unsigned at = hash_bits(key, KNOWN_BITS);; at = (at + 1) % (1U << KNOWN_BITS)) {
        const uint64_t found = atomic_load_explicit(&known->places[at].key, memory_order_relaxed);
        if (LIKELY(found == key) || !found)
            return &known->places[at];
    }
}

static inline bool known_find(struct known_sites *known, uint64_t key, uint32_t edition,
                              uint16_t *site)
{
    const struct known_site *place = known_place(known, key);
    const uint64_t value = atomic_load_explicit(&place->value, memory_order_acquire);
    *site = (uint16_t)value;
    /* A place that was free may have gone to another key since. */
    return value >> 32 >= edition && atomic_load_explicit(&place->key, memory_order_relaxed) == key;
}

/* Has the recorder name the frame in `question`, and some beyond it. False if no answer comes in
 * time. Keeps errno. */
bool known_ask(struct known_sites *known, struct path_question *question, uint32_t edition,
               const struct stack_view *view, uint16_t *site);

/* The ticks that the thread has spent in there. */
extern INTERNAL _Thread_local uint64_t known_waited __attribute__((tls_model("initial-exec")));

#endif
