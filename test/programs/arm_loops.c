/* Loops of known length: a turn is two instructions.
 *   arm_loops alternate ROUNDS A B   first() for A turns, then second() for B, so many times
 *   arm_loops threads TURNS...       a thread for each number, which tells its id and its turns */
#define _GNU_SOURCE
#include <pthread.h>

#include "work.h"

#define SPIN(turns) __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc")

NOINLINE static void first(long turns)
{
    SPIN(turns); /* the first loop */
}

NOINLINE static void second(long turns)
{
    SPIN(turns); /* the second loop */
    STAY;        /* or the compiler would make one function of the two */
}

NOINLINE static void alternate(long rounds, long a, long b)
{
    for (long round = 0; round < rounds; round++) {
        first(a);
        second(b);
    }
    STAY;
}

static void *worker(void *text)
{
    first(strtol(text, NULL, 10));
    printf("%d %s\n", gettid(), (char *)text);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc == 5 && !strcmp(argv[1], "alternate")) {
        alternate(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10), strtol(argv[4], NULL, 10));
        puts("finished");
        return 0;
    }
    pthread_t threads[16];
    if (argc < 3 || argc > 16 || strcmp(argv[1], "threads") != 0)
        return 2;
    for (int i = 2; i < argc; i++)
        pthread_create(&threads[i], NULL, worker, argv[i]);
    for (int i = 2; i < argc; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
