/* One loop that -O3 vectorises and -O1 does not, in a file that needs no other. */
#include <time.h>

double a[512], b[512];

__attribute__((noinline)) void hot(int n, double *restrict x, const double *restrict y)
{
    for (int i = 0; i < n; i++) /* the loop */
        x[i] += 3 * y[i];
}

int main(int argc, char **argv)
{
    (void)argv;
    while (clock() < CLOCKS_PER_SEC / 25)
        for (int i = 0; i < 500; i++)
            hot(512 * argc, a, b);
    return 0;
}
