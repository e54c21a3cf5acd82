/* Rules on made-up stacks. */
#include "unwind/walk.h"

#include "../base/check.h"

#define BASE 0x7000
#define KEPT ((unsigned)__builtin_ctzll(ARCH_CALLEE_SAVED))

static const uint64_t stack[] = {0xa0, 0xa1, BASE + 40, 0xa3, 0xa4, 0xa5};
static unsigned reads;

static bool read_stack(void *context, uint64_t address, uint64_t *word)
{
    (void)context;
    reads++;
    if (address < BASE || address >= BASE + sizeof stack)
        return false;
    *word = stack[(address - BASE) / 8];
    return true;
}

static const struct memory memory = {read_stack, NULL};

static uint64_t get(struct registers *registers, unsigned number)
{
    uint64_t value = 0;
    assert_int_equal(registers_get(registers, number, &memory, &value), RULE_DONE);
    return value;
}

TEST(saved_registers_are_read_only_when_needed)
{
    struct registers registers = {0};
    registers_set(&registers, ARCH_FP, BASE);
    registers_set(&registers, 0, 1);
    registers_set(&registers, KEPT, 33);
    struct rule rule = rule_by_frame_pointer;
    reads = 0;
    assert_int_equal(rule_apply(&rule, &registers, &memory), RULE_DONE);
    assert_int_equal(reads, 0);
    assert_int_equal(get(&registers, ARCH_SP), BASE + 16);
    assert_int_equal(get(&registers, ARCH_FP), 0xa0);
    assert_int_equal(get(&registers, ARCH_PC), 0xa1);
    assert_int_equal(get(&registers, KEPT), 33);
    uint64_t value;
    assert_int_equal(registers_get(&registers, 0, &memory, &value), RULE_NO_REGISTER);
}

TEST(a_popped_register_keeps_its_value)
{
    struct rule rule = rule_by_frame_pointer;
    rule.cfa = (struct rule_formula){.base = ARCH_SP, .offset = 8};
    struct registers registers = {0};
    registers_set(&registers, ARCH_SP, BASE + 8);
    registers_set(&registers, ARCH_FP, 77);
    assert_int_equal(rule_apply(&rule, &registers, &memory), RULE_DONE);
    assert_int_equal(get(&registers, ARCH_FP), 77);
    assert_int_equal(get(&registers, ARCH_PC), 0xa1);
}

TEST(a_realigned_frame_loads_its_address)
{
    struct rule rule = rule_by_frame_pointer;
    rule.cfa = (struct rule_formula){.base = ARCH_FP, .offset = -8, .load = true};
    struct registers registers = {0};
    assert_int_equal(rule_apply(&rule, &registers, &memory), RULE_NO_REGISTER);
    registers_set(&registers, ARCH_FP, BASE);
    assert_int_equal(rule_apply(&rule, &registers, &memory), RULE_NO_MEMORY);
    registers_set(&registers, ARCH_FP, BASE + 24);
    assert_int_equal(rule_apply(&rule, &registers, &memory), RULE_DONE);
    assert_int_equal(get(&registers, ARCH_PC), 0xa4);
}

static bool locate_in_generated_code(void *code, uint64_t address, struct site *site)
{
    *site = (struct site){code, address};
    return address < 0x100;
}

TEST(unknown_code_gives_no_guess)
{
    static struct walk walk;
    struct code generated = {0};
    const struct walk_source source = {&generated, locate_in_generated_code, read_stack,
                                       (const uint8_t *)stack, .copy_size = sizeof stack};
    struct registers registers = {0};
    registers_set(&registers, ARCH_SP, BASE);
    registers_set(&registers, ARCH_PC, 0x10);
    walk_stack(&walk, &registers, &source);
    assert_int_equal(walk.count, 1);
    assert_false(walk.complete);

    registers_set(&registers, ARCH_PC, 0x1000);
    walk_stack(&walk, &registers, &source);
    assert_int_equal(walk.count, 0);
    assert_false(walk.complete);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_registers_are_read_only_when_needed),
        cmocka_unit_test(a_popped_register_keeps_its_value),
        cmocka_unit_test(a_realigned_frame_loads_its_address),
        cmocka_unit_test(unknown_code_gives_no_guess),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
