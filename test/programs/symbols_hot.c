/* All time is on one line, under main, caller, kernel and the inlined churn. */
#include "symbols_spin.h"

#ifdef SHIFTED
#line 1000
#endif

#ifdef UNUSED_CODE
/* Dropped by --gc-sections, it is described as starting at 0 and reaching past the real code. */
__attribute__((always_inline)) static inline void filler(void)
{
    __asm__ volatile(".fill 8, 1, 0x90");
}

#define FOUR(code) code code code code

void unused(void)
{
    FOUR(FOUR(FOUR(FOUR(FOUR(filler(); __asm__ volatile(".fill 8, 1, 0x90");)))))
}
#endif

NOINLINE double kernel(double x)
{
    return churn(x) + 1;
}

NOINLINE double caller(double x)
{
    return kernel(x) + 1;
}

int main(int argc, char **argv)
{
    (void)argv;
    return caller(argc) < 0;
}
