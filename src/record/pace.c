#include "record/pace.h"

#include "base/numbers.h"

#define CREDIT_AFTER_CHANGE 32
#define MAX_PERIOD 2147483647 /* a prime, and what every PMU can do */

static bool is_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor += 1 + divisor % 2)
        if (number % divisor == 0)
            return false;
    return true;
}

static uint64_t period_from(double least)
{
    uint64_t period = (uint64_t)MIN(MAX(least, 1), MAX_PERIOD);
    while (!is_prime(period))
        period++;
    return period;
}

static double allowed(const struct pace *pace, uint64_t ns)
{
    return pace->rate * (double)ns / (double)SECOND;
}

struct pace pace_start(uint64_t period, uint64_t least_period, double rate)
{
    return (struct pace){period_from((double)period), least_period, rate, .credit = PACE_BURST};
}

void pace_add_sample(struct pace *pace, uint64_t count, uint64_t ns)
{
    pace->credit += allowed(pace, subtract_or_zero(ns, pace->sampled_ns));
    if (pace->credit >= PACE_BURST) {
        pace->credit = PACE_BURST;
        pace->window_count = count;
        pace->window_ns = ns;
    }
    pace->credit--;
    pace->samples++;
    pace->sampled_ns = ns;
}

bool pace_slow_down(struct pace *pace, uint64_t count)
{
    if (pace->credit >= 0)
        return false;
    double events = (double)subtract_or_zero(count, pace->window_count);
    double samples = allowed(pace, MAX(subtract_or_zero(pace->sampled_ns, pace->window_ns), 1));
    uint64_t before = pace->period;
    pace->period = period_from(MAX(1.05 * events / samples, 1.25 * (double)before));
    pace->credit = CREDIT_AFTER_CHANGE;
    pace->window_count = count;
    pace->window_ns = pace->sampled_ns;
    return pace->period != before;
}

bool pace_speed_up(struct pace *pace, uint64_t count, uint64_t ns)
{
    /* The whole run's mean, since a quiet phase is worth few samples and may end at any time. */
    double samples = allowed(pace, ns);
    if (samples <= (double)pace->samples)
        return false;
    double wanted = MAX((double)count / samples, (double)pace->least_period);
    if (wanted > (double)pace->period / 2)
        return false;
    pace->period = period_from(wanted);
    return true;
}
