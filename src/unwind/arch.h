/* What differs between machines. Programs are unwound where they run, so this is the host's. */
#ifndef RANKPROF_UNWIND_ARCH_H
#define RANKPROF_UNWIND_ARCH_H

#include <stddef.h>
#include <stdint.h>

#if defined(__aarch64__)
#include "unwind/aarch64.h"
#else
#include "unwind/x86_64.h"
#endif

/* A set of registers, by their DWARF numbers. */
#define REGISTER_BIT(number) ((register_set)1 << (number))

/* The DWARF number of the n-th register in a sample. */
unsigned arch_sampled_register(unsigned n);

enum arch_call {
    ARCH_NO_CALL,
    ARCH_DIRECT_CALL,
    ARCH_INDIRECT_CALL,
};

/* What the bytes before a return address end in. x86 cannot be decoded backwards for certain, so a
 * direct call counts only if its target, relative to the return address, is within the bounds. */
enum arch_call arch_call_before(const uint8_t bytes[ARCH_CALL_BYTES], int64_t lowest,
                                int64_t highest, int64_t *target);

/* The stack space that the start of a function reserves with a constant, apart from pushes. */
uint64_t arch_prologue_locals(const uint8_t *bytes, size_t size);

#endif
