/* Which function calls which, by the code of a thread that stands still. */
#ifndef RANKPROF_UNWIND_AARCH64_CALLS_H
#define RANKPROF_UNWIND_AARCH64_CALLS_H

#include "unwind/aarch64_code.h"
#include "unwind/walker.h"

#define MAX_TAIL_CALLS 2

struct calls {
    struct walker *walker;
    unsigned readings; /* of functions; limited, so set it to 0 for each new question */
    int steps;         /* instructions left to read; at 0 or below, answers are incomplete */
};

/* An instruction, with its address in the program. */
struct place {
    struct site site;
    uint64_t address;
};

/* The branches of one function. */
struct branches {
    struct a64_reader reader;
    struct place start, at, target;
    uint64_t size;
    enum a64_flow flow;
};

static inline struct place place_plus(struct place place, uint64_t distance)
{
    return (struct place){{place.site.code, place.site.address + distance},
                          place.address + distance};
}

static inline uint64_t function_of(struct site site)
{
    return function_starts_find(&site.code->starts, site.address);
}

bool place_at(const struct calls *calls, uint64_t address, struct place *place);

/* Moves a jump's target past veneers and PLT stubs. */
bool pass_stubs(struct calls *calls, struct place *place);

struct branches branches_of(struct place start);

/* Goes to the next call, or jump that may leave the function. */
bool branches_next(struct calls *calls, struct branches *it);

/* Whether a call of `target` can end up in the function that holds `callee`, by tail calls. */
enum edge leads_to(struct calls *calls, struct place target, struct site callee, int depth);

/* Where the call before a return address went. False if it went by a register. */
bool target_before(const struct calls *calls, uint64_t word, struct place *target);

#endif
