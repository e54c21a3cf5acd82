/* Built without lines, so that a write's line is the caller's, on the far side of each obstacle. */
#include "probe_paths_library.h"

#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "../probe/paths_hazards.h"

#define APART __attribute__((noinline))

int paths_fd;

static volatile int sink; /* keeps calls from becoming jumps */
static size_t pending;

APART void put(size_t size)
{
    static const char zeroes[256];
    if (write(paths_fd, zeroes, size) != (ssize_t)size)
        abort();
}

static void put_pending(void)
{
    put(pending);
    sink++;
}

APART void put_deep(size_t size, int depth)
{
    if (depth)
        put_deep(size, depth - 1);
    else
        put(size);
    sink++;
}

void put_below_array(size_t size, size_t array_size)
{
    _Alignas(128) volatile char aligned[128];
    volatile char *array = alloca(array_size);
    array[0] = aligned[0] = 1;
    put(size);
    sink += array[0] + aligned[0];
}

static void on_signal(int number)
{
    (void)number;
    put_pending();
}

void put_in_handler(size_t size, int flags)
{
    static char stack[65536];
    pending = size;
    sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = flags}, NULL);
    raise(SIGUSR1);
    sink++;
}

void put_by_register(size_t size)
{
    pending = size;
    hazard_by_register(put_pending);
    sink++;
}

void put_past_bad_cfi(size_t size)
{
    pending = size;
    hazard_without_cfi(put_pending);
    hazard_with_empty_cfi(put_pending);
    hazard_with_wrong_frame(put_pending, (void *)0x7f0000000000);
    sink++;
}

void put_in_team(size_t size)
{
#pragma omp parallel num_threads(4)
    {
        put(size);
#pragma omp atomic
        sink++;
    }
    sink++;
}
