/* A thread that calls MPI. */
#ifndef RANKPROF_PROBE_THREAD_H
#define RANKPROF_PROBE_THREAD_H

#include <stdbool.h>

#include "probe/tally.h"
#include "probe/tracer.h"

#define MAX_NESTING 8

/* A call that is under way. It is not kept on the stack, since an error handler may jump out. */
struct level {
    const struct wrapper *wrapper;
    const word *words;
    const word *frame;   /* the wrapper's frame record */
    word saved_return;   /* as stored there */
    unsigned held_count; /* of the request numbers at the start of `scratch` */
    void *scratch;       /* stays for the next call at this depth */
    size_t scratch_size;
};

#define CHANNEL_BITS 10

/* A peer and a direction, or a kind of collective on a communicator. */
struct channel {
    uint32_t key;
    uint32_t streams;               /* a bit for each that has had a message from `first` on */
    uint64_t first, last;           /* the ends of the calls of the latest exchange or burst */
    uint64_t before;                /* the end of the last call before those that used this place */
    uint64_t opened, opened_before; /* the starts of the first meetings of those two runs */
};

/* A forked child finds zeroes here. */
struct thread {
    unsigned depth;
    bool is_private; /* its lane is not the recorder's */
    /* Of the outermost call: */
    bool awaits_c_call;     /* it is Fortran's, and has not been measured */
    bool found_nothing;     /* it was a test, and in vain */
    uint32_t awaited_count; /* so far; the position gets it when the list is whole */
    struct probe_site *site;
    uint64_t entered;

    uint8_t grid_bits, threshold_bits; /* in ticks */
    uint32_t lead_site;
    uint64_t lead_ticks;     /* in the unbroken run of probes and vain tests before this call */
    uint64_t begun;          /* at its first call, or at the end of its MPI_Init */
    uint64_t level_since;    /* when it last left a call that all ranks had to reach */
    uint64_t level_opened;   /* and when it entered that */
    uint64_t exchange_begun; /* 0 unless one is under way */

    struct tracer *tracer; /* NULL unless it is traced */
    struct thread *next_idle;
    struct level levels[MAX_NESTING];
    struct channel channels[1 << CHANNEL_BITS];
    struct tally tally;
};

extern INTERNAL _Thread_local struct thread *this_thread __attribute__((tls_model("initial-exec")));

/* Sets `this_thread`. Returns NULL in a forked child, or with no memory. Keeps errno. */
struct thread *thread_begin(void);

#endif
