/* Hand-written frames. Each calls the function that it is given. Include it once. */
#ifndef RANKPROF_TEST_PATHS_HAZARDS_H
#define RANKPROF_TEST_PATHS_HAZARDS_H

/* Right CFI, that finds the frame by a register other than SP and FP, as Intel's compilers do. */
void hazard_by_register(void (*function)(void));
void hazard_without_cfi(void (*function)(void));
void hazard_with_empty_cfi(void (*function)(void));
/* Its CFI says that `frame` points to the caller's frame pointer and return address. */
void hazard_with_wrong_frame(void (*function)(void), void *frame);

#define HAZARD(name, code)                                                                         \
    __asm__(".pushsection .text\n.balign 16\n.type " #name ", %function\n" #name ":\n" code        \
            "\n.size " #name ", .-" #name "\n.popsection")

#ifdef __x86_64__
HAZARD(hazard_by_register,
       ".cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16\n"
       "mov %rsp, %rbx; .cfi_def_cfa_register rbx; sub $64, %rsp; and $-64, %rsp; call *%rdi\n"
       "mov %rbx, %rsp; pop %rbx; .cfi_def_cfa rsp, 8; ret; .cfi_endproc");
HAZARD(hazard_without_cfi, "push %rdi; call *%rdi; pop %rdi; ret");
/* What it pushes is a true return address, but not its own. */
HAZARD(hazard_with_empty_cfi,
       ".cfi_startproc; call 1f; 1: call *%rdi; pop %rdi; ret; .cfi_endproc");
HAZARD(hazard_with_wrong_frame,
       ".cfi_startproc; push %rbp; mov %rsi, %rbp; .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16\n"
       "call *%rdi; pop %rbp; ret; .cfi_endproc");
#else
HAZARD(hazard_by_register,
       ".cfi_startproc; stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16\n"
       ".cfi_offset x19, -16; .cfi_offset x30, -8; mov x19, sp; .cfi_def_cfa_register x19\n"
       "sub sp, sp, 64; blr x0; mov sp, x19; ldp x19, x30, [sp], 16\n"
       ".cfi_def_cfa sp, 0; .cfi_restore x19; .cfi_restore x30; ret; .cfi_endproc");
/* The recorder follows such code to its return, unless SP gets a value that it cannot know. */
#define HAZARD_OBSCURE                                                                             \
    "mov x1, sp; stp x1, x30, [sp, -16]!; blr x0; ldp x1, x30, [sp]; eor x2, x0, x0\n"             \
    "add sp, x1, x2; ret"
HAZARD(hazard_without_cfi, HAZARD_OBSCURE);
HAZARD(hazard_with_empty_cfi, ".cfi_startproc; " HAZARD_OBSCURE "; .cfi_endproc");
HAZARD(hazard_with_wrong_frame,
       ".cfi_startproc; stp x29, x30, [sp, -16]!; mov x29, x1; .cfi_def_cfa x29, 16\n"
       ".cfi_offset x29, -16; .cfi_offset x30, -8; blr x0; ldp x29, x30, [sp], 16; ret\n"
       ".cfi_endproc");
#endif

#endif
