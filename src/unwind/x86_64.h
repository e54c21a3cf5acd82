/* The constants of x86-64. Include unwind/arch.h. */
#ifndef RANKPROF_UNWIND_X86_64_H
#define RANKPROF_UNWIND_X86_64_H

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
#define ARCH_PROLOGUE_BYTES 96

#endif
