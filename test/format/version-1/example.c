/*
 * The program in the profiles here, which stay as they are so that version 1 stays readable.
 * They were recorded in /tmp/example, on a host named "example":
 *
 *     gcc -O2 -pthread example.c -o example
 *     OMP_NUM_THREADS=2 prof-run -F 1000 --label kept ./example an-argument    (rank-00000.prof)
 *     prof-run -e page-faults,cycles ./example                                 (events.prof)
 */
#include <pthread.h>
#include <string.h>
#include <time.h>

char ballast[32 << 20];

__attribute__((noinline)) static void *compute(void *milliseconds)
{
    struct timespec used;
    do {
        for (volatile int i = 0; i < 1000000; i++)
            ;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_nsec / 1000000 < *(int *)milliseconds);
    return NULL;
}

int main(void)
{
    pthread_t second;
    pthread_create(&second, NULL, compute, &(int){200});
    compute(&(int){600});
    pthread_join(second, NULL);
    memset(ballast, 1, sizeof ballast);
    nanosleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
    return 3;
}
