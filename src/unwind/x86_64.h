/* The constants of x86-64. Include unwind/arch.h. */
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
typedef uint32_t register_set;

/* rbx, rbp, r12 to r15 */
#define ARCH_CALLEE_SAVED (1U << 3 | 1U << ARCH_FP | 0xfU << 12)

/* For sample_regs_user: any of them can hold the frame's address in a prologue. */
#define ARCH_PERF_REGISTERS UINT64_C(0xff01ff)

#define ARCH_CALL_BYTES 7
#define ARCH_HAS_LINK_REGISTER false
#define ARCH_HAS_SCALED_FRAMES false
#define ARCH_VECTOR_LENGTH UINT64_MAX /* no such register */
#define ARCH_REPORTED_ELSEWHERE false

#define X86_PROLOGUE_BYTES 96

/* The stack space that the start of a function reserves with a constant, apart from pushes. */
uint64_t x86_prologue_locals(const uint8_t *bytes, size_t size);

#endif
