#include "analysis/diff/noise.h"

#include "base/scope.h"

#define FALSE_ALARMS 0.01 /* the chance of any in a table */

/* Standard deviations, as parts of a row's time. */
#define REBUILD_NOISE 0.02 /* alignment, and the layout of memory */
#define UNEVENNESS 0.25    /* of a shared change: not all code feels a busy machine alike */
#define REAL_CHANGES 0.5
#define KERNEL_NOISE 0.15
#define WAIT_NOISE 0.1
#define WAIT_PER_DRIFT 0.5 /* of compute time: what one rank loses, the others wait for */

/* Standard deviations, in seconds a rank. */
#define START_NOISE_S 0.001
#define WAIT_START_NOISE_S 0.01

#define CHANGED_PRIOR 0.3 /* the chance that a function really changed */
#define FEWEST_SAMPLES 10 /* for a vote */
#define FEWEST_FOR_SCATTER 4
#define MOST_CANDIDATES 256
#define OUTLIER 2.5       /* standard errors */
#define PLAIN_CHANGE 2    /* standard errors */
#define LEAST_COMMON 0.03 /* that is worth a word */
#define LEAST_SHARE 0.001 /* of the run, for a change to count */
#define ALIKE_LIMIT 0.5   /* a log: beyond it, rows that changed alike count one by one */
#define MEDIAN_DEVIATE 0.6745

struct voter {
    struct change *change;
    double log_ratio, variance;
};

DEFINE_VECTOR(voters, struct voter);

static double square(double number)
{
    return number * number;
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

double numbers_quantile(struct numbers *numbers, double quantile)
{
    numbers_sort(numbers, compare_numbers);
    return numbers->items[(size_t)(quantile * (double)(numbers->count - 1))];
}

enum part change_part(const struct change *change)
{
    const double *old = change->amounts[OLD].parts, *new = change->amounts[NEW].parts;
    enum part most = PART_COMPUTE;
    for (enum part part = 0; part < PART_COUNT; part++)
        if (old[part] + new[part] > old[most] + new[most])
            most = part;
    return most;
}

static double grain(const struct noise *noise, const struct change *change, int side)
{
    return amount_grain(&change->amounts[side], amount_grain(&noise->all[side], 0));
}

/* The relative variance that comes of running at other times than the rest. */
static double phase_variance(const struct noise *noise, const struct change *change)
{
    double sum = 0;
    for (int side = 0; side < SIDES; side++)
        sum += square(amount_apartness(&change->amounts[side], &noise->all[side]));
    return sum / SIDES * square(noise->drift);
}

static struct error *enrol(const struct noise *noise, struct change *change, struct voters *voters)
{
    struct voter voter = {change, 0, square(REBUILD_NOISE) + phase_variance(noise, change)};
    for (int side = 0; side < SIDES; side++) {
        const struct amount *amount = &change->amounts[side];
        if (amount->samples < FEWEST_SAMPLES || amount->seconds <= 0)
            return NULL;
        voter.log_ratio += (side == NEW ? 1 : -1) * log(amount->seconds);
        voter.variance += grain(noise, change, side) / amount->seconds;
    }
    return voters_push(voters, voter);
}

static double density(double distance, double variance)
{
    return exp(-square(distance) / (2 * variance)) / sqrt(variance);
}

/* How well it explains the votes that most functions share `common`, and a few changed. Each
 * function counts once, so a dominant one that was tuned does not make all others look slower. */
static double plausibility(const struct noise *noise, const struct voters *voters, double common)
{
    double sum = -log1p(square(common / noise->drift));
    vector_for_each (voter, voters) {
        double distance = voter->log_ratio - common;
        double variance = voter->variance + square(UNEVENNESS * common);
        sum += log((1 - CHANGED_PRIOR) * density(distance, variance) +
                   CHANGED_PRIOR / sqrt(variance + square(REAL_CHANGES)) /
                       (1 + square(distance / REAL_CHANGES)));
    }
    return sum;
}

static int compare_precision(const void *left, const void *right)
{
    return COMPARE(((const struct voter *)left)->variance, ((const struct voter *)right)->variance);
}

/* What must be added to the errors for half of the voters to lie within their probable error. */
static struct error *find_scatter(struct noise *noise, const struct voters *voters)
{
    AUTO(numbers) struct numbers lacks = {0};
    vector_for_each (voter, voters)
        if (voter->variance < square(2 * noise->drift))
            TRY(numbers_push(&lacks, square((voter->log_ratio - noise->common) / MEDIAN_DEVIATE) -
                                         voter->variance));
    if (lacks.count >= FEWEST_FOR_SCATTER)
        noise->scatter = fmin(sqrt(fmax(numbers_quantile(&lacks, 0.5), 0)), noise->drift);
    return NULL;
}

struct error *noise_fit(struct noise *noise, struct changes *functions)
{
    AUTO(voters) struct voters voters = {0};
    struct change small = {0};
    vector_for_each (change, functions) {
        size_t before = voters.count;
        if (change->untested || change_part(change) != PART_COMPUTE)
            continue;
        TRY(enrol(noise, change, &voters));
        bool few = change->amounts[OLD].samples + change->amounts[NEW].samples < 3 * FEWEST_SAMPLES;
        for (int side = 0; side < SIDES && few && voters.count == before; side++)
            amount_add(&small.amounts[side], &change->amounts[side]);
    }
    TRY(enrol(noise, &small, &voters));
    voters_sort(&voters, compare_precision);

    double best = plausibility(noise, &voters, 0);
    for (size_t i = 0; i < MIN(voters.count, MOST_CANDIDATES); i++) {
        double found = plausibility(noise, &voters, voters.items[i].log_ratio);
        if (found > best) {
            best = found;
            noise->common = voters.items[i].log_ratio;
        }
    }
    TRY(find_scatter(noise, &voters));
    vector_for_each (voter, &voters) {
        double variance =
            voter->variance + square(fmax(noise->scatter, UNEVENNESS * fabs(noise->common)));
        if (square(voter->log_ratio - noise->common) > square(OUTLIER) * variance)
            continue;
        voter->change->log_ratio = voter->log_ratio;
        noise->weight += voter->change->weight = 1 / variance;
        noise->weighted_sum += voter->log_ratio / variance;
        noise->voters++;
    }
    noise->common = noise->voters ? noise->weighted_sum / noise->weight : 0;
    return NULL;
}

bool noise_common_is_seen(const struct noise *noise)
{
    return noise->voters > 1 &&
           fabs(noise->common) > fmax(LEAST_COMMON, PLAIN_CHANGE / sqrt(noise->weight));
}

bool noise_common_is_real(const struct noise *noise)
{
    return noise_common_is_seen(noise) &&
           fabs(noise->common) > DRIFT_LIMIT * noise->drift + PLAIN_CHANGE / sqrt(noise->weight);
}

bool noise_common_counts(const struct noise *noise)
{
    return noise_common_is_real(noise) && fabs(noise->common) >= ALIKE_LIMIT;
}

/* The number of standard errors that chance passes, either way, with that probability. */
static double deviate(double probability)
{
    double low = 0, high = 10;
    for (int step = 0; step < 20; step++) {
        double middle = (low + high) / 2;
        *(erfc(middle / M_SQRT2) > probability ? &low : &high) = middle;
    }
    return high;
}

static double waiting_s(const struct amount *amount)
{
    return amount->parts[PART_MPI] + amount->parts[PART_OPENMP];
}

/* Waits take up what others lose to the machine, each row in proportion to its length. */
static double wait_variance(const struct noise *noise, const struct change *change)
{
    const struct amount *old = &change->amounts[OLD], *new = &change->amounts[NEW];
    double own_s = waiting_s(old) + waiting_s(new), lost_s = 0;
    if (own_s <= 0)
        return 0;
    for (int side = 0; side < SIDES; side++)
        lost_s += noise->all[side].parts[PART_RUNQUEUE] +
                  WAIT_PER_DRIFT * noise->drift * noise->all[side].parts[PART_COMPUTE];
    double part = own_s / (waiting_s(&noise->all[OLD]) + waiting_s(&noise->all[NEW]));
    return square(WAIT_NOISE) * waiting_s(old) * waiting_s(new) +
           fmin(part, 1) * square(lost_s / SIDES) + square(WAIT_START_NOISE_S * noise->ranks);
}

/* Of new - factor x old, if the row did not change; without the machine's effect on compute. */
static double own_variance(const struct noise *noise, const struct change *change, double factor)
{
    const struct amount *old = &change->amounts[OLD], *new = &change->amounts[NEW];
    double mean_s = (factor * old->seconds + new->seconds) / 2;
    double variance = mean_s * (factor * grain(noise, change, OLD) + grain(noise, change, NEW));
    variance += square(REBUILD_NOISE) * factor * old->seconds * new->seconds;
    variance += square(KERNEL_NOISE * (old->parts[PART_KERNEL] + new->parts[PART_KERNEL]) / 2);
    variance += square(noise->drift) * old->parts[PART_BLOCKED] * new->parts[PART_BLOCKED];
    variance += square((old->parts[PART_RUNQUEUE] + new->parts[PART_RUNQUEUE]) / 2);
    bool sleeps = change_part(change) == PART_BLOCKED || change_part(change) == PART_KERNEL;
    variance += square((sleeps ? WAIT_START_NOISE_S : START_NOISE_S) * noise->ranks);
    return variance + wait_variance(noise, change);
}

void noise_judge(const struct noise *noise, struct change *change, const struct change *function)
{
    const struct amount *old = &change->amounts[OLD], *new = &change->amounts[NEW];
    double whole_s = (noise->all[OLD].seconds + noise->all[NEW].seconds) / 2;
    change->expected_s = old->seconds;
    change->excess_s = new->seconds - old->seconds;
    change->noise_s = NAN;
    if (change->untested || whole_s <= 0)
        return;

    /* A row is no witness for itself. With no others, only the limits of drift are known. */
    double own_weight = function ? function->weight : 0;
    double weight = fmax(noise->weight - own_weight, 0) + 1 / square(noise->drift);
    double common = (noise->weighted_sum - (function ? own_weight * function->log_ratio : 0));
    common /= weight;
    double uneven = fmax(noise->scatter, UNEVENNESS * fabs(common));
    double machine = 1 / weight + square(uneven) + phase_variance(noise, change);
    double compute = old->parts[PART_COMPUTE] * new->parts[PART_COMPUTE];

    /* Bonferroni's correction, with each row's part of the risk in proportion to its time. */
    double errors = deviate(FALSE_ALARMS * (old->seconds + new->seconds) / 2 / whole_s);
    double raw_s = change->excess_s, raw_error = sqrt(own_variance(noise, change, 1));
    double factor = exp(common);
    double rest_s = old->seconds - old->parts[PART_COMPUTE];
    /* Waits may or may not follow the work. */
    double followed_s =
        fmin(fmax(new->seconds - factor * old->parts[PART_COMPUTE], rest_s * fmin(factor, 1)),
             rest_s * fmax(factor, 1));
    change->expected_s = factor * old->parts[PART_COMPUTE] + followed_s;
    change->excess_s = new->seconds - change->expected_s;
    change->noise_s =
        fmax(errors * sqrt(own_variance(noise, change, factor) + machine * factor * compute),
             LEAST_SHARE * whole_s);
    /* What kept its time while all else changed need not have: the others may do less work. */
    bool parted = fabs(change->excess_s) > change->noise_s;
    double to_keep_s = copysign(1, change->excess_s) * (old->seconds - change->expected_s);
    change->noise_s = fmax(change->noise_s, to_keep_s + PLAIN_CHANGE * raw_error);
    change->significant = fabs(change->excess_s) > change->noise_s;
    change->unclear = parted && !change->significant && noise_common_is_seen(noise) &&
                      !noise_common_is_real(noise);
    if (!noise_common_counts(noise))
        return;

    change->expected_s = old->seconds;
    change->excess_s = raw_s;
    change->noise_s = fmax(errors * sqrt(square(raw_error) + square(noise->drift) * compute),
                           LEAST_SHARE * whole_s);
    change->significant = fabs(raw_s) > change->noise_s;
}
