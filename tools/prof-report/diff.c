#include "diff.h"

struct error *diff_run(struct printer *printer, bool *regressed)
{
    (void)printer, (void)regressed;
    return error_new("--diff is not written yet");
}
