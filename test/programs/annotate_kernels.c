/* Functions whose time is known by line, and loops that are known to be scalar or vector code. */
#include "annotate_inlined.h"

#define N 1024

static double own_s, first_s, second_s, callee_s, library_s;
double a[N], b[N];
char block[1 << 20];

NOINLINE void callee(void)
{
    BURN(0.04);
}

NOINLINE void mixed(void) /* mixed's start */
{
    TIMED(own_s, BURN(0.06));                                            /* own work */
    TIMED(first_s, helper(0.02));                                        /* first copy */
    TIMED(second_s, helper(0.06));                                       /* second copy */
    TIMED(callee_s, callee());                                           /* call */
    TIMED(library_s, FOR_CPU(0.04) memset(block, rand(), sizeof block)); /* library */
    /* clang-format off */
    own_s
        = own_s /* =1+1 */
        + 0.0
        - 0.0;
/*
@SUM(A1)
*/
	STAY;	/* tabs */
    /* clang-format on */
} /* mixed's end */

NOINLINE void recurse(int depth)
{
    BURN(0.01); /* each level */
    if (depth)
        recurse(depth - 1); /* deeper */
    STAY;
}

NOINLINE void vector(int n, double *restrict x, const double *restrict y)
{
    for (int i = 0; i < n; i++) /* vector loop */
        x[i] += 3 * y[i];
}

NOINLINE void scalar(int n, double *x, const double *y)
{
    for (int i = 1; i < n; i++) /* scalar loop */
        x[i] = x[i - 1] * 0.5 + y[i];
}

NOINLINE double divide(int n, double x)
{
    for (int i = 0; i < n; i++) {
        x = 3 / x;   /* slow */
        x = x + 1.5; /* after slow */
    }
    return x;
}

NOINLINE void team(void)
{
    BURN(0.02); /* serial */
#pragma omp parallel num_threads(2)
    {
        BURN(0.03); /* in region */
    }
    STAY;
}

int main(int argc, char **argv)
{
    (void)argv;
    mixed();
    recurse(argc + 2);
    FOR_CPU(0.05) for (int i = 0; i < 200; i++) vector(N * argc, a, b);
    FOR_CPU(0.05) for (int i = 0; i < 50; i++) scalar(N * argc, a, b);
    FOR_CPU(0.05) a[0] = divide(20000 * argc, a[0] + 1);
    team();
    tell("own", own_s);
    tell("first", first_s);
    tell("second", second_s);
    tell("callee", callee_s);
    tell("library", library_s);
    return 0;
}
