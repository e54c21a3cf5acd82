/* --fail-above: whether the new launch is a regression. */
#include "analysis/diff/comparison.h"

#define FEWEST_SAMPLES 100
#define MAJOR_SHARE 0.05 /* of the old launch, for a function to be held to the limit by itself */

static struct error *find_obstacle(const struct comparison *comparison, char **reason)
{
    for (int side = NEW; side >= OLD; side--) {
        const struct side *own = &comparison->sides[side];
        const struct quality *quality = &own->profile.quality;
        const char *name = side == OLD ? "old" : "new";
        if (quality->partial)
            return text_set(reason, "the %s launch is partial", name);
        if (own->failed_ranks && !comparison->sides[!side].failed_ranks)
            return text_set(reason, "the program failed in the %s launch", name);
        if (quality->unsampled.count)
            return text_set(reason, "the %s launch was not sampled", name);
        if (quality->samples + quality->looks < FEWEST_SAMPLES)
            return text_set(reason,
                            "the %s launch has %zu samples, and it takes %d; run longer or raise "
                            "prof-run -F",
                            name, (size_t)(quality->samples + quality->looks), FEWEST_SAMPLES);
    }
    const char *cut_short = comparison_cut_short(comparison);
    return cut_short ? text_set(reason, "%s", cut_short) : NULL;
}

static bool is_major(const struct comparison *comparison, const struct change *change)
{
    const struct amount *all = &comparison->noise.all[OLD];
    enum part part = change_part(change);
    double waiting_s = all->parts[PART_MPI] + all->parts[PART_OPENMP] + all->parts[PART_RUNQUEUE];
    return part != PART_MPI && part != PART_OPENMP && change->expected_s > 0 &&
           change->amounts[OLD].seconds >= MAJOR_SHARE * (all->seconds - waiting_s);
}

/* Work that only moved here from another function is no loss, so the net loss is a cap. */
static struct error *find_slower_function(const struct comparison *comparison, char **reason)
{
    const struct change *worst = NULL;
    double net_s = 0, most = comparison->fail_above / 100;
    vector_for_each (change, &comparison->functions)
        net_s += change->significant ? change->excess_s : 0;
    vector_for_each (change, &comparison->functions) {
        if (change->significant && is_major(comparison, change) &&
            fmin(change->excess_s, net_s) > most * change->expected_s) {
            most = fmin(change->excess_s, net_s) / change->expected_s;
            worst = change;
        }
    }
    if (!worst || comparison->slowdown <= 0)
        return NULL;
    const struct pair *pair = &comparison->pairing.pairs.items[worst - comparison->functions.items];
    return text_set(reason, "%s is %.0f%% slower", pair_cells(pair, comparison->sides).label,
                    100 * worst->excess_s / worst->expected_s);
}

static struct error *find_regression(const struct comparison *comparison, char **reason)
{
    if (100 * comparison->slowdown > comparison->fail_above)
        return text_set(reason,
                        comparison_is_of_scaling(comparison)
                            ? "%.1f%% of the larger launch is lost to scaling"
                            : "the run is %.1f%% slower",
                        100 * comparison->slowdown);
    return comparison->same_layout ? find_slower_function(comparison, reason) : NULL;
}

/* A pass must not be taken for more than it is. */
static struct error *qualify_pass(struct comparison *comparison)
{
    double limit = comparison->fail_above / 100, rise = comparison_wall_ratio(comparison) - 1;
    if (comparison_is_of_scaling(comparison))
        rise = 1 - comparison->efficiency;
    if (rise > limit)
        return comparison_warn(comparison,
                               "--fail-above: %.1f%% of wall time was lost, but the machine or "
                               "chance can explain what is over the limit",
                               100 * rise);
    const struct change *largest = NULL;
    vector_for_each (change, &comparison->functions)
        if (!change->untested && is_major(comparison, change) &&
            (!largest || change->expected_s > largest->expected_s))
            largest = change;
    if (!largest || largest->noise_s <= limit * largest->expected_s)
        return NULL;
    return comparison_warn(comparison,
                           "--fail-above: noise would hide up to %.0f%% even in the largest "
                           "function, which is more than the limit",
                           100 * largest->noise_s / largest->expected_s);
}

struct error *gate_decide(struct comparison *comparison)
{
    char **reason = &comparison->gate_reason;
    if (isnan(comparison->fail_above))
        return NULL;
    TRY(find_obstacle(comparison, reason));
    comparison->gate = GATE_UNDECIDED;
    if (*reason)
        return NULL;
    TRY(find_regression(comparison, reason));
    comparison->gate = *reason ? GATE_FAILED : GATE_PASSED;
    return *reason ? NULL : qualify_pass(comparison);
}
