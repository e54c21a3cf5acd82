#include "record/account.h"

#define TICK_ROUNDING (10 * MILLISECOND)

static uint64_t share_of(uint64_t whole, uint64_t part, uint64_t other_part)
{
    return part ? MIN((uint64_t)((double)whole * (double)part / (double)(part + other_part)), whole)
                : 0;
}

/* Our timer gives the better split: under load, the kernel's ticks can be a tenth out. */
static uint64_t kernel_ns(const struct account *account, const struct sampling *sampling)
{
    uint64_t ticked = share_of(account->cpu_ns, account->ticked_kernel_ns, account->ticked_user_ns);
    uint64_t sampled_ns = (account->user_samples + account->kernel_samples) * sampling->period_ns;
    if (account->lossy || !sampling->period_ns)
        return ticked;
    if (sampling->kernel)
        return sampled_ns > account->cpu_ns / 2
                   ? share_of(account->cpu_ns, account->kernel_samples, account->user_samples)
                   : ticked;
    /* Samples that fall in the kernel are dropped without a word. A timer that fires late drops
     * some too, so the ticks must roughly agree. */
    uint64_t dropped =
        subtract_or_zero(account->cpu_ns, sampled_ns + sampling->period_ns + account->unwatched_ns);
    return MIN(MAX(dropped, ticked / 2), 2 * ticked + TICK_ROUNDING);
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
    if (!account->lossy || account->refused || !sampling->period_ns)
        return 0;
    /* The kernel's count includes other records, and is missing if the thread ended first. */
    return subtract_or_zero(shortfall_ns(account, sampling), account->unwatched_ns) /
           sampling->period_ns;
}
