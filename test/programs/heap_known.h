/*
 * What the programs with known allocation share. Each marked line allocates the same in every
 * language, and test_heap.py has the amounts.
 */
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)
#define NODES 200000 /* of 120 bytes */
#define ROUNDS 30000 /* of 4,000 bytes */
#define LOST 1000    /* of 10,000 bytes */

/* Keeps the compiler from dropping an allocation. */
static inline void *used(void *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    if (!block)
        abort();
    return block;
}
