/* What is done around a call of the C library's, by its shape. Signal-safe; keeps errno. */
#ifndef RANKPROF_PROBE_IO_CALLS_H
#define RANKPROF_PROBE_IO_CALLS_H

#include <aio.h>
#include <stdio.h>
#include <sys/mman.h>

#include "probe/io/count.h"
#include "probe/io/descriptors.h"
#include "probe/regions/state.h"

/* Each says what a plan's two places are. */
enum io_shape {
    ON_DESCRIPTOR, /* it; the offset that a read names */
    ON_STREAM,     /* a FILE */
    ON_MAPPING,    /* a descriptor; mmap's flags */
    ON_REQUEST,    /* a finished aiocb */
    ON_PAIR,       /* the descriptor to read; the one to write */
    ON_PATH,       /* it; the descriptor of its folder */
    OPENS,         /* likewise, and the result is a descriptor */
    OPENS_STREAM,  /* a path; the FILE that is opened again */
    REPLACES,      /* a descriptor */
    CLOSES_RANGE,  /* the first descriptor; the last */
};

/* Places count the arguments from 1, and 0 is none. */
struct io_plan {
    uint8_t shape, operation, first, second;
};

struct io_call {
    struct io_plan plan;
    word words[7]; /* by place */
    int fd;        /* or -1 */
    uint32_t opener;
    struct count count;
};

/* The descriptor that a call is about, for the shapes up to ON_PAIR. */
static inline int plan_descriptor(struct io_plan plan, word first, word second)
{
    if (plan.shape == ON_STREAM)
        return ((const FILE *)first)->_fileno;
    if (plan.shape == ON_REQUEST)
        return ((const struct aiocb *)first)->aio_fildes;
    return plan.shape == ON_MAPPING && (second & MAP_ANONYMOUS) ? -1 : (int)first;
}

/* Whether the call can go on untouched. For a socket, this is all that it costs. */
static inline bool plan_is_idle(struct io_plan plan, word first, word second)
{
    if (plan.shape >= ON_PAIR || plan.operation == IO_CLOSE)
        return false;
    const int fd = plan_descriptor(plan, first, second);
    return fd < 0 || regions_are_paused() || entry_file(descriptor_entry(fd)) == NO_FILE;
}

/* The first needs the plan and the words. */
void call_before(struct io_call *call);
void call_after(struct io_call *call, word result);

#endif
