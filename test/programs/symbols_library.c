/* The time is in a function that only the full symbol table names, just after an exported one. */
#include "symbols_spin.h"

int bystander(void)
{
    return 1;
}

NOINLINE static double internal(double x)
{
    SPIN(x, 0.5);
    return x;
}

double exported(double x)
{
    return internal(x) + 1;
}
