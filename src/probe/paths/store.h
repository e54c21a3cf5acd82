/* Gives each path an id. Any thread of any process may stop or die at any point in here. */
#ifndef RANKPROF_PROBE_PATHS_STORE_H
#define RANKPROF_PROBE_PATHS_STORE_H

#include "probe/paths/climb.h"

/* The id of the calling thread's stack. `climb` needs `known` and `edition`. The memory holds
 * `word_limit` words. */
uint32_t path_store(struct climb *climb, struct path_setting setting, uint32_t word_limit);

#endif
