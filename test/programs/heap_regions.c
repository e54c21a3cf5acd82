/* Allocation in a named region, and while recording is paused. */
#include <rankprof.h>

#include "heap_known.h"

int main(void)
{
    rankprof_pause();
    void *mesh = used(malloc(20 * MIB)); /* while paused */
    rankprof_resume();
    rankprof_begin("solve");
    used(malloc(3 * MIB)); /* in the region */
    rankprof_end("solve");
    free(used(malloc(5 * MIB))); /* after it */
    free(mesh);
    return 0;
}
