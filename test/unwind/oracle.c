/* Interrupts this program at arbitrary instructions. Our frames, from the registers and a copy of
 * the stack, must be the ones that libunwind finds on the spot. */
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "../base/check.h"
#include "record/address_space.h"
#include "record/clock.h"
#include "unwind/walk.h"

#define SAMPLES 400
#define PAGES 16

static struct interruption {
    struct registers registers;
    uint8_t stack[PAGES * 4096];
    size_t stack_size;
    uint64_t expected[128];
    size_t count;
} interruptions[SAMPLES];
static volatile sig_atomic_t taken;
static volatile double sink;

#if defined(__aarch64__)
#define PERIOD_NS 197000 /* an emulator runs it */

static uint64_t register_in(const mcontext_t *context, unsigned number)
{
    return number == ARCH_PC   ? context->pc
           : number == ARCH_SP ? context->sp
                               : context->regs[number];
}
#else
#define PERIOD_NS 997000

static uint64_t register_in(const mcontext_t *context, unsigned number)
{
    static const int by_dwarf_number[ARCH_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    return (uint64_t)context->gregs[by_dwarf_number[number]];
}
#endif

static void on_timer(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    if (taken == SAMPLES)
        return;
    struct interruption *it = &interruptions[taken];
    for (unsigned i = 0; i < ARCH_REGISTERS; i++)
        registers_set(&it->registers, i, register_in(&((ucontext_t *)context)->uc_mcontext, i));

    /* The kernel stops at the stack's end, and knows nothing of the sanitizer's red zones. */
    struct iovec to = {it->stack, sizeof it->stack},
                 from = {(void *)it->registers.value[ARCH_SP], to.iov_len};
    long copied = syscall(SYS_process_vm_readv, getpid(), &to, 1L, &from, 1L, 0L);
    it->stack_size = copied < 0 ? 0 : (size_t)copied;

    unw_cursor_t cursor;
    unw_init_local2(&cursor, context, UNW_INIT_SIGNAL_FRAME);
    do
        unw_get_reg(&cursor, UNW_REG_IP, &it->expected[it->count++]);
    while (it->count < COUNT_OF(it->expected) && unw_step(&cursor) > 0);
    taken++;
}

static int compare_slowly(const void *a, const void *b)
{
    char text[64];
    snprintf(text, sizeof text, "%.9g", pow(*(const double *)a, 1.5));
    return COMPARE(strtod(text, NULL), *(const double *)b);
}

__attribute__((noinline)) static void sort_on_realigned_stack(size_t count)
{
    _Alignas(128) volatile char aligned[128] = {0};
    double *numbers = __builtin_alloca(count * sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (double)(clock_read(CLOCK_MONOTONIC) % 97);
    qsort(numbers, count, sizeof *numbers, compare_slowly);
    sink = numbers[0] + aligned[0];
}

static void work_in_handler(int number)
{
    sort_on_realigned_stack((size_t)number);
    sink = 0;
}

static bool locate(void *space, uint64_t address, struct site *site)
{
    return address_space_locate(space, address, site);
}

static bool read_nothing(void *context, uint64_t address, uint64_t *word)
{
    (void)context, (void)address, (void)word;
    return false;
}

static void take_samples(void)
{
    timer_t timer;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = work_in_handler}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO}, NULL);
    assert_int_equal(timer_create(CLOCK_MONOTONIC, NULL, &timer), 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, PERIOD_NS}, {0, PERIOD_NS}}, NULL);
    while (taken < SAMPLES) {
        sort_on_realigned_stack(10 + (size_t)taken % 8);
        raise(SIGUSR1);
    }
    timer_delete(timer);
}

TEST(agrees_with_libunwind)
{
    take_samples();
    struct module_vector modules = {0};
    struct address_space space = {0};
    assert_ok(address_space_reload(&space, &modules, getpid()));

    static struct walk walk, quick;
    static struct shortcuts shortcuts;
    size_t complete = 0;
    for (const struct interruption *it = interruptions; it < interruptions + SAMPLES; it++) {
        struct walk_source source = {&space,
                                     locate,
                                     read_nothing,
                                     it->stack,
                                     it->stack_size,
                                     .cpu = arch_cpu_here(),
                                     .edition = space.edition};
        walk_stack(&walk, &it->registers, &source);
        source.shortcuts = &shortcuts;
        walk_stack(&quick, &it->registers, &source);
        assert_int_equal(quick.count, walk.count);
        assert_int_equal(quick.complete, walk.complete);
        assert_memory_equal(quick.frames, walk.frames, walk.count * sizeof *walk.frames);
        assert_in_range(walk.count, 1, it->count);
        for (size_t i = 0; i < walk.count; i++)
            assert_int_equal(walk.frames[i].word, it->expected[i]);
        complete += walk.complete && walk.count == it->count;
    }
    assert_in_range(complete, SAMPLES * 99 / 100, SAMPLES);
    address_space_deinit(&space);
    modules_deinit(&modules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_libunwind)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
