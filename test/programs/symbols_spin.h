/* Work that has one line, and one function that is always inlined. */
#ifndef SYMBOLS_SPIN_H
#define SYMBOLS_SPIN_H

#define NOINLINE __attribute__((noinline))

/* Some tens of milliseconds. All of a macro's code has the line that uses it. */
#define SPIN(x, factor)                                                                            \
    for (int step = 0; step < 20000000; step++)                                                    \
    x = x * (factor) + 1

__attribute__((always_inline)) static inline double churn(double x)
{
    SPIN(x, 0.5); /* HOT */
    return x;
}

#endif
