/* Three lines of work in two functions, and a library call, each timed by the program itself.
 * They alternate quickly. */
#include "work.h"

static double first_s, second_s, light_s, library_s;
static long first_turns;
static char buffer[1 << 16];
static void *(*volatile search)(const void *, int, size_t) = memchr;

NOINLINE static void heavy(void)
{
    TIMED(first_s, TURNS(first_turns)); /* first */
    TIMED(second_s, TURNS(400000));     /* second */
}

NOINLINE static void light(void)
{
    TIMED(light_s, TURNS(300000)); /* third */
}

NOINLINE static void delegate(void)
{
    TIMED(library_s, TURNS(400) search(buffer, 1, sizeof buffer)); /* library call */
}

int main(void)
{
    FOR_CPU(1.0)
    {
        first_turns = (long)(800000 + 400000 * next_draw());
        heavy();
        light();
        delegate();
    }
    tell("first", first_s);
    tell("second", second_s);
    tell("third", light_s);
    tell("library", library_s);
    tell("total", cpu_s());
    return 0;
}
