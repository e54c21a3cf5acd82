#include "record/account.h"

static uint64_t share_of(uint64_t whole, uint64_t part, uint64_t other_part)
{
    return part ? MIN((uint64_t)((double)whole * (double)part / (double)(part + other_part)), whole)
                : 0;
}

static uint64_t kernel_ns(const struct account *account, const struct sampling *sampling)
{
    /* Where we see both modes our own split is the finer one, and agrees with the call paths. */
    uint64_t samples = account->user_samples + account->kernel_samples;
    if (sampling->kernel && !account->lossy && samples * sampling->period_ns > account->cpu_ns / 2)
        return share_of(account->cpu_ns, account->kernel_samples, account->user_samples);
    return share_of(account->cpu_ns, account->ticked_kernel_ns, account->ticked_user_ns);
}

/* User time that the samples fall short of. With nothing lost, that is mostly rounding. */
static uint64_t shortfall_ns(const struct account *account, const struct sampling *sampling)
{
    return subtract_or_zero(account->cpu_ns - kernel_ns(account, sampling),
                            account->user_samples * sampling->period_ns);
}

struct rank_ledger account_ledger(const struct account *account, const struct sampling *sampling,
                                  uint64_t wall_ns)
{
    struct rank_ledger ledger;
    uint64_t *ns = ledger.ns, shortfall = shortfall_ns(account, sampling);
    ns[RANK_KERNEL] = kernel_ns(account, sampling);
    ns[RANK_UNSAMPLED] = account->lossy || !account->user_samples
                             ? shortfall
                             : MIN(shortfall, account->unwatched_ns);
    ns[RANK_USER] = account->cpu_ns - ns[RANK_KERNEL] - ns[RANK_UNSAMPLED];
    uint64_t off_cpu = subtract_or_zero(wall_ns, account->cpu_ns);
    ns[RANK_RUNQUEUE] = MIN(account->runqueue_ns + account->stolen_ns, off_cpu);
    ns[RANK_BLOCKED] = off_cpu - ns[RANK_RUNQUEUE];
    return ledger;
}

uint64_t account_lost_samples(const struct account *account, const struct sampling *sampling)
{
    if (!account->lossy || !sampling->period_ns)
        return 0;
    /* The kernel's count includes other records, and is missing if the thread ended first. */
    return subtract_or_zero(shortfall_ns(account, sampling), account->unwatched_ns) /
           sampling->period_ns;
}
