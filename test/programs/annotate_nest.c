/* A loop that -O2 leaves scalar since its arrays may overlap, inside one with a reduction. */
#include <time.h>

typedef double row[256];

row a[64], b[64];

__attribute__((noinline)) double smooth(row *to, row *from)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(1)
    for (int i = 1; i < 63; i++) {
        for (int j = 0; j < 256; j++) /* inner loop */
            to[i][j] = from[i - 1][j] + from[i + 1][j];
        sum += to[i][0];
    }
    return sum;
}

int main(int argc, char **argv)
{
    (void)argv;
    while (clock() < CLOCKS_PER_SEC / 25)
        b[0][0] = smooth(a + argc - 1, b + argc - 1);
    return 0;
}
