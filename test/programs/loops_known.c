/* Loops whose lines and vector widths are known. Each kernel runs for its own stretch of CPU time,
 * which is printed. Arguments: those seconds, and the names of the kernels to run, or none for all.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KERNEL __attribute__((noinline))
#define SIZE 1027

double a[SIZE], b[SIZE], c[SIZE], scale = 0.5;
int numbers[SIZE], size = SIZE, few = 1;

KERNEL void triad(double *restrict x, const double *restrict y, const double *restrict z, int n)
{
    double s = scale;
    for (int i = 0; i < n; i++) /* triad starts */
        x[i] = y[i] + s * z[i]; /* triad ends */
}

KERNEL void chain(double *x, const double *y, int n)
{
    double last = 0;
    for (int i = 0; i < n; i++) { /* chain starts */
        last = last * 0.25 + y[i];
        x[i] = last; /* chain ends */
    }
}

KERNEL void aliased(double *x, const double *y, int n)
{
    for (int i = 0; i < n; i++)   /* aliased starts */
        x[i] = y[i] * 0.5 + 0.25; /* aliased ends */
}

KERNEL void integers(int *restrict x, int n)
{
    for (int i = 0; i < n; i++)    /* integers starts */
        x[i] = (x[i] + 7) & 0xfff; /* integers ends */
}

KERNEL void hashing(int *x, int n)
{
    unsigned state = 1;
    for (int i = 0; i < n; i++)                      /* hashing starts */
        x[i] = (int)(state = state * 33 + 1) & 1023; /* hashing ends */
}

KERNEL void calling(double *x, const double *y, int n)
{
    for (int i = 0; i < n; i++)          /* calling starts */
        x[i] = 0.5 * pow(y[i], 1.7) + 1; /* calling ends */
}

/* Both sums must be added in order. Only the products can be made in vectors. */
KERNEL void moments(double *x, const double *y, int n)
{
    double sum = 0, squares = 0;
    for (int i = 0; i < n; i++) { /* moments starts */
        sum += y[i];
        squares += y[i] * y[i]; /* moments ends */
    }
    x[0] = squares / sum;
}

static inline double blend(double left, double right)
{
    double sum = left + right;
    return sum * sum / (3 + sum);
}

KERNEL void nest(double *x, const double *y, int n)
{
    double carry = 0;
    for (int row = 0; row + 100 < n; row += 50) { /* outer starts */
        for (int i = 0; i < n / 10; i++)          /* nest starts */
            carry = blend(carry, y[row + i]) / 2; /* nest ends */
        x[row] = carry;                           /* outer ends */
    }
}

static inline __attribute__((always_inline)) double smooth(const double *y, int n, double weight)
{
    double level = 0;
    for (int i = 0; i < n; i++)        /* inlined starts */
        level = level * weight + y[i]; /* inlined ends */
    return level;
}

KERNEL void inlined(double *x, const double *y, int n)
{
    x[0] = smooth(y, n, 0.25);
    x[1] = smooth(y + 1, n - 1, 0.75);
}

KERNEL void choosing(double *x, const double *y, int n)
{
    double value = 1;
    for (int i = 0; i < n; i++) { /* choosing starts */
        switch ((i * few) & 7) {
        case 0:
            value += y[i];
            break;
        case 1:
            value *= 0.5;
            break;
        case 2:
            value -= 0.125;
            break;
        case 3:
            value /= 3 + y[i];
            break;
        case 4:
            value = value * value;
            break;
        case 5:
            value = 1 - value;
            break;
        case 6:
            value = value * 0.25 + y[i];
            break;
        case 7:
            value /= 7;
            break;
        }
        x[i] = value; /* choosing ends */
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int is_wanted(const char *name, char **names)
{
    int wanted = !*names;
    for (; *names; names++)
        wanted |= !strcmp(name, *names);
    return wanted;
}

#define RUN(kernel, ...)                                                                           \
    if (is_wanted(#kernel, argv + 2)) {                                                            \
        double start = now();                                                                      \
        while (now() - start < atof(argv[1]))                                                      \
            for (int step = 0; step < 500; step++)                                                 \
                kernel(__VA_ARGS__);                                                               \
        printf(#kernel " %f\n", now() - start);                                                    \
    }

double *volatile shifted = a + 1;

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    for (int i = 0; i < size; i++)
        b[i] = c[i] = 1.0 / (i + 2);
    RUN(triad, a, b, c, size)
    RUN(chain, a, b, size)
    RUN(aliased, shifted, a, size - 1)
    RUN(integers, numbers, size)
    RUN(hashing, numbers, size)
    RUN(calling, a, b, size)
    RUN(moments, a, b, size)
    RUN(nest, a, b, size)
    RUN(inlined, a, b, size)
    RUN(choosing, a, b, size)
    return 0;
}
