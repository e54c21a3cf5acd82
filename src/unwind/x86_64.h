/* All that unwinding needs to know about x86-64. */
#ifndef RANKPROF_UNWIND_X86_64_H
#define RANKPROF_UNWIND_X86_64_H

#include <stddef.h>
#include <stdint.h>

/* DWARF's numbers. */
enum {
    ARCH_FP = 6,
    ARCH_SP = 7,
    ARCH_PC = 16,
    ARCH_REGISTERS = 17,
};

/* rbx, rbp, r12 to r15 */
#define ARCH_CALLEE_SAVED (1U << 3 | 1U << ARCH_FP | 0xfU << 12)

/* For sample_regs_user: any of them can hold the frame's address in a prologue. */
#define ARCH_PERF_REGISTERS UINT64_C(0xff01ff)

/* The DWARF number of the n-th register in a sample. */
unsigned arch_sampled_register(unsigned n);

enum arch_call {
    ARCH_NO_CALL,
    ARCH_DIRECT_CALL,
    ARCH_INDIRECT_CALL,
};

#define ARCH_CALL_BYTES 7

/* What the bytes before a return address end in. x86 cannot be decoded backwards for certain, so a
 * direct call counts only if its target, relative to the return address, is within the bounds. */
enum arch_call arch_call_before(const uint8_t bytes[ARCH_CALL_BYTES], int64_t lowest,
                                int64_t highest, int64_t *target);

#define ARCH_PROLOGUE_BYTES 96

/* The stack space that the start of a function reserves with a constant, apart from pushes. */
uint64_t arch_prologue_locals(const uint8_t *bytes, size_t size);

#endif
