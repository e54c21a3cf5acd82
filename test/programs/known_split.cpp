// The C++ twin of known_split.c: a method, a template and an inlined function.
#include "work.h"

static double first_s, second_s, light_s, library_s;
static long first_turns;
static char buffer[1 << 16];
static int (*volatile compare)(const void *, const void *, size_t) = memcmp;

namespace physics
{
struct Solver {
    NOINLINE void heavy();
};

void Solver::heavy()
{
    TIMED(first_s, TURNS(first_turns)); // first
    TIMED(second_s, TURNS(400000));     // second
}

template <int Turns> __attribute__((always_inline)) inline void light()
{
    TIMED(light_s, TURNS(Turns)); // third
}
} // namespace physics

NOINLINE static void delegate()
{
    TIMED(library_s, TURNS(400) compare(buffer, buffer + (1 << 15), 1 << 15)); // library call
}

int main()
{
    physics::Solver solver;
    FOR_CPU(1.0)
    {
        first_turns = (long)(800000 + 400000 * next_draw());
        solver.heavy();
        physics::light<300000>();
        delegate();
    }
    tell("first", first_s);
    tell("second", second_s);
    tell("third", light_s);
    tell("library", library_s);
    tell("total", cpu_s());
}
