/* --diff and --scaling: reads two launches and prints their comparison. */
#ifndef RANKPROF_PROF_REPORT_DIFF_H
#define RANKPROF_PROF_REPORT_DIFF_H

#include "printer.h"

/* Sets `*regressed` if the gate of --fail-above failed. */
MUST_USE struct error *diff_run(struct printer *printer, bool *regressed);

#endif
