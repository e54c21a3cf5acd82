/* Instructions as GNU objdump prints them, against what the architectures' manuals say they do. */
#include <stdio.h>

#include "../base/check.h"
#include "base/scope.h"
#include "machine/objdump.h"
#include "machine/routine.h"

#define X86 ARCHITECTURE_X86_64
#define ARM ARCHITECTURE_AARCH64
#define SVE 1 /* in place of a number of bits */

/* The letters of `traits`, in this order: Loads, Stores, Divides, Gathers, in the Frame. */
static const struct example {
    enum architecture architecture;
    const char *text;
    enum work work;
    unsigned bits, flops;
    const char *traits;
} examples[] = {
    {X86, "addsd %xmm1,%xmm0", WORK_FLOAT, 0, 1, ""},
    {X86, "mulpd (%rsi,%rax,1),%xmm0", WORK_FLOAT, 128, 2, "L"},
    {X86, "divss 0x8(%rsp),%xmm0", WORK_FLOAT, 0, 1, "LDF"},
    {X86, "sqrtps %xmm1,%xmm0", WORK_FLOAT, 128, 4, "D"},
    {X86, "ucomisd %xmm1,%xmm0", WORK_FLOAT, 0, 0, ""},
    {X86, "cvtsi2sd %eax,%xmm0", WORK_FLOAT, 0, 0, ""},
    {X86, "cvttsd2si %xmm0,%eax", WORK_FLOAT, 0, 0, ""},
    {X86, "movsd %xmm0,(%rdi)", WORK_MOVE, 0, 0, "S"},
    {X86, "movups (%rdi),%xmm0", WORK_MOVE, 128, 0, "L"},
    /* Scalar code copies, clears and negates with packed instructions. */
    {X86, "movapd %xmm1,%xmm0", WORK_COPY, 0, 0, ""},
    {X86, "pxor %xmm0,%xmm0", WORK_COPY, 0, 0, ""},
    {X86, "xorpd %xmm1,%xmm0", WORK_OTHER, 0, 0, ""},
    {X86, "andpd 0x10(%rip),%xmm0", WORK_MOVE, 0, 0, "LF"},
    /* It ends as a scalar double's name does. */
    {X86, "pmaxsd %xmm1,%xmm0", WORK_INTEGER, 128, 0, ""},
    {X86, "vfmadd231sd %xmm2,%xmm1,%xmm0", WORK_FLOAT, 0, 2, ""},
    {X86, "vfmadd231ps (%rax),%ymm1,%ymm0", WORK_FLOAT, 256, 16, "L"},
    {X86, "vcvtpd2ps %ymm1,%xmm0", WORK_FLOAT, 256, 0, ""},
    {X86, "vcvtpd2psx (%rax),%xmm0", WORK_FLOAT, 128, 0, "L"},
    {X86, "vcvtpd2psy (%rax),%xmm0", WORK_FLOAT, 256, 0, "L"},
    {X86, "vcvttpd2dq (%rax),%ymm0", WORK_FLOAT, 512, 0, "L"},
    {X86, "vpaddd %ymm2,%ymm1,%ymm0", WORK_INTEGER, 256, 0, ""},
    {X86, "vbroadcastsd (%rax),%ymm0", WORK_MOVE, 0, 0, "L"},
    {X86, "vgatherdpd %ymm2,(%rax,%xmm1,8),%ymm0", WORK_MOVE, 256, 0, "LG"},
    {X86, "vfnmadd213pd (%rax){1to8},%zmm1,%zmm0{%k1}{z}", WORK_FLOAT, 512, 16, "L"},
    {X86, "vaddps {rn-sae},%zmm2,%zmm1,%zmm0", WORK_FLOAT, 512, 16, ""},
    {X86, "vfmadd132ph %zmm2,%zmm1,%zmm0", WORK_FLOAT, 512, 64, ""},
    {X86, "vcmpltpd %zmm1,%zmm0,%k1", WORK_FLOAT, 512, 0, ""},
    {X86, "vmovupd %zmm0,(%rdi){%k1}", WORK_MOVE, 512, 0, "S"},
    {X86, "vscatterdps %zmm0,(%rax,%zmm1,4){%k1}", WORK_MOVE, 512, 0, "SG"},
    {X86, "fmulp %st,%st(1)", WORK_FLOAT, 0, 1, ""},
    {X86, "fstpt (%rax)", WORK_MOVE, 0, 0, "S"},
    {X86, "lea 0x8(%rax,%rbx,4),%rcx", WORK_OTHER, 0, 0, ""},
    {X86, "lock addl $0x1,(%rax)", WORK_OTHER, 0, 0, "LS"},
    {X86, "cmpl $0x1,-0x4(%rbp)", WORK_OTHER, 0, 0, "LF"},
    {X86, "idiv %rcx", WORK_OTHER, 0, 0, "D"},
    {X86, "data16 cs nopw 0x0(%rax,%rax,1)", WORK_PADDING, 0, 0, ""},
    {X86, "(bad)", WORK_UNKNOWN, 0, 0, ""},

    {ARM, "fmadd d0, d1, d2, d3", WORK_FLOAT, 0, 2, ""},
    {ARM, "fmul d0, d1, v2.d[1]", WORK_FLOAT, 0, 1, ""},
    {ARM, "fsqrt s0, s1", WORK_FLOAT, 0, 1, "D"},
    {ARM, "ldr d0, [x1, x2, lsl #3]", WORK_MOVE, 0, 0, "L"},
    {ARM, "stp x29, x30, [sp, #-16]!", WORK_OTHER, 0, 0, "SF"},
    {ARM, "sdiv x0, x1, x2", WORK_OTHER, 0, 0, "D"},
    {ARM, "mov v0.16b, v1.16b", WORK_COPY, 0, 0, ""},
    {ARM, "fmla v0.2d, v1.2d, v2.d[0]", WORK_FLOAT, 128, 4, ""},
    {ARM, "fadd v0.2s, v1.2s, v2.2s", WORK_FLOAT, 64, 2, ""},
    {ARM, "fdiv v0.4s, v1.4s, v2.4s", WORK_FLOAT, 128, 4, "D"},
    {ARM, "faddp d0, v1.2d", WORK_FLOAT, 0, 1, ""},
    {ARM, "add v0.4s, v1.4s, v2.4s", WORK_INTEGER, 128, 0, ""},
    {ARM, "ldp q0, q1, [x0], #32", WORK_MOVE, 128, 0, "L"},
    {ARM, "st2 {v0.2d-v1.2d}, [x0]", WORK_MOVE, 128, 0, "S"},
    {ARM, "ld1 {v0.d}[1], [x0]", WORK_MOVE, 0, 0, "L"},
    {ARM, "ld1r {v0.2d}, [x0]", WORK_MOVE, 0, 0, "L"},
    {ARM, "fmla z0.d, p0/m, z1.d, z2.d", WORK_FLOAT, SVE, 4, ""},
    {ARM, "fcmgt p1.s, p0/z, z0.s, #0.0", WORK_FLOAT, SVE, 0, ""},
    {ARM, "add z0.s, z1.s, z2.s", WORK_INTEGER, SVE, 0, ""},
    {ARM, "st1d {z0.d}, p0, [x0, x1, lsl #3]", WORK_MOVE, SVE, 0, "S"},
    {ARM, "ld1d {z0.d}, p0/z, [x0, z1.d, lsl #3]", WORK_MOVE, SVE, 0, "LG"},
    {ARM, "whilelo p0.d, x1, x2", WORK_OTHER, 0, 0, ""},
    {ARM, ".inst 0x00010000", WORK_UNKNOWN, 0, 0, ""},
};

TEST(instructions_have_their_work_and_width)
{
    for (const struct example *e = examples; e < examples + COUNT_OF(examples); e++) {
        struct operation got =
            operation_of(e->architecture, &(struct instruction){.text = e->text});
        unsigned bits = got.scalable ? SVE : got.vector_bits;
        char traits[8];
        snprintf(traits, sizeof traits, "%.*s%.*s%.*s%.*s%.*s", got.loads, "L", got.stores, "S",
                 got.divides, "D", got.gathers, "G", got.local, "F");
        REQUIRE(got.flow == FLOW_NEXT && got.work == e->work && bits == e->bits &&
                    got.flops == e->flops && !strcmp(traits, e->traits),
                "%s: work %d, %u bits, %d flops, \"%s\"", e->text, got.work, bits, got.flops,
                traits);
    }
}

TEST(instructions_have_their_flow)
{
    static const struct {
        enum architecture architecture;
        enum passage flow;
        const char *text, *callee;
        uint64_t target;
    } flows[] = {
        {X86, FLOW_BRANCH, "jne 0x11a0", NULL, 0x11a0},
        {X86, FLOW_JUMP, "bnd jmp 0x20", NULL, 0x20},
        {X86, FLOW_INDIRECT, "notrack jmp *%rax", NULL, 0},
        {X86, FLOW_CALL, "call *0x10(%rax)", NULL, 0},
        {X86, FLOW_CALL, "call 0x30", "exit_early", 0x30},
        {X86, FLOW_STOP, "call 0x30", "exit@plt", 0x30},
        {X86, FLOW_STOP, "repz ret", NULL, 0},
        {ARM, FLOW_BRANCH, "b.ne 0x7b0", NULL, 0x7b0},
        {ARM, FLOW_BRANCH, "tbnz w0, #31, 0x7b0", NULL, 0x7b0},
        {ARM, FLOW_JUMP, "b 0x20", NULL, 0x20},
        {ARM, FLOW_INDIRECT, "br x1", NULL, 0},
        {ARM, FLOW_CALL, "blr x1", NULL, 0},
        {ARM, FLOW_STOP, "bl 0x30", "_gfortran_runtime_error_at", 0x30},
        {ARM, FLOW_STOP, "retaa", NULL, 0},
    };
    for (size_t i = 0; i < COUNT_OF(flows); i++) {
        struct instruction instruction = {.text = flows[i].text, .callee = flows[i].callee};
        struct operation got = operation_of(flows[i].architecture, &instruction);
        REQUIRE(got.flow == flows[i].flow && got.target == flows[i].target, "%s", flows[i].text);
    }
}

/* Made-up code, in which an instruction's address is its index. */
struct sketch {
    struct text_pool texts;
    struct listing listing;
    struct routine routine;
};

static void sketch_deinit(struct sketch *sketch)
{
    routine_deinit(&sketch->routine);
    listing_deinit(&sketch->listing);
    text_pool_deinit(&sketch->texts);
}

/* `code` has semicolons between instructions. */
static void sketch_init(struct sketch *sketch, enum architecture architecture, const char *code)
{
    AUTO_FREE char *copy = strdup(code);
    struct listing *listing = &sketch->listing;
    listing->architecture = architecture;
    for (char *rest = copy, *text; (text = strsep(&rest, ";"));) {
        struct instruction instruction = {.address = listing->end++, .size = 1};
        assert_ok(text_pool_intern(&sketch->texts, text + (*text == ' '), &instruction.text));
        assert_ok(instructions_push(&listing->instructions, instruction));
    }
    assert_ok(routine_init(&sketch->routine, listing));
}

/* `expected` has a digit for each instruction: the number of loops around it. */
static void assert_depths(const struct routine *routine, size_t loops, const char *expected)
{
    char depths[16] = "";
    for (size_t i = 0; i < routine->loop_of.count; i++) {
        uint32_t loop = routine->loop_of.items[i];
        depths[i] = (char)('0' + (loop == NO_LOOP ? 0 : routine->loops.items[loop].depth));
    }
    assert_string_equal(depths, expected);
    REQUIRE(routine->loops.count == loops, "%zu loops in %s", routine->loops.count, expected);
}

TEST(loops_are_the_cycles_of_the_flow)
{
    static const struct {
        const char *code, *depths;
        size_t loops;
    } shapes[] = {
        {"nop; nop; jne 1; ret", "0110", 1},
        {"nop; nop; jne 1; nop; jne 3; jne 0; ret", "1222210", 3},
        /* Entered at its test; with two ways back; with a rare part placed after the return. */
        {"jmp 2; nop; nop; jne 1; ret", "01110", 1},
        {"nop; je 0; nop; jne 0; ret", "11110", 1},
        {"nop; je 4; jne 0; ret; nop; jmp 2", "111011", 1},
        /* Two entries. */
        {"je 2; nop; nop; jne 1; ret", "01110", 1},
        /* A jump back to a shared ending is none, nor is one out of the function. */
        {"je 3; nop; ret; nop; jmp 1", "00000", 0},
        {"nop; jne 0x100; jmp 0x200", "000", 0},
        /* What the function ends by calling does not return, so nothing leads from 3 to 4. */
        {"je 4; jne 3; ret; call 0x100; jne 1; call 0x100", "000000", 0},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        AUTO(sketch) struct sketch sketch = {0};
        sketch_init(&sketch, X86, shapes[i].code);
        assert_depths(&sketch.routine, shapes[i].loops, shapes[i].depths);
    }
}

TEST(a_loop_goes_through_a_table_of_jumps)
{
    AUTO(sketch) struct sketch sketch = {0};
    sketch_init(&sketch, ARM, "nop; br x1; b 0x4; ret; b.ne 0x0; ret");
    assert_depths(&sketch.routine, 0, "000000");
    routine_deinit(&sketch.routine);
    for (uint32_t to = 2; to <= 3; to++)
        assert_ok(table_jumps_push(&sketch.listing.jumps, (struct table_jump){1, to}));
    assert_ok(routine_init(&sketch.routine, &sketch.listing));
    assert_depths(&sketch.routine, 1, "111010");
}

TEST(a_loop_has_the_width_of_most_of_its_work)
{
    static const struct {
        enum architecture architecture;
        unsigned bits;
        const char *code;
    } loops[] = {
        {X86, 0, "movapd %xmm1,%xmm0; xorpd %xmm2,%xmm0; addsd %xmm0,%xmm3; jne 0"},
        /* A sum kept in order: with nothing else in vectors, and with the products. */
        {X86, 0, "movupd (%rax),%xmm1; addsd %xmm1,%xmm0; addsd %xmm2,%xmm0; jne 0"},
        {X86, 128, "mulpd (%rax),%xmm1; addsd %xmm1,%xmm0; addsd %xmm2,%xmm0; jne 0"},
        {X86, 512, "vmulpd %zmm0,%zmm1,%zmm1; vaddpd %ymm1,%ymm2,%ymm2; jne 0"},
        /* A copy; a call of a vector function; a search that moves one struct. */
        {X86, 256, "vmovdqu (%rax),%ymm0; vmovdqu %ymm0,(%rbx); add $0x20,%rax; jne 0"},
        {X86, 128, "movupd (%rbx),%xmm0; call 0x100; movups %xmm0,(%r12); jne 0"},
        {X86, 0, "mov (%rax),%rax; cmp 0x8(%rax),%rdx; movups %xmm0,(%rbx); jne 0"},
        {ARM, 0, "ldr d1, [x0], #8; fmadd d0, d0, d2, d1; b.ne 0x0"},
        {ARM, 128, "ldr q1, [x0], #16; fmla v0.2d, v1.2d, v2.2d; b.ne 0x0"},
        {ARM, SVE, "ld1d {z1.d}, p0/z, [x0]; fadda d0, p0, d0, z1.d; b.ne 0x0"},
    };
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        AUTO(sketch) struct sketch sketch = {0};
        sketch_init(&sketch, loops[i].architecture, loops[i].code);
        REQUIRE(sketch.routine.loops.count == 1, "%s", loops[i].code);
        const struct mix *mix = &sketch.routine.loops.items[0].mix;
        REQUIRE((mix->scalable ? SVE : mix->vector_bits) == loops[i].bits, "%s", loops[i].code);
    }
}

TEST(an_outer_loop_lacks_the_work_of_inner_ones)
{
    AUTO(sketch) struct sketch sketch = {0};
    sketch_init(&sketch, X86, "divsd %xmm1,%xmm0; nop; addpd (%rax),%xmm0; jne 2; jne 0");
    assert_depths(&sketch.routine, 2, "11221");
    const struct loop *outer = sketch.routine.loops.items;
    REQUIRE(outer, "no loops");
    const struct loop *inner = outer + 1;
    assert_true(!outer->innermost && inner->innermost && inner->parent == 0);
    assert_true(outer->mix.instructions == 2 && outer->mix.flops == 1 && outer->mix.divides == 1);
    assert_true(inner->mix.vector_flops == 2 && inner->mix.loads == 1 && !inner->mix.divides);
}

TEST(a_transcript_must_cover_its_code)
{
    static const char output[] = "Disassembly of section .text:\n\n0000000000000010 <.text>:\n"
                                 "  10:\tmov\tx0, #0x1    \t// #1\n"
                                 "  14:\tb.ne\t0x10  // b.any\n";
    for (uint64_t start = 0xc; start <= 0x10; start += 4) {
        AUTO(sketch)
        struct sketch sketch = {.listing = {.architecture = ARM, .start = start, .end = 0x18}};
        AUTO(jobs) struct jobs jobs = {0};
        AUTO_FREE char *copy = strdup(output);
        assert_ok(jobs_push(&jobs, (struct job){.listing = &sketch.listing}));
        if (start != 0x10) {
            assert_refused(transcript_read(copy, &jobs, &sketch.texts), "expected form");
            continue;
        }
        assert_ok(transcript_read(copy, &jobs, &sketch.texts));
        assert_int_equal(sketch.listing.instructions.count, 2);
        assert_string_equal(sketch.listing.instructions.items[0].text, "mov x0, #0x1");
        assert_string_equal(sketch.listing.instructions.items[1].text, "b.ne 0x10");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_have_their_work_and_width),
        cmocka_unit_test(instructions_have_their_flow),
        cmocka_unit_test(loops_are_the_cycles_of_the_flow),
        cmocka_unit_test(a_loop_goes_through_a_table_of_jumps),
        cmocka_unit_test(a_loop_has_the_width_of_most_of_its_work),
        cmocka_unit_test(an_outer_loop_lacks_the_work_of_inner_ones),
        cmocka_unit_test(a_transcript_must_cover_its_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
