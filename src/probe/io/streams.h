/* Sees the system calls that stdio makes from inside the C library. */
#ifndef RANKPROF_PROBE_IO_STREAMS_H
#define RANKPROF_PROBE_IO_STREAMS_H

#include <stdbool.h>

/* Once. Returns whether it will. */
bool streams_observe(void);

#endif
