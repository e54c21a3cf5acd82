/* What this process has learnt of its addresses. A forked child inherits it, as it does the code.
 */
#ifndef RANKPROF_PROBE_PATHS_SITES_H
#define RANKPROF_PROBE_PATHS_SITES_H

#include "probe/hash.h"
#include "probe/paths/shared.h"
#include "probe/paths/stack.h"

#define KNOWN_BITS 16
#define KNOWN_MOST (3U << (KNOWN_BITS - 2))
#define NEARBY_BITS 12
#define RECENT_BITS 12

/* Between two climbs the program empties the caches, and each page that we touch costs a walk of
 * the page tables. So these lie close together, and each tells where the next is likely to be. */
struct known_site {
    _Alignas(32) _Atomic uint64_t key; /* stays once set */
    _Atomic uint32_t edition;          /* in which `site` was learnt; written last */
    _Atomic uint16_t caller;           /* the entry that followed it the last time */
    _Atomic uint16_t garbage;          /* new words that it led to and that were no sites */
    struct path_site site;             /* threads that write it at once write the same */
};

struct known_sites {
    struct paths_memory *memory;
    uint64_t signature;       /* as there */
    uint64_t identity;        /* of this exec */
    _Atomic uint32_t edition; /* from 1; what was learnt in an earlier one is void */
    _Atomic uint32_t count;
    _Atomic uint64_t due_ns, waited_until_ns; /* see ask.c */
    /* Small caches, for the same reason: of the index of paths, and of the one below. */
    _Atomic uint64_t recent[1 << RECENT_BITS];
    _Atomic uint16_t nearby[1 << NEARBY_BITS];
    struct known_site entries[KNOWN_MOST + 1]; /* the first is no address's, and starts a climb */
    _Atomic uint16_t index[1 << KNOWN_BITS];
};

/* The key's place in the index, or the free one where it belongs. */
static inline _Atomic uint16_t *known_place(struct known_sites *known, uint64_t key,
                                            uint16_t *entry)
{
    for (unsigned at = hash_bits(key, KNOWN_BITS);; at = (at + 1) % (1U << KNOWN_BITS)) {
        *entry = atomic_load_explicit(&known->index[at], memory_order_acquire);
        if (!*entry || known->entries[*entry].key == key)
            return &known->index[at];
    }
}

static inline bool known_has_key(const struct known_sites *known, uint16_t entry, uint64_t key)
{
    return atomic_load_explicit(&known->entries[entry].key, memory_order_relaxed) == key;
}

/* The entry that has the key of a frame's caller, or else the first. */
static inline struct known_site *known_caller(struct known_sites *known, struct known_site *callee,
                                              uint64_t key)
{
    uint16_t entry = atomic_load_explicit(&callee->caller, memory_order_relaxed);
    if (LIKELY(known_has_key(known, entry, key)))
        return &known->entries[entry];
    _Atomic uint16_t *nearby = &known->nearby[hash_bits(key, NEARBY_BITS)];
    if (!known_has_key(known, entry = atomic_load_explicit(nearby, memory_order_relaxed), key)) {
        known_place(known, key, &entry);
        atomic_store_explicit(nearby, entry, memory_order_relaxed);
    }
    atomic_store_explicit(&callee->caller, entry, memory_order_relaxed);
    return &known->entries[entry];
}

/* Learns of the frame in `question`, and of some beyond it, unless there is no room or no answer
 * comes in time. Keeps errno. */
void known_ask(struct known_sites *known, struct path_question *question, uint32_t edition,
               const struct stack_view *view);

/* The ticks that the thread has spent in there. */
extern INTERNAL _Thread_local uint64_t known_waited __attribute__((tls_model("initial-exec")));

#endif
