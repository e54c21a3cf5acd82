/* Two functions whose frames are easy to misjudge when clang 14 compiles them. */
#include "work.h"

#define FOUR(x) x x x x
#define TIMES_256(x) FOUR(FOUR(FOUR(FOUR(x))))

static volatile long sink;
static volatile unsigned char codes[64];

NOINLINE static void note(long value)
{
    sink = value;
}

/* Has a frame and a stale link register, and so many values that its switch jumps by x16. */
NOINLINE long switches(long turns, const long *start)
{
    note(turns);
    long a = start[0], b = start[1], c = start[2], d = start[3];
    for (long turn = 0; turn < turns; turn++) {
        switch (codes[turn & 63]) {
        case 0:
            a |= b;
            break;
        case 1:
            b ^= c;
            break;
        case 2:
            c &= d;
            break;
        case 3:
            d ^= a;
            break;
        case 4:
            a ^= d >> 1;
            break;
        case 5:
            b |= c;
            break;
        default:
            break;
        }
    }
    return a + b + c + d;
}

/* Only the call has a frame, but the CFI for it lasts through the long block that follows. */
NOINLINE double frameless(double x)
{
    if (__builtin_expect(x > 1e6, 1))
        note(1);
    TIMES_256(x = x * x * 0.25 + 0.5;)
    return x;
}

NOINLINE static void driver(double x)
{
    sink = switches(500000, (long[]){1, 2, 3, 4});
    for (int i = 0; i < 8000; i++)
        x = frameless(x);
    sink = (long)x;
}

int main(int count, char **words)
{
    (void)words;
    for (int i = 0; i < 64; i++)
        codes[i] = (unsigned char)(i % 6);
    driver(count);
    return 0;
}
