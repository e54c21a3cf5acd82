/* arm_sve [BYTES]: works in frames that hold SVE vectors, after changing their length if asked. */
#include <arm_sve.h>
#include <sys/prctl.h>

#include "work.h"

NOINLINE static void below(svfloat64_t *vectors, long turns)
{
    __asm__ volatile("" : : "r"(vectors) : "memory");
    TURNS(turns);
}

NOINLINE static void scaled(long turns)
{
    svfloat64_t a, b, c;
    below(&a, turns / 2);
    below(&b, 0);
    below(&c, 0);
    TURNS(turns / 2);
}

/* Fills the stack with return addresses, for a wrong length to find. */
NOINLINE static void decoy(int depth)
{
    if (depth)
        decoy(depth - 1);
    else
        scaled(0);
    STAY;
}

NOINLINE static void often(void)
{
    decoy(60);
    scaled(300000);
    STAY;
}

NOINLINE static void seldom(void)
{
    decoy(60);
    scaled(100000);
    STAY;
}

/* And with live ones, for a length that is too great. */
NOINLINE static void nest(int depth)
{
    if (depth) {
        nest(depth - 1);
    } else {
        often();
        seldom();
    }
    STAY;
}

int main(int argc, char **argv)
{
    if (argc > 1 && prctl(PR_SVE_SET_VL, strtol(argv[1], NULL, 10)) < 0)
        return 1;
    tell("bytes", prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK);
    nest(20);
    return 0;
}
