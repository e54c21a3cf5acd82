/* The recorder's side of the probes' call paths. See probe/paths/shared.h. */
#ifndef RANKPROF_RECORD_PATHS_PATHS_H
#define RANKPROF_RECORD_PATHS_PATHS_H

#include "probe/paths/shared.h"
#include "record/preload.h"
#include "record/recording.h"

/* Beyond so many nodes for the probes, new paths keep PATH_FEW_FRAMES frames. Beyond half as many
 * again they are unknown, so that samples have room in the tree. */
#define PATHS_MAX_NODES 80000

/* The node of a path, within its regions. At any time, whatever has become of the process. Any
 * number will do: the path of PATH_NONE and of junk is one unknown frame. Several ids can have one
 * node. Overwrites the recording's walk. */
MUST_USE struct error *paths_resolve(struct recording *recording, uint32_t id, uint32_t *node);

/* The rest is for the recorder's loop. */

/* Before the program starts. NULL if no probe needs paths, or after a warning. */
struct paths *paths_begin(struct recording *recording, const struct preload *preload);

/* Tells the probes to ask no more. Takes NULL. */
void paths_end(struct paths *paths);

/* The path that opened an OpenMP worker's region can be read only while its process is known. */
void paths_catch_up(struct recording *recording);

/* Notes who is waiting, and returns whether anybody is. */
bool paths_listen(struct paths *paths);

/* Whether the rings hold nothing that the answers may depend on. If they do, take a step. */
bool paths_are_answerable(struct recording *recording);

/* Answers those that were noted. */
void paths_answer(struct recording *recording);

#endif
