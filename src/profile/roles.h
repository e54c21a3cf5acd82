/* Numbers a rank's threads, and tells those that do the program's work from those that stand by. */
#ifndef RANKPROF_PROFILE_ROLES_H
#define RANKPROF_PROFILE_ROLES_H

#include "profile/code.h"

enum role {
    ROLE_MAIN,   /* the first thread of the process with the most CPU time */
    ROLE_WORKER, /* another thread of that process */
    ROLE_OTHER_PROCESS,
    ROLE_MPI_HELPER,
    ROLE_IDLE_POOL,      /* started by a library such as OpenBLAS, and hardly used */
    ROLE_HELPER_PROCESS, /* in a process that mostly waits, such as a wrapper script */
};

const char *role_name(enum role role);

static inline bool role_is_helper(enum role role)
{
    return role >= ROLE_MPI_HELPER;
}

struct cast_member {
    const struct rank_thread *thread;
    enum role role;
    bool is_opener; /* of OpenMP regions, anywhere in the run */
};

DEFINE_VECTOR(cast, struct cast_member);

/* Fills an empty cast in the order of thread numbers. `paths` is from code_add_rank. */
MUST_USE struct error *cast_assign(struct cast *cast, const struct rank *rank,
                                   const struct code *code, const struct u32_vector *paths);

static inline uint64_t ledger_ns(const struct rank_ledger *ledger)
{
    uint64_t sum = 0;
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        sum += ledger->ns[state];
    return sum;
}

static inline uint64_t ledger_cpu_ns(const struct rank_ledger *ledger)
{
    return ledger->ns[RANK_USER] + ledger->ns[RANK_KERNEL] + ledger->ns[RANK_UNSAMPLED];
}

#endif
