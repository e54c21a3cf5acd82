#include "html.h"

struct error *html_run(const struct options *options, const struct launch *launch, bool unicode)
{
    (void)options, (void)launch, (void)unicode;
    return error_new("--html is not written yet");
}
