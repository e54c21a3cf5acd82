/* Five kernels take turns, each for about a millisecond. The tests edit a copy of this.
 * It ends when all but relax have had so many CPU seconds, so their times do not depend on the
 * machine's speed, and that of relax only on its work. */
#include "work.h"

/* A chain of multiplications, whose speed depends little on alignment and on other programs. */
#define CHURN(x, count)                                                                            \
    for (long left = (count); left; left--) {                                                      \
        (x) = (x) * (x)*6364136223846793005u + 1;                                                  \
        __asm__ volatile("" : "+r"(x));                                                            \
    }

typedef unsigned long word;

/* above all */
static NOINLINE word assemble(word x, long size)
{
    CHURN(x, 30 * size); /* assemble's loop */
    return x;
}

static NOINLINE word smooth(word x, long size)
{
    /* within smooth */
    CHURN(x, 20 * size); /* the first loop */
    x = x % 1000003 + (x >> 7);
    CHURN(x, 10 * size); /* the second loop */
    return x;
}

static NOINLINE word relax(word x, long size)
{
    CHURN(x, 50 * size); /* the planted loop */
    return x;
}

static NOINLINE word project(word x, long size)
{
    CHURN(x, 40 * size);
    return x;
}

static NOINLINE word measure(word x, long size)
{
    CHURN(x, 25 * size);
    return x;
}

int main(int argc, char **argv)
{
    word x = 3;
    for (double used = 0, seconds = argc > 1 ? atof(argv[1]) : 0; used < seconds;) {
        /* Rounds of one length could keep step with the timer. */
        long size = 2000 + random() % 10000;
        TIMED(used, x = measure(project(smooth(assemble(x, size), size), size), size));
        x = relax(x, size);
    }
    if (getenv("DIFF_CRASH"))
        abort();
    return x == 2;
}
