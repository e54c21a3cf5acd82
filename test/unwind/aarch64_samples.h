/* Functions whose frames are known by construction. A label X_after_Y is a return address. */
#ifndef RANKPROF_TEST_UNWIND_AARCH64_SAMPLES_H
#define RANKPROF_TEST_UNWIND_AARCH64_SAMPLES_H

extern const char root_after_middle[], root_after_scaled[], root_after_veneer[], leaf[],
    other_leaf[], middle_after_leaf[], misread_after_leaf[], lost_after_leaf[], scaled_after_leaf[],
    late_cfi[], large_no_cfi[], probes_stack[], veneer[], trampoline[];

__asm__(
    ".text; .balign 4\n"
    ".macro mark name; .globl \\name; .hidden \\name; \\name:; .endm\n"

    ".cfi_startproc; .cfi_undefined x30\n"
    "bl 10f; mark root_after_middle\n"
    "bl 20f; mark root_after_scaled\n"
    "bl veneer; mark root_after_veneer\n"
    "brk #0; .cfi_endproc\n"

    "mark leaf; .cfi_startproc; svc #0; ret; .cfi_endproc\n"
    "mark other_leaf; .cfi_startproc; svc #0; ret; .cfi_endproc\n"

    /* `middle` signs with the B key. */
    "10: .cfi_startproc; .cfi_b_key_frame; hint #27; .cfi_window_save\n"
    "stp x29, x30, [sp, #-32]!\n"
    ".cfi_def_cfa_offset 32; .cfi_offset x29, -32; .cfi_offset x30, -24\n"
    "bl leaf; mark middle_after_leaf\n"
    "ldp x29, x30, [sp], #32; hint #31; ret; .cfi_endproc\n"

    /* What SPARC's meaning of .cfi_window_save does to SP. */
    ".cfi_startproc; .cfi_offset 31, 120; stp x29, x30, [sp, #-32]!\n"
    ".cfi_def_cfa_offset 32; .cfi_offset x29, -32; .cfi_offset x30, -24\n"
    "bl leaf; mark misread_after_leaf\n"
    "ldp x29, x30, [sp], #32; ret; .cfi_endproc\n"

    ".cfi_startproc; bl leaf; mark lost_after_leaf; ret; .cfi_endproc\n"

    /* Two vectors below its return address: CFA = SP + 16 * VG + 16. */
    "20: .cfi_startproc; str x30, [sp, #-16]!; .inst 0x043f57df\n"
    ".cfi_escape 0x0f, 10, 0x8f, 0, 0x92, 46, 0, 0x40, 0x1e, 0x23, 16, 0x22\n"
    ".cfi_offset x30, -8\n"
    "bl leaf; mark scaled_after_leaf\n"
    "brk #0; .cfi_endproc\n"

    /* As clang 14 describes a function with an early exit. */
    "mark late_cfi; .cfi_startproc; cbz x0, 1f\n"
    "stp x29, x30, [sp, #-32]!; str x19, [sp, #16]; mov x29, sp\n"
    ".cfi_def_cfa x29, 32; .cfi_offset x19, -16; .cfi_offset x30, -24; .cfi_offset x29, -32\n"
    "bl leaf; ldr x19, [sp, #16]; ldp x29, x30, [sp], #32; br x2\n"
    "1: mov x0, #1; ret; .cfi_endproc\n"

    "mark large_no_cfi; mov x12, #0; movk x12, #0x11, lsl #16; sub sp, sp, x12\n"
    "stp x29, x30, [sp]; bl leaf; ldp x29, x30, [sp]\n"
    "mov x12, #0x110000; add sp, sp, x12; ret\n"

    "mark probes_stack; .cfi_startproc; nop; sub x12, sp, #0x100000; .cfi_def_cfa x12, 0x100000\n"
    "1: sub sp, sp, #0x10000; str xzr, [sp, #1024]; cmp sp, x12; b.ne 1b\n"
    "add sp, sp, #0x100000; ret; .cfi_endproc\n"

    "mark veneer; adrp x16, leaf; add x16, x16, :lo12:leaf; br x16\n"

    "nop; mark trampoline; mov x8, #139; svc #0\n");

#endif
