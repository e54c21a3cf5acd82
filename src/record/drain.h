/* Empties the rings into the recording. */
#ifndef RANKPROF_RECORD_DRAIN_H
#define RANKPROF_RECORD_DRAIN_H

#include "record/recording.h"

MUST_USE struct error *drain_rings(struct recording *recording);

#endif
