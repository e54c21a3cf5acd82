/* The reading of x86-64 instructions. */
#include "unwind/arch.h"

#include "../base/check.h"
#include "base/numbers.h"

TEST(calls_are_recognised)
{
    static const struct {
        uint8_t bytes[ARCH_CALL_BYTES];
        enum arch_call call;
    } cases[] = {
        {{0x90, 0x90, 0xe8, 0xf0, 0xff, 0xff, 0xff}, ARCH_DIRECT_CALL},   /* call .-16 */
        {{0x90, 0x90, 0xe8, 0x00, 0x00, 0x00, 0x40}, ARCH_NO_CALL},       /* out of the module */
        {{0x90, 0x90, 0x90, 0x90, 0x90, 0xff, 0xd0}, ARCH_INDIRECT_CALL}, /* *%rax */
        {{0x90, 0x90, 0x90, 0x90, 0xff, 0x50, 0x08}, ARCH_INDIRECT_CALL}, /* *8(%rax) */
        {{0x90, 0x90, 0x90, 0xff, 0x54, 0x24, 0x08}, ARCH_INDIRECT_CALL}, /* *8(%rsp) */
        {{0x90, 0xff, 0x15, 0x10, 0x00, 0x00, 0x00}, ARCH_INDIRECT_CALL}, /* *16(%rip) */
        {{0xff, 0x14, 0xc5, 0x10, 0x00, 0x00, 0x00}, ARCH_INDIRECT_CALL}, /* *16(,%rax,8) */
        {{0x90, 0x90, 0x90, 0x90, 0x90, 0xff, 0xe0}, ARCH_NO_CALL},       /* jmp *%rax */
        {{0x90, 0x90, 0x90, 0x90, 0xff, 0xd0, 0x90}, ARCH_NO_CALL},       /* a byte earlier */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t target = 0;
        assert_int_equal(arch_call_before(cases[i].bytes, -4096, 4096, &target), cases[i].call);
        if (cases[i].call == ARCH_DIRECT_CALL)
            assert_int_equal(target, -16);
    }
}

TEST(prologues_give_their_locals)
{
    /* push %rbp; mov %rsp,%rbp; sub $N,%rsp */
    static const uint8_t small[16] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x83, 0xec, 0x20};
    static const uint8_t large[16] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x81, 0xec, 0x00, 0x02};
    static const uint8_t none[16] = {0x55, 0x48, 0x89, 0xe5};
    assert_int_equal(x86_prologue_locals(small, sizeof small), 0x20);
    assert_int_equal(x86_prologue_locals(large, sizeof large), 0x200);
    assert_int_equal(x86_prologue_locals(none, sizeof none), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_are_recognised),
        cmocka_unit_test(prologues_give_their_locals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
