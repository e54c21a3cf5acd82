/* Tests copy this to odd places, and rewrite the comment on its hot line. */
#include "work.h"

NOINLINE static void 計算(void)
{
    BURN(0.15); /* the hot line */
}

NOINLINE static void plain(void)
{
    BURN(0.05);
}

int main(void)
{
    計算();
    plain();
    return 0;
}
