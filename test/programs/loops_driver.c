/* A time-step loop, which calls more straight code than any one of the loops below it has. */
#include <time.h>

#define TEN(code) code code code code code code code code code code
#define STEP x = x * 0.5 + 1;
#define LOOP(name)                                                                                 \
    __attribute__((noinline)) double name(double x)                                                \
    {                                                                                              \
        for (int i = 0; i < count; i++)                                                            \
            STEP return x;                                                                         \
    }

int count = 500;

LOOP(first)
LOOP(second)
LOOP(third)
LOOP(fourth)
LOOP(fifth)
LOOP(sixth)

__attribute__((noinline)) double straight(double x)
{
    TEN(TEN(TEN(STEP)))
    return x;
}

int main(void)
{
    double x = 0;
    for (unsigned step = 1; step % 64 || clock() < CLOCKS_PER_SEC / 10; step++)
        x = straight(first(second(third(fourth(fifth(sixth(x)))))));
    return x > 3;
}
