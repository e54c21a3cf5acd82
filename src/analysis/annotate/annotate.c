#include "analysis/analysis.h"

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    (void)analysis, (void)slice;
    return error_new("--annotate is not written yet");
}

const struct view annotate_view = {
    .columns = (const struct column[]){{0}}, .state_size = 1, .add = add};
