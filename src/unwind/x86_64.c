#include "base/cursor.h"
#include "unwind/rule.h"

const struct rule rule_at_entry = {
    .kind = RULE_CALL,
    .count = 1,
    .cfa = {.base = ARCH_SP, .offset = 8},
    .saved = {RULE_SAVED_AT(ARCH_PC, -8)},
};

const struct rule rule_by_frame_pointer = {
    .kind = RULE_CALL,
    .count = 2,
    .cfa = {.base = ARCH_FP, .offset = 16},
    .saved = {RULE_SAVED_AT(ARCH_PC, -8), RULE_SAVED_AT(ARCH_FP, -16)},
};

unsigned arch_sampled_register(unsigned n)
{
    /* ax bx cx dx si di bp sp ip r8...r15 */
    static const uint8_t numbers[ARCH_REGISTERS] = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                    8, 9, 10, 11, 12, 13, 14, 15};
    return numbers[n];
}

struct arch_cpu arch_cpu_here(void)
{
    return (struct arch_cpu){0};
}

bool arch_is_veneer(struct code *code, uint64_t address)
{
    (void)code, (void)address;
    return false;
}

/* Instructions cannot be followed for certain. The walk searches the stack instead. */
bool arch_mend_rule(struct code *code, uint64_t address, const struct rule *rule,
                    struct rule *mended)
{
    (void)code, (void)address, (void)rule, (void)mended;
    return false;
}

/* Whether `ff /2` with its operand is exactly `size` bytes long. */
static bool is_indirect_call(const uint8_t *bytes, size_t size)
{
    if (bytes[0] != 0xff || (bytes[1] >> 3 & 7) != 2)
        return false;
    unsigned mode = bytes[1] >> 6, base = bytes[1] & 7;
    size_t length = 2;
    if (mode != 3 && base == 4) {
        if (size < 3)
            return false;
        base = bytes[length++] & 7;
    }
    if (mode == 1)
        length += 1;
    else if (mode == 2 || (mode == 0 && base == 5))
        length += 4;
    return length == size;
}

enum arch_call arch_call_before(const uint8_t bytes[ARCH_CALL_BYTES], int64_t lowest,
                                int64_t highest, int64_t *target)
{
    struct cursor direct = cursor_over(bytes + ARCH_CALL_BYTES - 5, 5);
    if (cursor_unsigned(&direct, 1) == 0xe8) {
        *target = (int32_t)cursor_u32(&direct);
        if (*target >= lowest && *target < highest)
            return ARCH_DIRECT_CALL;
    }
    for (size_t size = 2; size <= ARCH_CALL_BYTES; size++)
        if (is_indirect_call(bytes + ARCH_CALL_BYTES - size, size))
            return ARCH_INDIRECT_CALL;
    return ARCH_NO_CALL;
}

uint64_t x86_prologue_locals(const uint8_t *bytes, size_t size)
{
    /* Compilers move other instructions in among the pushes, so look for the pattern. */
    for (size_t at = 0; at + 7 <= size; at++) {
        struct cursor operand = cursor_over(bytes + at + 3, 4);
        if (!memcmp(bytes + at, "\x48\x83\xec", 3)) /* sub $imm8, %rsp */
            return cursor_unsigned(&operand, 1);
        if (!memcmp(bytes + at, "\x48\x81\xec", 3)) /* sub $imm32, %rsp */
            return cursor_u32(&operand);
        if (!memcmp(bytes + at, "\x48\x83\xc4\x80", 4)) /* add $-128, %rsp */
            return 128;
    }
    return 0;
}
