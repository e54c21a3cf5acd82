/* What works on this machine, and how to fix the rest. Each answer comes from trying it. */
#ifndef RANKPROF_RECORD_CHECK_H
#define RANKPROF_RECORD_CHECK_H

#include <stdio.h>

#include "record/job.h"

/* Prints a line for each part. False if no useful profile could be recorded. */
bool check_machine(const struct job *job, FILE *out);

#endif
