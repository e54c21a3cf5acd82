/* Turns the OpenMP probe's addresses into constructs and call paths, while the process lives. */
#ifndef RANKPROF_RECORD_OPENMP_CODE_H
#define RANKPROF_RECORD_OPENMP_CODE_H

#include "record/recording.h"

/* Gives the lane's new rows their constructs. */
MUST_USE struct error *openmp_name_rows(struct recording *recording, struct openmp_view *view);

/* Hangs the walk just made, of a worker, below the path that opened its region. */
MUST_USE struct error *openmp_graft(struct recording *recording, struct process *process,
                                    uint32_t path);

/* The node of that path itself. The process can be NULL. */
MUST_USE struct error *openmp_path_node(struct recording *recording, struct process *process,
                                        uint32_t path, uint32_t *node);

#endif
