/* What an instruction does, as far as its text tells. */
#ifndef RANKPROF_MACHINE_OPERATION_H
#define RANKPROF_MACHINE_OPERATION_H

#include "machine/listing.h"

enum passage {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_BRANCH,   /* to its target, or on */
    FLOW_JUMP,     /* to its target */
    FLOW_INDIRECT, /* to a computed address: a switch, or a call in tail position */
    FLOW_STOP,     /* a return, a trap, or a call that is known not to return */
};

enum work {
    WORK_OTHER,   /* scalar integers, flow, shuffles, signs */
    WORK_COPY,    /* a register is set to another or to a constant */
    WORK_FLOAT,   /* floating-point arithmetic, comparison or conversion */
    WORK_INTEGER, /* integer arithmetic on vectors */
    WORK_MOVE,    /* a floating-point or vector register is loaded or stored */
    WORK_PADDING,
    WORK_UNKNOWN, /* objdump could not decode it */
};

struct operation {
    enum passage flow;
    enum work work;
    uint64_t target;      /* of a direct call, jump or branch; else 0 */
    uint16_t vector_bits; /* 0 if it is scalar or scalable */
    bool scalable;        /* SVE, whose width only the CPU knows */
    /* Lanes, twice for a fused multiply-add. Adding, multiplying, dividing, roots, minima and
     * maxima count. If it is scalable, they are those of 128 bits. */
    uint8_t flops;
    bool loads, stores; /* by an operand; not what push, pop, call and return do to the stack */
    bool divides;       /* or takes a square root; integers too */
    bool local;         /* what it accesses is a slot of the stack frame, or at a fixed address */
    bool gathers;       /* or scatters */
};

struct operation operation_of(enum architecture architecture,
                              const struct instruction *instruction);

#endif
