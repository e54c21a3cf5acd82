/* --html: reads a launch and writes its page. */
#ifndef RANKPROF_PROF_REPORT_HTML_H
#define RANKPROF_PROF_REPORT_HTML_H

#include "options.h"

MUST_USE struct error *html_run(const struct options *options, const struct launch *launch,
                                bool unicode);

#endif
