/* All the waits of a run, traced to their causes. Views that need them keep one of these. */
#ifndef RANKPROF_ANALYSIS_WAITING_H
#define RANKPROF_ANALYSIS_WAITING_H

#include "analysis/delay.h"
#include "profile/profile.h"

enum trace_use {
    TRACE_USED, /* if the profile has a timeline and reads all ranks */
    TRACE_USED_IF_QUICK,
    TRACE_UNUSED,
};

/* All zeroes is ready for the first rank. */
struct waiting {
    struct waiting *shared; /* if set, this one ignores ranks, and borrows that one's results */
    enum trace_use trace_use;
    bool concluded;
    size_t ranks;
    struct mpi_waits *mpi;
    struct openmp_waits *openmp;
    struct course *course;
    char *trace_unused; /* why, in a clause; or NULL */

    /* Set by waiting_conclude, for the selected ranks and threads. */
    struct delays delays;          /* costliest first; they add up to all the waiting */
    struct thread_waits by_thread; /* those of MPI again; a key can repeat */
    bool from_trace;               /* every instance was measured */
    double network_s;              /* what an ideal one would save, by a replay; or NAN */
    /* Of the calls that communicate, so without MPI_Init. Both are NAN if waiting was not told
     * from transfer, as with --time, one rank of many, or an older profile. */
    double mpi_wait_s, mpi_transfer_s;
    double mpi_carried_s;    /* of the estimated waiting, what the transfers of others caused */
    const char *mpi_unknown; /* why, in a clause; NULL if it was told or there is no MPI */
    bool mpi_is_estimate;    /* much of the waiting was found without a common clock */
};

/* A rank that is not selected can still be a cause, so it helps to be given all. */
MUST_USE struct error *waiting_add(struct waiting *waiting, struct profile *profile,
                                   const struct slice *slice);
MUST_USE struct error *waiting_conclude(struct waiting *waiting, struct profile *profile);
void waiting_deinit(struct waiting *waiting);

MUST_USE struct error *waiting_warn_of_unreturned(struct profile *profile,
                                                  const struct slice *slice);

/* As in JSON, such as "late_sender". */
const char *wait_kind_name(enum wait_kind kind);

/*
 * For people, set as text_set does; code_label must have run.
 *
 *     wait:  "waiting in MPI_Allreduce at solver.f90:88"
 *     cause: "caused by ranks 0-3 spending longer in apply_boundary, bc.f90:41"
 */
MUST_USE struct error *delay_describe(const struct delay *delay, const struct profile *profile,
                                      char **wait, char **cause);

#endif
