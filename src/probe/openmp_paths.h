/* The call path that opens a region, in the few nanoseconds that a region can spare. */
#ifndef RANKPROF_PROBE_OPENMP_PATHS_H
#define RANKPROF_PROBE_OPENMP_PATHS_H

#include "probe/openmp_member.h"

/* Loads the unwinder for the runtime that holds this address. Without one, paths are unknown. */
void paths_prepare(void *runtime);

/* At its thread's end. The paths stay in the lane. */
void openmp_paths_forget(struct member *member);

/* The path from the thread's start to the return address `caller`, stored in its lane; or
 * OPENMP_UNKNOWN_PATH. `stack` is an address in the calling frame. Keeps errno. */
uint32_t openmp_path(struct member *member, word caller, word stack);

#endif
