#include "probe/io/descriptors.h"

#include "probe/io/attach.h"

_Atomic uint32_t descriptors[CACHED_DESCRIPTORS];

static _Atomic uint64_t end; /* of those that were ever set */

static void set(int fd, uint32_t entry)
{
    if ((unsigned)fd >= CACHED_DESCRIPTORS || !io_has_own_memory())
        return;
    raise_to(&end, (uint64_t)fd + 1);
    descriptors[fd] = entry;
}

uint32_t descriptor_learn(int fd)
{
    if (!io_attach())
        return NO_FILE + 1;
    bool may_keep;
    const uint32_t opener = descriptor_peek(fd) & (OPENED_BY_MPI | OPENED_BY_MPI_IO);
    const uint32_t entry = opener | (name_descriptor(fd, opener & OPENED_BY_MPI, &may_keep) + 1);
    if (may_keep)
        set(fd, entry);
    else
        descriptor_reset(fd, 0);
    return entry;
}

void descriptor_reset(int fd, uint32_t opener)
{
    if (descriptor_peek(fd))
        descriptors[fd] = 0;
    if (opener)
        set(fd, opener);
}

void descriptors_forget(unsigned first, unsigned last)
{
    for (uint64_t fd = first; fd <= last && fd < end; fd++)
        descriptor_reset((int)fd, 0);
}
