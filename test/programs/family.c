/* Works, forks a child that works without an exec, and runs a command through system(). */
#include <sys/wait.h>

#include "work.h"

NOINLINE static void parent_work(void)
{
    BURN(0.4);
}

NOINLINE static void child_work(void)
{
    BURN(0.2);
}

int main(int argc, char **argv)
{
    parent_work();
    if (!fork()) {
        child_work();
        _exit(0);
    }
    wait(NULL);
    return argc != 2 || system(argv[1]); // NOLINT
}
