/* The constants of aarch64. Include unwind/arch.h. */
#ifndef RANKPROF_UNWIND_AARCH64_H
#define RANKPROF_UNWIND_AARCH64_H

#include <stdint.h>

/* DWARF's numbers, which are also perf's. */
enum {
    ARCH_FP = 29,
    ARCH_LR = 30,
    ARCH_SP = 31,
    ARCH_PC = 32,
    ARCH_REGISTERS = 33,
};
typedef uint64_t register_set;

/* x19 to x29. A call overwrites LR, so only a frame that was interrupted has one. */
#define ARCH_CALLEE_SAVED (UINT64_C(0x7ff) << 19)

/* For sample_regs_user: any of them can hold the frame's address in a prologue. */
#define ARCH_PERF_REGISTERS UINT64_C(0x1ffffffff)

#define ARCH_CALL_BYTES 4
#define ARCH_HAS_LINK_REGISTER true
#define ARCH_HAS_SCALED_FRAMES true /* SVE: their size depends on the vector length */
#define ARCH_VECTOR_LENGTH 46       /* VG */

/* Login nodes are often of another architecture, and then lack the system's libraries. */
#define ARCH_REPORTED_ELSEWHERE true

#endif
