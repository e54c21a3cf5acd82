/* prof-report --export, for all formats but folded stacks, which are printed like a table. */
#ifndef RANKPROF_PROF_REPORT_EXPORTING_H
#define RANKPROF_PROF_REPORT_EXPORTING_H

#include "options.h"

MUST_USE struct error *exporting_run(const struct options *options, const struct launch *launch,
                                     bool unicode);

#endif
