/* Two callers of dgemm, whose kernels are assembly with no usable CFI. */
#include "work.h"

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

#define MULTIPLY dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &one, c, &n)

static const int n = 300;
static const double one = 1;
static double a[300 * 300], b[300 * 300], c[300 * 300], often_s, seldom_s;

NOINLINE static void often(void)
{
    TIMED(often_s, TURNS(3) MULTIPLY); /* often */
}

NOINLINE static void seldom(void)
{
    TIMED(seldom_s, MULTIPLY); /* seldom */
}

int main(void)
{
    FOR_CPU(0.8)
    {
        often();
        seldom();
    }
    tell("often", often_s);
    tell("seldom", seldom_s);
    return 0;
}
