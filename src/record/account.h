/* Splits a thread's wall time into states, from the kernel's counters and what was sampled. */
#ifndef RANKPROF_RECORD_ACCOUNT_H
#define RANKPROF_RECORD_ACCOUNT_H

#include "format/rank.h"
#include "record/sampler.h"

struct account {
    uint64_t cpu_ns, runqueue_ns;
    uint64_t stolen_ns;                        /* by a hypervisor, while it had the CPU */
    uint64_t ticked_user_ns, ticked_kernel_ns; /* good for their ratio only */
    uint64_t user_samples, kernel_samples;
    uint64_t unwatched_ns; /* CPU time known to have passed with no timer on it */
    bool lossy;            /* samples may be missing beyond that */
    bool refused;          /* it has no timer, and so loses nothing */
};

/* Adds up to `wall_ns`, or to the time that the counters prove if that is more. */
struct rank_ledger account_ledger(const struct account *account, const struct sampling *sampling,
                                  uint64_t wall_ns);

uint64_t account_lost_samples(const struct account *account, const struct sampling *sampling);

#endif
