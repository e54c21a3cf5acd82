/* Frames that simple unwinders get wrong, each under a caller of its own. */
#include <signal.h>
#include <sys/time.h>

#include "work.h"

#define SECONDS 0.15

static volatile long sink;

void no_cfi(long turns);
void lying_cfi(long turns);

/* Both move SP. The second has the empty CFI that assemblers' macros give every function. */
#define SPIN(name, start, end)                                                                     \
    ".text\n.globl " name "\n.type " name ", @function\n" name ":\n" start                         \
    "push %rbx\nsub $400, %rsp\n1: dec %rdi\njnz 1b\nadd $400, %rsp\npop %rbx\nret\n" end          \
    ".size " name ", .-" name "\n"
__asm__(SPIN("no_cfi", "", "") SPIN("lying_cfi", ".cfi_startproc\n", ".cfi_endproc\n"));

/* Leaves return addresses on the stack, where the assembly's frame will be. */
NOINLINE static void decoy(int depth)
{
    if (depth) {
        decoy(depth - 1);
    } else {
        no_cfi(1);
        lying_cfi(1);
    }
    STAY;
}

NOINLINE static void calls_no_cfi(void)
{
    FOR_CPU(SECONDS)
    {
        decoy(5);
        no_cfi(2000000);
    }
}

NOINLINE static void calls_lying_cfi(void)
{
    FOR_CPU(SECONDS)
    {
        decoy(5);
        lying_cfi(2000000);
    }
}

NOINLINE static void calls_vdso(void)
{
    struct timespec now;
    FOR_CPU(SECONDS) TURNS(10000) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static void *volatile *got_slot;

static long end_of_stub(void)
{
    return 0;
}

static void free_the_stub(int number)
{
    (void)number;
    *got_slot = (void *)end_of_stub;
}

/* A sample seldom lands on a stub, so this one jumps to itself until a timer ends that. */
NOINLINE static void calls_plt(void)
{
    char *stub;
    __asm__("lea labs@PLT(%%rip), %0" : "=r"(stub));
    const char *jump = memchr(stub, 0x25, 16); /* ff 25: jmp *offset(%rip) */
    int offset;
    memcpy(&offset, jump + 1, sizeof offset);
    got_slot = (void **)(jump + 5 + offset);
    *got_slot = stub;
    signal(SIGVTALRM, free_the_stub);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, 50000}}, NULL);
    sink = labs(sink);
}

NOINLINE static void in_handler(int number)
{
    (void)number;
    BURN(SECONDS);
}

NOINLINE static void raises_signal(void)
{
    signal(SIGUSR1, in_handler);
    raise(SIGUSR1);
    STAY;
}

NOINLINE static void below_realigned(volatile char *a, volatile char *b)
{
    *a = *b = 0;
    BURN(SECONDS);
}

/* Alignment and alloca together make gcc describe the frame with DWARF expressions. */
NOINLINE static void realigned(size_t size)
{
    _Alignas(128) volatile char aligned[128];
    below_realigned(aligned, __builtin_alloca(size));
    STAY;
}

int main(int argc, char **argv)
{
    (void)argv;
    calls_no_cfi();
    calls_lying_cfi();
    calls_vdso();
    calls_plt();
    raises_signal();
    realigned(100 * (size_t)argc);
    STAY;
    return 0;
}
