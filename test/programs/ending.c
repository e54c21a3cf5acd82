/* ending HOW SECONDS: works, and then ends that way. */
#include "work.h"

NOINLINE static void work(double seconds)
{
    BURN(seconds);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 99;
    tell("pid", getpid());
    tell("parent", getppid());
    work(strtod(argv[2], NULL));
    tell("cpu", cpu_s());
    if (!strcmp(argv[1], "abort"))
        abort();
    if (!strcmp(argv[1], "segfault"))
        *(volatile int *)8 = 0;
    if (!strcmp(argv[1], "hang"))
        pause();
    return (int)strtol(argv[1], NULL, 10);
}
