/* Sleeps in leaves, whose return address is in a register that /proc does not show. */
#include <pthread.h>
#include <sys/syscall.h>

#include "work.h"

static const struct timespec pause_time = {0, 600000000};

/* syscall() is a leaf. */
#define SLEEP(time) syscall(SYS_nanosleep, time, NULL)

NOINLINE static void decoy(int depth)
{
    if (depth)
        decoy(depth - 1);
    syscall(SYS_getpid);
    STAY;
}

NOINLINE static void in_library(void)
{
    nanosleep(&pause_time, NULL);
    STAY;
}

NOINLINE static void in_leaf(void)
{
    SLEEP(&pause_time);
    STAY;
}

NOINLINE static void jumps_to_leaf(void)
{
    SLEEP(&pause_time);
}

NOINLINE static void by_tail_call(void)
{
    jumps_to_leaf();
    STAY;
}

/* Its locals are never written, so they still hold the decoy's frames. */
NOINLINE static void over_leftovers(void)
{
    char locals[512];
    __asm__ volatile("" : : "r"(locals));
    SLEEP(&pause_time);
    STAY;
}

/* The same, and nothing tells how large its frame is. */
NOINLINE static void with_alloca(size_t size)
{
    char *locals = __builtin_alloca(size);
    __asm__ volatile("" : : "r"(locals));
    SLEEP(&pause_time);
    STAY;
}

NOINLINE static void *in_thread(void *argument)
{
    SLEEP(&pause_time);
    STAY;
    return argument;
}

NOINLINE static void choose(long which)
{
    decoy(12);
    if (which == 0)
        in_library();
    else if (which == 1)
        in_leaf();
    else if (which == 2)
        by_tail_call();
    else if (which == 3)
        over_leftovers();
    else
        with_alloca(16 * (size_t)which);
    STAY;
}

NOINLINE static void *start(void *which)
{
    choose(*(long *)which);
    STAY;
    return NULL;
}

/* All sleep at once, since the emulator's idle time is real time. */
int main(void)
{
    pthread_t threads[8];
    long numbers[8];
    for (long i = 0; i < 8; i++) {
        numbers[i] = i;
        if (pthread_create(&threads[i], NULL, i < 7 ? start : in_thread, &numbers[i]))
            return 1;
    }
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
