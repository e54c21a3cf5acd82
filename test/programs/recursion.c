/* recursion DEPTH: works at the bottom of so many calls. */
#include "work.h"

NOINLINE static void bottom(void)
{
    BURN(0.5);
}

NOINLINE static void descend(long depth)
{
    volatile char locals[100];
    locals[0] = 0;
    if (depth > 1)
        descend(depth - 1);
    else
        bottom();
    locals[1] = locals[0];
}

int main(int argc, char **argv)
{
    descend(argc > 1 ? strtol(argv[1], NULL, 10) : 1);
    STAY;
    return 0;
}
