/* A library whose one hot function is named by -DNAME. */
#include "work.h"

#ifndef NAME
#define NAME plugin_work
#endif

void run(double seconds);

NOINLINE static void NAME(double seconds)
{
    BURN(seconds);
}

void run(double seconds)
{
    NAME(seconds);
    STAY;
}
