/* Tells of each sample what its thread was doing in OpenMP's terms. */
#ifndef RANKPROF_RECORD_OPENMP_TAGS_H
#define RANKPROF_RECORD_OPENMP_TAGS_H

#include "record/recording.h"

/* A thread's place at some moment. Its path is for openmp_graft. */
struct openmp_moment {
    bool is_tagged; /* false outside regions */
    struct openmp_place place;
};

MUST_USE struct error *openmp_moment_of(struct recording *recording, struct thread *thread,
                                        uint64_t time_ns, struct openmp_moment *moment);

/* Follows the recording_add of that moment's sample. */
MUST_USE struct error *openmp_tag(struct recording *recording, const struct thread *thread,
                                  struct openmp_moment moment, uint32_t node,
                                  enum rank_metric metric, uint64_t value_ns);

/* After a drain, and before ended threads are let go. */
MUST_USE struct error *openmp_catch_up(struct recording *recording);

#endif
