#include "work.h"

static inline __attribute__((always_inline)) void helper(double seconds)
{
    BURN(seconds); /* helper's work */
} /* helper's end */
