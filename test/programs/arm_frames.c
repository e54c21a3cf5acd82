/* Frames that are particular to aarch64. Each leaf has two callers, NAME_often and NAME_seldom, in
 * the ratio 3 to 1, and each call comes after one from `decoy` that leaves its traces. */
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/time.h>

#include "work.h"

#define TURNS_SELDOM 100000

void no_cfi(long turns);
void lying_cfi(long turns);
void calling_no_cfi(long turns);

#define ASSEMBLY(name, start, body, end)                                                           \
    __asm__(".text\n.balign 4\n.globl " name "\n.type " name ", %function\n" name ":\n" start      \
            "hint #34\n" body end ".size " name ", .-" name "\n")
#define SPIN "1: nop\nnop\nnop\nsubs x0, x0, #1\nb.ne 1b\n"
/* As in BLAS kernels, x29 and x30 are put to other use. The constant after it gets a mark $d. */
#define KERNEL                                                                                     \
    "sub sp, sp, #400\nstp x29, x30, [sp, #384]\nmov x29, #1\nmov x30, #2\n" SPIN                  \
    "ldp x29, x30, [sp, #384]\nadd sp, sp, #400\nret\n.word 7\n"
ASSEMBLY("no_cfi", "", KERNEL, "");
ASSEMBLY("lying_cfi", ".cfi_startproc\n", KERNEL, ".cfi_endproc\n");
ASSEMBLY("calling_no_cfi", "", "str x30, [sp, #-96]!\nbl no_cfi\nldr x30, [sp], #96\nret\n", "");

static volatile long sink;

NOINLINE static void leaf(long turns)
{
    TURNS(turns);
}

NOINLINE static void tiny(void)
{
    STAY;
}

/* Most of its instructions are prologue and epilogue, and one path has no frame. */
NOINLINE static long wrapped(long turn)
{
    if (__builtin_expect(turn & 1, 0))
        return sink;
    tiny();
    return turn + sink;
}

NOINLINE static void short_calls(long turns)
{
    for (long turn = 0; turn < turns / 3; turn++)
        sink = wrapped(turn);
}

NOINLINE static void through_plt(long turns)
{
    for (long turn = 0; turn < turns / 3; turn++)
        sink = labs(turn);
}

NOINLINE static void in_vdso(long turns)
{
    struct timespec now;
    TURNS(turns / 12) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

NOINLINE static void with_alloca(long turns)
{
    volatile char *bytes = __builtin_alloca((size_t)turns / 1000 + 1);
    *bytes = 0;
    leaf(turns);
    *bytes = 1;
}

static volatile long handler_turns;

NOINLINE static void in_handler(int number)
{
    (void)number;
    leaf(handler_turns);
    handler_turns = 0;
}

/* The signal interrupts a leaf, so its caller is known only by the link register in the signal's
 * frame. */
NOINLINE static void interrupted(void)
{
    while (handler_turns)
        continue;
}

NOINLINE static void awaits_signal(long turns)
{
    handler_turns = turns;
    signal(SIGALRM, in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 200}}, NULL);
    interrupted();
    STAY;
}

NOINLINE static void decoy(void (*function)(long), int depth)
{
    if (depth)
        decoy(function, depth - 1);
    else
        function(1);
    STAY;
}

#define CALLER(function, name, turns)                                                              \
    NOINLINE static void function##_##name(void)                                                   \
    {                                                                                              \
        decoy(function, 5);                                                                        \
        function(turns);                                                                           \
        STAY;                                                                                      \
    }
#define CALLERS(function)                                                                          \
    CALLER(function, often, 3 * TURNS_SELDOM) CALLER(function, seldom, TURNS_SELDOM)
#define CALL(function) function##_often(), function##_seldom();
#define EACH(DO)                                                                                   \
    DO(leaf)                                                                                       \
    DO(short_calls)                                                                                \
    DO(through_plt)                                                                                \
    DO(in_vdso) DO(with_alloca) DO(awaits_signal) DO(no_cfi) DO(lying_cfi) DO(calling_no_cfi)

EACH(CALLERS)

NOINLINE static void *in_thread(void *argument)
{
    TURNS(2 * TURNS_SELDOM);
    return argument;
}

int main(void)
{
    tell("signs", (getauxval(AT_HWCAP) & HWCAP_PACA) != 0);
    EACH(CALL)
    pthread_t thread;
    return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
}
