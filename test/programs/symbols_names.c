/* Built twice, once with SECOND. A demangler would take a and i for the types they encode. */
#include "symbols_spin.h"

#ifdef SECOND
NOINLINE static double twin(double x)
{
    SPIN(x, 0.25);
    return x;
}

NOINLINE double a(double x)
{
    SPIN(x, 0.125);
    return twin(x) + 1;
}
#else
NOINLINE static double twin(double x)
{
    SPIN(x, 0.5);
    return x;
}

NOINLINE double i(double x)
{
    SPIN(x, 0.75);
    return twin(x) + 1;
}

double a(double x);

int main(int argc, char **argv)
{
    (void)argv;
    return a(i(argc)) < 0;
}
#endif
