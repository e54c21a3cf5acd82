/* --pack: finds the launch, does this process's part of the packing, and says what was packed. */
#ifndef RANKPROF_PROF_REPORT_PACK_H
#define RANKPROF_PROF_REPORT_PACK_H

#include "options.h"

/* If a signal ends the work, it removes its files and then dies of that signal. */
MUST_USE struct error *pack_run(const struct options *options, bool unicode);

#endif
