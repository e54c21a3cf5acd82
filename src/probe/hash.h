#ifndef RANKPROF_PROBE_HASH_H
#define RANKPROF_PROBE_HASH_H

#include <stdint.h>

#define HASH_FACTOR 0x9e3779b97f4a7c15 /* 2^64 over the golden ratio */

/* A place in a table of 2^bits. */
static inline unsigned hash_bits(uint64_t key, unsigned bits)
{
    return (unsigned)(key * HASH_FACTOR >> (64 - bits));
}

/* Folds a value into a hash. The order of the values matters, and the result is never 0. */
static inline uint64_t hash_add(uint64_t hash, uint64_t value)
{
    hash = hash * HASH_FACTOR + value;
    for (int round = 0; round < 2; round++)
        hash = (hash ^ hash >> 31) * HASH_FACTOR;
    return (hash ^ hash >> 31) | 1;
}

#endif
