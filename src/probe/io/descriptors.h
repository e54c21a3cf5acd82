/*
 * What this process's descriptors lead to. It is only a cache: the kernel is asked about one that
 * is not in it, so inherited and duplicated ones need no care, and to forget is always safe.
 */
#ifndef RANKPROF_PROBE_IO_DESCRIPTORS_H
#define RANKPROF_PROBE_IO_DESCRIPTORS_H

#include "probe/io/names.h"

#define CACHED_DESCRIPTORS (1 << 20) /* the kernel's usual limit */

/* An entry has these bits and, in its lower half, a file's number plus 1 or else 0. */
#define OPENED_BY_MPI 0x10000 /* at its start-up */
#define OPENED_BY_MPI_IO 0x20000

extern INTERNAL _Atomic uint32_t descriptors[CACHED_DESCRIPTORS];

static inline unsigned entry_file(uint32_t entry)
{
    return (entry & 0xffff) - 1;
}

/* 0 if nothing is known of it. */
static inline uint32_t descriptor_peek(int fd)
{
    return (unsigned)fd < CACHED_DESCRIPTORS
               ? atomic_load_explicit(&descriptors[fd], memory_order_relaxed)
               : 0;
}

uint32_t descriptor_learn(int fd);

/* An entry with a file, which can be NO_FILE. */
static inline uint32_t descriptor_entry(int fd)
{
    const uint32_t entry = descriptor_peek(fd);
    return LIKELY(entry & 0xffff) ? entry : descriptor_learn(fd);
}

/* For one that is new, with the bits for who opened it. */
void descriptor_reset(int fd, uint32_t opener);

void descriptors_forget(unsigned first, unsigned last);

#endif
