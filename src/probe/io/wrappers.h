/*
 * Stand-ins for functions of the C library. Every argument and result travels in a word, as both
 * machines allow, so one shape serves all. A call that is not counted ends in a jump and leaves no
 * frame, which is how a report tells the samples in file I/O from those in other system calls.
 */
#ifndef RANKPROF_PROBE_IO_WRAPPERS_H
#define RANKPROF_PROBE_IO_WRAPPERS_H

#include "probe/io/calls.h"

typedef word io_function(word, ...);

#define WORDS word a, word b, word c, word d, word e, word f

static inline word word_at(unsigned place, WORDS)
{
    return place == 1 ? a : place == 2 ? b : place == 3 ? c : place == 4 ? d : place == 5 ? e : f;
}

/* Defines wrapper_NAME, after a declaration. `target` is an expression for the real function. */
#define DEFINE_WRAPPER(name, target, shape, operation, first, second)                              \
    __attribute__((noinline)) static word rankprof_##name(WORDS)                                   \
    {                                                                                              \
        struct io_call call;                                                                       \
        call.plan = (struct io_plan){shape, operation, first, second};                             \
        __builtin_memcpy(call.words, (word[]){0, a, b, c, d, e, f}, sizeof call.words);            \
        io_function *real = (target);                                                              \
        call_before(&call);                                                                        \
        const word result = real(a, b, c, d, e, f);                                                \
        call_after(&call, result);                                                                 \
        return result;                                                                             \
    }                                                                                              \
    word wrapper_##name(WORDS)                                                                     \
    {                                                                                              \
        if (plan_is_idle((struct io_plan){shape, operation, first, second},                        \
                         word_at(first, a, b, c, d, e, f), word_at(second, a, b, c, d, e, f)))     \
            return (target)(a, b, c, d, e, f);                                                     \
        return rankprof_##name(a, b, c, d, e, f);                                                  \
    }

/* At the program's start, so that no signal handler has to ask the loader. */
void wrappers_find_targets(void);

#endif
