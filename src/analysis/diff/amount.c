#include "analysis/diff/amount.h"

#include <math.h>

#define VISIT_MARGIN 1.5 /* for rows that alternate with only some of the others */
#define FEWEST_MOMENTS 8

void amount_add_cost(struct amount *amount, const struct cost *cost)
{
    const struct stratum *stratum = &cost->stratum;
    amount->seconds += cost->seconds;
    amount->parts[cost->part] += cost->seconds;
    if (stratum->samples <= 0)
        return;
    amount->samples += cost_samples(cost);
    /* CPU time is compared with that of the other rows. Sleep is compared as it is, and a thread's
     * total of it is exact. */
    double open_s = cost->timer ? stratum->seconds : fmax(stratum->seconds - cost->seconds, 0);
    amount->variance += cost->seconds * open_s / stratum->samples;
}

void amount_add(struct amount *sum, const struct amount *more)
{
    sum->seconds += more->seconds;
    sum->samples += more->samples;
    sum->variance += more->variance;
    sum->visits += more->visits;
    sum->shuffled_visits += more->shuffled_visits;
    for (int part = 0; part < PART_COUNT; part++)
        sum->parts[part] += more->parts[part];
    for (int i = 0; i < AMOUNT_STRETCHES; i++)
        sum->moments[i] += more->moments[i];
}

void amount_scale(struct amount *amount, double factor)
{
    amount->seconds *= factor;
    amount->variance *= factor * factor;
    for (int part = 0; part < PART_COUNT; part++)
        amount->parts[part] *= factor;
}

/* Samples come at a steady rate. Of a long visit only the two ends are uncertain. */
double amount_grain(const struct amount *amount, double otherwise)
{
    if (amount->seconds <= 0)
        return otherwise;
    double effect = VISIT_MARGIN * (amount->visits + 1) / (amount->shuffled_visits + 1);
    return fmin(effect, 1) * amount->variance / amount->seconds;
}

double amount_apartness(const struct amount *amount, const struct amount *all)
{
    double own = 0, whole = 0, squares = 0;
    for (int i = 0; i < AMOUNT_STRETCHES; i++) {
        own += amount->moments[i];
        whole += all->moments[i];
    }
    if (own < FEWEST_MOMENTS)
        return 0;
    for (int i = 0; i < AMOUNT_STRETCHES; i++) {
        double here = amount->moments[i] / own, usual = all->moments[i] / whole;
        double by_chance = here * (1 - here) * (1 / own - 1 / whole);
        squares += (here - usual) * (here - usual) - by_chance;
    }
    return sqrt(fmax(squares, 0));
}
