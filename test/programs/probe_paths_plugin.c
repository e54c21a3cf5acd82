/* Two builds have the same code at the same places, under other lines. */
#include "probe_paths_library.h"

#ifndef SECOND
int plugin(void)
{
    put(101); /* first plugin */
    return 1;
}
#else
int plugin(void)
{
    put(102); /* second plugin */
    return 1;
}
#endif
