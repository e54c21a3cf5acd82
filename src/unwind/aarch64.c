#include "base/cursor.h"
#include "unwind/rule.h"

const struct rule rule_at_entry = {
    .kind = RULE_CALL,
    .count = 1,
    .cfa = {.base = ARCH_SP},
    .saved = {{.target = ARCH_PC, .base = ARCH_LR}},
};

const struct rule rule_by_frame_pointer = {
    .kind = RULE_CALL,
    .count = 2,
    .cfa = {.base = ARCH_FP, .offset = 16},
    .saved = {RULE_SAVED_AT(ARCH_PC, -8), RULE_SAVED_AT(ARCH_FP, -16)},
};

unsigned arch_sampled_register(unsigned n)
{
    return n;
}

enum arch_call arch_call_before(const uint8_t bytes[ARCH_CALL_BYTES], int64_t lowest,
                                int64_t highest, int64_t *target)
{
    struct cursor in = cursor_over(bytes, ARCH_CALL_BYTES);
    uint32_t word = cursor_u32(&in);
    if (word >> 26 != 0x25)
        return (word & 0xfefff000) == 0xd63f0000 ? ARCH_INDIRECT_CALL : ARCH_NO_CALL;
    *target = (int32_t)(word << 6) / 16 - 4;
    return *target >= lowest && *target < highest ? ARCH_DIRECT_CALL : ARCH_NO_CALL;
}

uint64_t arch_prologue_locals(const uint8_t *bytes, size_t size)
{
    (void)bytes, (void)size;
    return 0;
}
