/* Sees libgomp's tasks begin and end. It copies their data, so only their function can be ours. */
#ifndef RANKPROF_PROBE_OPENMP_TASKS_H
#define RANKPROF_PROBE_OPENMP_TASKS_H

#include "probe/functions.h"

/* A function that runs this one as a task. Beyond 512 of them, this one itself. */
word openmp_task_for(word body);

#endif
