/* Made-up stacks over the code in aarch64_samples.h, which is read but never run. */
#include <signal.h>
#include <stdio.h>

#include "../base/check.h"
#include "aarch64_samples.h"
#include "record/address_space.h"
#include "unwind/aarch64_code.h"
#include "unwind/cfi.h"
#include "unwind/walk.h"

#define BASE 0x7000
#define AT(label) ((uint64_t)(label))

static struct module_vector modules;
static struct address_space space;
static struct walk walk;
static uint64_t stack[128];

static int load_own_code(void **state)
{
    (void)state;
    assert_ok(address_space_reload(&space, &modules, getpid()));
    return 0;
}

static int unload_own_code(void **state)
{
    (void)state;
    address_space_deinit(&space);
    modules_deinit(&modules);
    return 0;
}

static bool locate(void *context, uint64_t address, struct site *site)
{
    (void)context;
    return address_space_locate(&space, address, site);
}

static bool read_nothing(void *context, uint64_t address, uint64_t *word)
{
    (void)context, (void)address, (void)word;
    return false;
}

static struct site site_at(uint64_t address)
{
    struct site site;
    REQUIRE(locate(NULL, address, &site), "not in the code");
    return site;
}

/* An `lr` of 0 stands for a blocked thread. Clears the stack afterwards. */
static void walk_from(uint64_t pc, uint64_t lr, struct arch_cpu cpu)
{
    struct registers registers = {0};
    registers_set(&registers, ARCH_SP, BASE);
    registers_set(&registers, ARCH_PC, pc);
    if (lr)
        registers_set(&registers, ARCH_LR, lr);
    walk_stack(&walk, &registers,
               &(struct walk_source){NULL, locate, read_nothing, (const uint8_t *)stack,
                                     sizeof stack, !lr, .cpu = cpu});
    memset(stack, 0, sizeof stack);
}

static void assert_frames(size_t count, bool complete)
{
    assert_int_equal(walk.count, count);
    assert_int_equal(walk.complete, complete);
}

static void assert_caller(size_t frame, const char *label)
{
    assert_int_equal(walk.frames[frame].site.address, site_at(AT(label) - 1).address);
}

static const struct arch_cpu plain;

TEST(calls_are_recognised)
{
    static const struct {
        uint32_t word;
        enum arch_call call;
    } cases[] = {
        {0x97fffffd, ARCH_DIRECT_CALL},   /* bl .-12 */
        {0x94100000, ARCH_NO_CALL},       /* out of the module */
        {0xd63f0040, ARCH_INDIRECT_CALL}, /* blr x2 */
        {0xd73f0843, ARCH_INDIRECT_CALL}, /* blraa x2, x3 */
        {0xd63f0c5f, ARCH_INDIRECT_CALL}, /* blrabz x2 */
        {0x17fffffd, ARCH_NO_CALL},       /* b .-12 */
        {0xd61f0040, ARCH_NO_CALL},       /* br x2 */
        {0xd65f0bff, ARCH_NO_CALL},       /* retaa */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t target = 0;
        assert_int_equal(arch_call_before((const uint8_t *)&cases[i].word, -4096, 4096, &target),
                         cases[i].call);
        if (cases[i].call == ARCH_DIRECT_CALL)
            assert_int_equal(target, -16);
    }
}

TEST(only_the_innermost_frame_has_a_link_register)
{
    walk_from(AT(leaf), AT(root_after_middle), plain);
    assert_frames(2, true);
    /* Code that returns by LR straight after a call would repeat for ever. */
    walk_from(AT(leaf), AT(lost_after_leaf), plain);
    assert_frames(2, false);
}

TEST(signatures_are_removed_in_every_size_of_address_space)
{
    for (unsigned bits = 48; bits <= 52; bits += 4) {
        const uint64_t signature = (UINT64_C(1) << 55) - (UINT64_C(1) << bits);
        stack[1] = AT(root_after_middle) | signature;
        walk_from(AT(leaf), AT(middle_after_leaf) | UINT64_C(1) << 53,
                  (struct arch_cpu){.signature = signature});
        assert_frames(3, true);
        assert_caller(1, middle_after_leaf);
        /* It is compared with memory later. */
        assert_int_equal(walk.frames[2].word, AT(root_after_middle) | signature);
    }
}

TEST(libdw_reads_the_cfi_of_signing_functions)
{
    uint64_t end;
    struct site site = site_at(AT(middle_after_leaf));
    struct rule rule = cfi_rule(site.code->eh_frame, site.address, &end);
    assert_int_equal(rule.kind, RULE_CALL);
    assert_int_equal(rule.cfa.offset, 32);
    assert_int_equal(rule.count, 2);
}

TEST(cfi_that_was_read_as_sparc_is_replaced)
{
    stack[1] = AT(root_after_middle);
    walk_from(AT(leaf), AT(misread_after_leaf), plain);
    assert_frames(3, true);
}

static void assert_frame_sizes(const char *function, const int *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct site site = site_at(AT(function) + 4 * i);
        const struct rule *rule = code_rule(site.code, site.address);
        assert_int_equal(rule->kind, RULE_CALL);
        assert_int_equal(rule->cfa.base == ARCH_SP ? rule->cfa.offset : -1, sizes[i]);
    }
}

TEST(every_instruction_has_its_frame_whatever_cfi_says)
{
    static const int late[] = {0, 0, 32, 32, -1, -1, -1, 0, 0, 0};
    static const int large[] = {0x110000, 0x110000, 0x110000, 0x110000};
    static const int probing[] = {0, 0};
    assert_frame_sizes(late_cfi, late, COUNT_OF(late));
    assert_frame_sizes(large_no_cfi, (const int[]){0}, 1);
    assert_frame_sizes(large_no_cfi + 12, large, COUNT_OF(large));
    assert_frame_sizes(probes_stack, probing, COUNT_OF(probing));
}

TEST(a_veneer_is_passed_and_fits_any_callee)
{
    walk_from(AT(veneer) + 4, AT(root_after_veneer), plain);
    assert_frames(2, true);
    assert_int_equal(site_edge(site_at(AT(root_after_veneer) - 1), site_at(AT(leaf))),
                     EDGE_POSSIBLE);
    assert_int_equal(site_edge(site_at(AT(root_after_middle) - 1), site_at(AT(leaf))),
                     EDGE_MISMATCH);
}

TEST(a_signal_frame_restores_the_link_register)
{
    const size_t x0 = (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs)) / 8;
    for (unsigned step = 0; step < 3; step++) {
        stack[x0 + ARCH_PC] = AT(leaf);
        stack[x0 + ARCH_LR] = AT(middle_after_leaf);
        stack[x0 + ARCH_SP] = BASE + 100 * 8;
        stack[101] = AT(root_after_middle);
        walk_from(step == 2 ? AT(leaf) : AT(trampoline) + 4 * step, AT(trampoline), plain);
        assert_frames(step == 2 ? 5 : 4, true);
    }
}

TEST(a_vector_length_is_believed_only_if_no_other_fits)
{
    for (uint32_t length = 2; length <= 32; length *= 4) {
        stack[2 * length + 1] = AT(root_after_scaled);
        walk_from(AT(leaf), AT(scaled_after_leaf), (struct arch_cpu){0, length, 32});
        assert_frames(3, true);
    }
    stack[2 * 2 + 1] = AT(root_after_scaled);
    walk_from(AT(leaf), AT(scaled_after_leaf), (struct arch_cpu){0, 8, 32});
    assert_in_range(walk.count, 1, 2);
    assert_false(walk.complete);

    stack[2 * 2 + 1] = stack[2 * 8 + 1] = AT(root_after_scaled);
    walk_from(AT(leaf), AT(scaled_after_leaf), (struct arch_cpu){0, 8, 32});
    assert_frames(2, false);
}

TEST(a_blocked_leaf_gets_only_the_caller_that_fits)
{
    stack[1] = AT(root_after_middle);
    walk_from(AT(leaf), 0, plain);
    assert_frames(3, true);
    assert_caller(1, middle_after_leaf);

    stack[3] = AT(root_after_middle); /* not where `middle` keeps it */
    walk_from(AT(leaf), 0, plain);
    assert_frames(1, false);

    stack[1] = AT(root_after_middle); /* `middle` does not call this one */
    walk_from(AT(other_leaf), 0, plain);
    assert_frames(1, false);
}

/* gcc's CFI is exact at every instruction, which makes the C library an oracle. */
TEST(paths_agree_with_the_cfi_of_the_c_library)
{
    FILE *(*volatile function)(void) = tmpfile;
    struct code *code = site_at(AT(function)).code;
    struct a64_reader reader = {.code = code};
    const uint64_t last = function_starts_find(&code->starts, UINT64_MAX);
    size_t compared = 0;
    for (uint64_t at = function_starts_next(&code->starts, 0), end; at < last;
         at += UINT64_C(4) * 101) {
        struct rule path, cfi = cfi_rule(code->eh_frame, at, &end);
        if (cfi.kind != RULE_CALL || a64_read(&reader, at) == A64_NOP ||
            !a64_rule_by_path(&reader, at, true, &(int){256}, &path) ||
            path.cfa.base != cfi.cfa.base)
            continue;
        compared++;
        assert_int_equal(path.cfa.offset, cfi.cfa.offset);
        const struct rule_formula *ours = rule_formula_for(&path, ARCH_PC),
                                  *theirs = rule_formula_for(&cfi, ARCH_PC);
        if (ours->load && theirs->load)
            assert_int_equal(ours->offset, theirs->offset);
    }
    assert_in_range(compared, 1000, SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_are_recognised),
        cmocka_unit_test(only_the_innermost_frame_has_a_link_register),
        cmocka_unit_test(signatures_are_removed_in_every_size_of_address_space),
        cmocka_unit_test(libdw_reads_the_cfi_of_signing_functions),
        cmocka_unit_test(cfi_that_was_read_as_sparc_is_replaced),
        cmocka_unit_test(every_instruction_has_its_frame_whatever_cfi_says),
        cmocka_unit_test(a_veneer_is_passed_and_fits_any_callee),
        cmocka_unit_test(a_signal_frame_restores_the_link_register),
        cmocka_unit_test(a_vector_length_is_believed_only_if_no_other_fits),
        cmocka_unit_test(a_blocked_leaf_gets_only_the_caller_that_fits),
        cmocka_unit_test(paths_agree_with_the_cfi_of_the_c_library),
    };
    return cmocka_run_group_tests(tests, load_own_code, unload_own_code);
}
