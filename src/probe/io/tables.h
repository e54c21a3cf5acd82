/* The rank's files and rows. Signal-safe, and no call touches errno. */
#ifndef RANKPROF_PROBE_IO_TABLES_H
#define RANKPROF_PROBE_IO_TABLES_H

#include "probe/functions.h"
#include "probe/io/shared.h"

/* NULL until the probe is attached, and without a recorder. */
extern INTERNAL struct io_memory *_Atomic io_memory;

/* The number of the file with that path, or IO_FILE_OTHER. `size` is 0 if it is not known. */
unsigned tables_file(const char *path, size_t length, uint64_t size);

/* In a full table, the row is that of a coarser key. */
struct io_row *tables_row(struct io_key key);

static inline void raise_to(_Atomic uint64_t *highest, uint64_t value)
{
    for (uint64_t old = *highest; old < value;)
        if (atomic_compare_exchange_weak(highest, &old, value))
            break;
}

#endif
