// Time in each kind of C++ function.
#include "symbols_spin.h"

namespace
{
struct cell {
    double value;

    NOINLINE void operator+=(double x)
    {
        SPIN(x, 0.1);
        value += x;
    }
};

// Runs once inlined and once through a pointer.
__attribute__((always_inline)) inline double both(double x)
{
    SPIN(x, 0.2);
    return x;
}
} // namespace

namespace mesh
{
template <typename T> struct grid {
    NOINLINE static T sweep(T x)
    {
        SPIN(x, T(0.3));
        return x;
    }
};

NOINLINE double scale(double x)
{
    SPIN(x, 0.4);
    return x;
}

NOINLINE double scale(double x, double y)
{
    SPIN(x, 0.6);
    return x + y;
}

NOINLINE double relax(double start)
{
    double sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    {
        double x = start;
        SPIN(x, 0.7);
        sum += x;
    }
    return sum;
}
} // namespace mesh

int main(int argc, char **)
{
    auto lambda = [](double x) NOINLINE { // LAMBDA
        SPIN(x, 0.8);
        return x;
    };
    double (*volatile pointer)(double) = both;
    cell total{lambda(both(pointer(argc)))};
    total += mesh::grid<double>::sweep(argc) + mesh::grid<float>::sweep(argc);
    return mesh::relax(mesh::scale(mesh::scale(total.value), argc)) < 0;
}
