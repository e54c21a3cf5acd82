/*
 * Writes a thread's MPI calls and operations into its ring. Only a traced rank's threads have a
 * tracer. Operations are written as the call that starts or ends them returns, ahead of that call.
 *
 * The functions take no `struct call`, whose roles would not stay constants if its address got out.
 */
#ifndef RANKPROF_PROBE_TRACER_H
#define RANKPROF_PROBE_TRACER_H

#include "format/trace_events.h"
#include "probe/trace_ring.h"

struct communicator;

/* What a request stands for in the trace. All zeroes is nothing. */
struct traced_request {
    struct event_shape shape;
    uint64_t operation; /* its number in the stream that started it; 0 while none is under way */
    uint16_t stream;    /* that one's name */
    uint16_t communicator, generation;
    bool follows_send; /* the operation before it ends with it, as in MPI_Isendrecv */
};

#define TRACER_LOOP_SITES 4

/* The calls from one place in a tight loop of tests that find nothing. */
struct loop_site {
    uint32_t site, calls;
    uint64_t ticks;
};

/* What each call touches comes first, since the program evicts it all between calls. */
struct tracer {
    struct ring_writer writer;
    struct trace_mpi_ring *shared;
    uint16_t name;              /* of its stream: its lane's number plus 1 */
    bool wants_all;             /* functions */
    bool is_recording;          /* the outermost call, which is neither filtered out nor paused */
    bool has_ends;              /* in a call that is not recorded */
    uint8_t loop_count;         /* of the other sites in the loop of `vain_site` */
    uint16_t vain_site;         /* of the last call, if it was a test that found nothing; or 0 */
    uint32_t latest_key;        /* one of those in `told` */
    struct traced_request made; /* for the request that this call is about to register */
    struct event_coder coder;
    uint64_t loop_ticks; /* at those other sites, which are written one after another */
    struct loop_site loop[TRACER_LOOP_SITES - 1];
    uint32_t
        told[PROBE_MAX_COMMUNICATORS + 1]; /* by number: the key that the stream has heard of */
};

/* Also has what the call's end will need fetched while MPI works. */
static inline void tracer_begin_call(struct tracer *tracer, unsigned function, bool is_paused)
{
    tracer->is_recording =
        !is_paused && (LIKELY(tracer->wants_all) || trace_control->wants_function[function]);
    __builtin_prefetch(&tracer->coder, 1);
    __builtin_prefetch(tracer->shared, 1);
    __builtin_prefetch(tracer->writer.at + 16, 1);
}

static inline bool tracer_is_wanted(void)
{
    return trace_control && trace_control->wants_mpi;
}

/* Stops the trace and returns NULL on failure. */
struct tracer *tracer_create(size_t lane);

/* Writes the calls that have been held back. It must precede an operation's record. */
void tracer_end_loop(struct tracer *tracer);

/* `site` is as in the position. */
void tracer_end_call(struct tracer *tracer, uint32_t site, uint64_t entered, uint64_t left,
                     bool is_vain);

/* Makes this rank known as a member. Accepts NULL. */
void tracer_tell(struct tracer *tracer, const struct communicator *communicator);

/* In these three, `on` can be NULL, and the shape's communicator is set from it. */

/* Unless it blocks, it is left in `made`. */
void tracer_start(struct tracer *tracer, const struct communicator *on, struct event_shape *shape,
                  uint64_t sequence);

/* A receive that starts and ends in this call. `peer` can be PEER_ANY. */
void tracer_receive(struct tracer *tracer, const struct communicator *on, int32_t peer,
                    word status);

/* Leaves in `made` what each start of a persistent request will be. */
void tracer_prepare(struct tracer *tracer, const struct communicator *on,
                    struct event_shape *shape);

/* The rest take a request's number. */

/* Moves `made` there. The number is 0 if the table is full. */
void tracer_keep(struct tracer *tracer, uint16_t number);
void tracer_restart(struct tracer *tracer, uint16_t number);

/* `status` is 0 if there is none to believe. */
void tracer_complete(struct tracer *tracer, uint16_t number, word status, bool may_be_cancelled);

/* The program frees it, so nobody will see how it ends. */
void tracer_forget(struct tracer *tracer, uint16_t number, bool is_cancelled);

#endif
