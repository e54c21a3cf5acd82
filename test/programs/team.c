/* team THREADS SECONDS [ROUNDS]: so many threads at once, each working for so long. */
#include <pthread.h>
#include <sys/resource.h>

#include "work.h"

static double seconds;

NOINLINE static void *member(void *unused)
{
    BURN(seconds);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t others[256];
    long count = strtol(argv[1], NULL, 10) - 1;
    seconds = strtod(argv[2], NULL);
    for (long rounds = argc > 3 ? strtol(argv[3], NULL, 10) : 1; rounds > 0; rounds--) {
        for (long i = 0; i < count; i++)
            if (pthread_create(&others[i], NULL, member, NULL))
                return 1;
        member(NULL);
        for (long i = 0; i < count; i++)
            pthread_join(others[i], NULL);
    }
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    tell("memlock", (double)limit.rlim_cur);
    tell("cpu", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
