/* A listing, understood: what each instruction does, and the loops that they form. */
#ifndef RANKPROF_MACHINE_ROUTINE_H
#define RANKPROF_MACHINE_ROUTINE_H

#include "machine/operation.h"

#define NO_LOOP UINT32_MAX

/* What some instructions do if each runs once. All zeroes is none. */
struct mix {
    uint32_t instructions, calls, divides, gathers, unknown;
    uint32_t loads, stores;                /* instructions, whatever their width */
    uint32_t flops;                        /* see struct operation */
    uint32_t vector_flops;                 /* the part of them that vector instructions do */
    uint32_t scalar_floats, vector_floats; /* instructions of WORK_FLOAT */
    /* The verdict: 0 for scalar code, and also where `scalable` is set. */
    uint16_t vector_bits;
    bool scalable;
};

/* A loop of the machine code. The compiler often makes several of one loop in the source. */
struct loop {
    uint32_t parent;      /* a lower index, or NO_LOOP */
    uint32_t depth;       /* 1 for an outermost loop */
    uint32_t header;      /* the instruction at which it is entered */
    uint32_t first, last; /* instructions; not all between them need belong to it */
    bool innermost;
    struct mix mix; /* of its own instructions, without those of the loops in it */
};

DEFINE_VECTOR(operations, struct operation);
DEFINE_VECTOR(loops, struct loop);

struct routine {
    const struct listing *listing;
    struct operations operations; /* by instruction */
    struct u32_vector loop_of;    /* by instruction: the innermost loop around it, or NO_LOOP */
    struct loops loops;
};

/* `listing` must outlive it. Call routine_deinit after a failure too. */
MUST_USE struct error *routine_init(struct routine *routine, const struct listing *listing);
void routine_deinit(struct routine *routine);

/* Of the instructions from `first` to `last` whose innermost loop is `loop`. */
struct mix routine_mix(const struct routine *routine, uint32_t first, uint32_t last, uint32_t loop);

/* Whether an instruction lies in a loop, or in one inside it. */
static inline bool routine_in_loop(const struct routine *routine, uint32_t instruction,
                                   uint32_t loop)
{
    uint32_t at = routine->loop_of.items[instruction];
    while (at != NO_LOOP && at > loop)
        at = routine->loops.items[at].parent;
    return at == loop;
}

#endif
