/* Puts a rank's frames and nodes in the order that takes the least room in its file. */
#ifndef RANKPROF_RECORD_RENUMBER_H
#define RANKPROF_RECORD_RENUMBER_H

#include "format/rank.h"

/* Frames go by address, and nodes depth first. Numbers that are kept outside the rank lose their
 * meaning, so nothing can be recorded afterwards. On failure the rank is unchanged. */
MUST_USE struct error *rank_renumber(struct rank *rank);

#endif
