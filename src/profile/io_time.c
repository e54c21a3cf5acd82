/* Sets the time in file I/O apart from the other kinds. */
#include "profile/slice.h"

struct error *slice_time_io(struct slice *slice, struct code *code,
                            const struct selection *selection)
{
    (void)slice, (void)code, (void)selection;
    return NULL;
}
