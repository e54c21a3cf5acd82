/* exec_from_thread PROGRAM [ARG...]: a second thread works, and then becomes that program. */
#include <pthread.h>

#include "work.h"

NOINLINE static void before_exec(void)
{
    BURN(0.2);
}

static void *second(void *arguments)
{
    char **argv = arguments;
    before_exec();
    execv(argv[1], argv + 1);
    abort();
}

int main(int argc, char **argv)
{
    pthread_t thread;
    return argc < 2 || pthread_create(&thread, NULL, second, argv) || pthread_join(thread, NULL);
}
