/* Tells which named regions a sample was in. */
#ifndef RANKPROF_RECORD_REGIONS_SAMPLES_H
#define RANKPROF_RECORD_REGIONS_SAMPLES_H

#include "record/recording.h"

/* The node of a walk in one of the probe's contexts. */
MUST_USE struct error *regions_add_path(struct recording *recording, const struct walk *walk,
                                        uint32_t context, uint32_t *node);

#endif
