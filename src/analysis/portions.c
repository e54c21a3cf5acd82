#include "analysis/portions.h"

#include <math.h>

#include "base/scope.h"

/* A ratio is withheld if its standard error is a larger part of it than this. */
#define MOST_RELATIVE_ERROR 0.15
/* Or if its two sides differ by more than this in how much of them has no call path. */
#define NOTABLE_UNSAMPLED 0.1
#define MOSTLY_UNSAMPLED 0.5

void portion_deinit(struct portion *portion)
{
    estimates_deinit(&portion->estimates);
}

static struct error *visit(struct portion *portion, const struct slice *slice,
                           const struct readings *source)
{
    size_t count = slice->readings.list.count;
    portion->visits++;
    if (count > portion->estimates.count)
        TRY(estimates_resize(&portion->estimates, count));
    for (size_t i = 0; i < count; i++) {
        struct estimate *estimate = &portion->estimates.items[i];
        estimate->accounted += source->list.items[i].accounted > 0;
        estimate->placed |= source->list.items[i].measured && slice->readings.list.items[i].placed;
    }
    return NULL;
}

struct error *portion_add_measured_cost(struct portion *portion, const struct measures *measures,
                                        const struct slice *slice, const struct cost *cost)
{
    const struct readings *source = &slice->threads.items[cost->thread].readings;
    TRY(visit(portion, slice, source));
    if (!cost->timer && cost->path != PATH_UNSAMPLED)
        return NULL;
    for (size_t i = 0; i < source->list.count; i++) {
        struct estimate *estimate = &portion->estimates.items[i];
        if (!source->list.items[i].measured || !measure_is_rate(&measures->list.items[i]))
            continue;
        estimate->below += cost->seconds;
        if (cost->stratum.samples > 0)
            estimate->below_variance +=
                cost->seconds * cost->stratum.seconds / cost->stratum.samples;
    }
    return NULL;
}

/* Samples are taken as independent. That overstates the error of a row with most of them, but does
 * not make a thread's only sample look exact. */
struct error *portion_add_hit(struct portion *portion, const struct slice *slice,
                              const struct hit *hit)
{
    const struct factor *factors = slice_factors(slice, hit->counter);
    TRY(visit(portion, slice, hit->source));
    for (size_t i = 0; i < hit->source->list.count; i++) {
        struct estimate *estimate = &portion->estimates.items[i];
        struct factor factor = factors[i];
        if (!hit->source->list.items[i].measured)
            continue;
        estimate->above += factor.above * hit->count;
        estimate->below += factor.below * hit->count;
        estimate->above_variance += factor.above * factor.above * hit->variance;
        estimate->below_variance += factor.below * factor.below * hit->variance;
        estimate->samples += factor.above != 0 ? hit->samples : 0;
    }
    return NULL;
}

void coverage_deinit(struct coverage *coverage)
{
    portion_deinit(&coverage->all);
    portion_deinit(&coverage->unsampled);
}

struct error *coverage_add(struct coverage *coverage, const struct measures *measures,
                           const struct slice *slice)
{
    if (!slice->readings.list.count)
        return NULL;
    vector_for_each (cost, &slice->costs) {
        TRY(portion_add_cost(&coverage->all, measures, slice, cost));
        if (cost->path == PATH_UNSAMPLED)
            TRY(portion_add_cost(&coverage->unsampled, measures, slice, cost));
    }
    vector_for_each (hit, &slice->hits) {
        TRY(portion_add_hit(&coverage->all, slice, hit));
        if (hit->path == PATH_UNSAMPLED)
            TRY(portion_add_hit(&coverage->unsampled, slice, hit));
    }
    return NULL;
}

static struct estimate estimate_of(const struct portion *portion, size_t index)
{
    const struct estimates *estimates = &portion->estimates;
    return index < estimates->count ? estimates->items[index] : (struct estimate){0};
}

/* NAN for a side that never occurred. */
static struct factor unsampled_shares(const struct coverage *coverage, size_t index)
{
    struct estimate all = estimate_of(&coverage->all, index);
    struct estimate part = estimate_of(&coverage->unsampled, index);
    return (struct factor){all.above > 0 ? part.above / all.above : NAN,
                           all.below > 0 ? part.below / all.below : NAN};
}

struct error *coverage_warn(const struct coverage *coverage, struct profile *profile)
{
    AUTO(remark_list) struct remark_list list = {0};
    const struct measure_list *measures = &profile->measures.list;
    for (size_t i = 0; i < measures->count; i++)
        if (!measures->items[i].metric && unsampled_shares(coverage, i).above > NOTABLE_UNSAMPLED)
            TRY(remark_list_add(&list, measures->items[i].name,
                                "over %.0f%% of the count is in [not sampled], so other rows are "
                                "too low",
                                100 * NOTABLE_UNSAMPLED));
    return quality_warn_of_events(&profile->quality, &list);
}

/* INFINITY with no samples. */
static double relative_variance(double value, double variance)
{
    return value > 0 && variance > 0 ? variance / (value * value) : INFINITY;
}

static void set_ratio(struct figure *figure, const struct measure *measure,
                      struct estimate estimate, const struct coverage *coverage, size_t index)
{
    struct estimate all = estimate_of(&coverage->all, index);
    struct factor unsampled = unsampled_shares(coverage, index);
    /* What never occurred in the whole selection needs no samples to be 0 in each row. */
    bool never = all.above == 0 && all.above_variance == 0;
    double error = sqrt(relative_variance(estimate.below, estimate.below_variance) +
                        (never ? 0 : relative_variance(estimate.above, estimate.above_variance)));
    if (error > MOST_RELATIVE_ERROR || fabs(unsampled.above - unsampled.below) > NOTABLE_UNSAMPLED)
        return;
    figure->value = measure_value(measure, estimate.above, estimate.below);
    figure->error = error * figure->value;
}

struct error *portion_add_figures(const struct portion *portion, uint32_t function,
                                  const struct coverage *coverage, const struct analysis *analysis,
                                  struct table *table)
{
    const struct measures *measures = &analysis->question.profile->measures;
    for (size_t i = 0; i < measures->list.count; i++) {
        const struct measure *measure = &measures->list.items[i];
        struct estimate estimate = estimate_of(portion, i);
        struct reading whole = readings_get(&analysis->readings, i);
        struct figure figure = figure_of_reading(measures, &analysis->readings, i);
        /* A function that only calls others could have run in any thread. */
        bool known = portion->visits ? estimate.placed : whole.placed && figure.partial == 0;
        /* Where the kernel's time has no call path, its events were not counted either. */
        if (function == PATH_KERNEL)
            known = false;
        if (function == PATH_UNSAMPLED)
            known |= estimate.above != 0;
        else if (!measure->metric && estimate.samples == 0 &&
                 unsampled_shares(coverage, i).above > MOSTLY_UNSAMPLED)
            known = false; /* its events may all be among those */

        figure.value = NAN;
        if (known && measure->metric) {
            set_ratio(&figure, measure, estimate, coverage, i);
        } else if (known) {
            figure.value = measure_value(measure, estimate.above, 0);
            figure.error = sqrt(estimate.above_variance);
            figure.samples = estimate.samples;
        }
        figure.partial = estimate.accounted < portion->visits;
        if (isnan(figure.value))
            figure.counted = figure.partial = NAN;
        TRY(table_add_figure(table, figure));
    }
    return NULL;
}
