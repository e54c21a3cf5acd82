/* Reading A64 instructions. They are all one word long, so this is certain where x86 is not. */
#ifndef RANKPROF_UNWIND_AARCH64_CODE_H
#define RANKPROF_UNWIND_AARCH64_CODE_H

#include "unwind/code.h"

#define A64_NOP 0xd503201f

/* Set `code`, and the rest to zero. */
struct a64_reader {
    struct code *code;
    uint64_t start;
    size_t count;
    uint32_t words[256];
};

/* 0, which is no instruction, outside the code. */
uint32_t a64_read(struct a64_reader *reader, uint64_t address);

static inline uint32_t a64_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static inline int32_t a64_signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (int32_t)(word << (32 - lowest - count)) >> (32 - count);
}

/* Where a frame goes on. The address of a caller is the last byte of its call. */
static inline uint64_t a64_resumes_at(uint64_t address)
{
    return (address + 3) / 4 * 4;
}

enum a64_flow {
    A64_NEXT,
    A64_JUMP,
    A64_JUMP_IF,
    A64_JUMP_BY_REGISTER,
    A64_CALL,
    A64_CALL_BY_REGISTER,
    A64_RETURN,
    A64_TRAP,
};

/* Where an instruction leads. `*distance` is set for those that name their target. */
enum a64_flow a64_flow_of(uint32_t word, int64_t *distance);

enum a64_stub {
    A64_NO_STUB,
    A64_STUB_TO,      /* a veneer: jumps to `*target` */
    A64_STUB_THROUGH, /* jumps to the address that is stored at `*target` */
    A64_STUB_UNKNOWN,
};

enum a64_stub a64_stub_at(struct a64_reader *reader, uint64_t address, uint64_t *target);

#define A64_LONG_PATH 16384 /* BLAS kernels unroll to thousands of instructions */

/* The rule for a frame that goes on at `address`, by what its instructions do until they return.
 * False if no path to a return can be followed before `*steps` is down to 0. `may_guess` admits
 * jumps that are only likely to be tail calls: pass false where there is CFI to believe. */
bool a64_rule_by_path(struct a64_reader *reader, uint64_t address, bool may_guess, int *steps,
                      struct rule *rule);

#endif
