/* Tells which named regions a sample was in. */
#ifndef RANKPROF_RECORD_REGIONS_SAMPLES_H
#define RANKPROF_RECORD_REGIONS_SAMPLES_H

#include "record/openmp_tags.h"

/* The probe's context of a thread at a time. An idle worker is in that of its last opener. */
uint32_t regions_context_at(struct recording *recording, const struct thread *thread,
                            struct openmp_moment moment, uint64_t time_ns);

/* The node of a walk in one of the probe's contexts. */
MUST_USE struct error *regions_add_path(struct recording *recording, const struct walk *walk,
                                        uint32_t context, uint32_t *node);

#endif
