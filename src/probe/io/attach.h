/* This process's link to the recorder. Nothing here changes errno. */
#ifndef RANKPROF_PROBE_IO_ATTACH_H
#define RANKPROF_PROBE_IO_ATTACH_H

#include "probe/io/tables.h"

RARE bool io_try_to_attach(void);

/* Whether there is a recorder. Other libraries' constructors read files before ours has run. */
static inline bool io_attach(void)
{
    return LIKELY(io_memory) || io_try_to_attach();
}

/* These need it attached. */

/* False in a child of vfork, which has its parent's memory but descriptors of its own. */
bool io_has_own_memory(void);

/* Sets the key's pid and tid. */
void io_identify(struct io_key *key);

#endif
