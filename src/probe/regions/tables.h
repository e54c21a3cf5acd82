/* The rank's names and contexts. No call waits for another thread. */
#ifndef RANKPROF_PROBE_REGIONS_TABLES_H
#define RANKPROF_PROBE_REGIONS_TABLES_H

#include <stddef.h>

#include "probe/functions.h"
#include "probe/regions/shared.h"

/* NULL until regions_tables_attach has succeeded, which the rest needs. */
extern INTERNAL struct regions_tables *_Atomic regions_tables;

bool regions_tables_attach(void);

/* A name as the program gave it, less its trailing blanks and what is too long. */
struct region_name {
    const char *text;
    size_t length;
    bool is_cut;
    bool is_block; /* of a C++ object, whose end has no name */
    uint64_t hash; /* stands for it; never 0 */
};

struct region_name regions_read_name(const char *text, size_t most);

/* Its place in the table; REGIONS_OTHER_NAME if it is new, and that is full. */
uint32_t regions_find_name(const struct region_name *name);

/* The context of that name within another. */
uint32_t regions_find_context(uint32_t parent, uint32_t name);

/* Sets bits in a word that many threads read. */
static inline void regions_raise(_Atomic uint32_t *flags, uint32_t bits)
{
    if (UNLIKELY(~atomic_load_explicit(flags, memory_order_relaxed) & bits))
        *flags |= bits;
}

#endif
