// Functions that share a name.
#include "work.h"

namespace grid
{
NOINLINE void step(int)
{
    BURN(0.02); // of int
}

NOINLINE void step(double)
{
    BURN(0.02); // of double
}

NOINLINE void solve()
{
    BURN(0.02);
}
} // namespace grid

NOINLINE void solve()
{
    BURN(0.02); // outside
    grid::solve();
    STAY;
}

template <class T> NOINLINE void fill()
{
    for (double until = cpu_s() + 0.01 * sizeof(T) / 4; cpu_s() < until;)
        TURNS(20000 * static_cast<long>(sizeof(T))); // of both
}

namespace left
{
template <class T> NOINLINE void copy()
{
    BURN(0.005 * sizeof(T));
}
} // namespace left

namespace right
{
NOINLINE void copy()
{
    BURN(0.02);
}
} // namespace right

int main(int argc, char **)
{
    grid::step(argc);
    grid::step(0.5 * argc);
    solve();
    fill<float>();
    fill<double>();
    left::copy<float>();
    left::copy<double>();
    right::copy();
}
