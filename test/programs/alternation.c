/* alternation TURNS_A TURNS_B: A -> mid -> f takes turns with B -> mid -> g, across a frame of
 * -DFRAME bytes. A -> g and B -> f never happen. */
#include "work.h"

#ifndef FRAME
#define FRAME (1 << 20)
#endif

static volatile long turns_f, turns_g;
static volatile int which;

NOINLINE static void f(void)
{
    long turns = turns_f;
    TURNS(turns);
}

NOINLINE static void g(void)
{
    long turns = turns_g;
    TURNS(turns);
}

NOINLINE static void mid(void)
{
    volatile char frame[FRAME];
    frame[0] = 0;
    if (which)
        g();
    else
        f();
    frame[1] = frame[0];
}

NOINLINE static void A(void)
{
    which = 0;
    mid();
    STAY;
}

NOINLINE static void B(void)
{
    which = 1;
    mid();
    STAY;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 1;
    turns_f = strtol(argv[1], NULL, 10);
    turns_g = strtol(argv[2], NULL, 10);
    FOR_CPU(0.8)
    {
        for (long done = 0; done < 2000000; done += turns_f + turns_g) {
            A();
            B();
        }
    }
    return 0;
}
