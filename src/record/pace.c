#include "record/pace.h"

#include "base/numbers.h"

#define CREDIT_AFTER_CHANGE 32
/* A change drops the period under way: half a sample in this many. */
#define LEAST_STRETCH 64
#define MAX_PERIOD 2147483647 /* a prime, and what every PMU can do */

static bool is_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor += 1 + divisor % 2)
        if (number % divisor == 0)
            return false;
    return true;
}

static void draw_period(struct pace *pace, double wanted)
{
    pace->wanted_period = (uint64_t)MIN(MAX(wanted, 1), MAX_PERIOD);
    uint64_t more = random_below(&pace->random, pace->wanted_period / 4 + 1);
    for (pace->period = MIN(pace->wanted_period + more, MAX_PERIOD); !is_prime(pace->period);)
        pace->period++;
    pace->drawn_at = pace->samples;
}

static double allowed(const struct pace *pace, uint64_t ns)
{
    return pace->rate * (double)ns / (double)SECOND;
}

struct pace pace_start(uint64_t period, uint64_t least_period, double rate, uint64_t seed)
{
    struct pace pace = {
        .least_period = least_period, .random = seed, .rate = rate, .credit = PACE_BURST};
    draw_period(&pace, (double)period);
    return pace;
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

bool pace_review(struct pace *pace, uint64_t count)
{
    if (pace->credit >= 0) {
        if (pace->samples < pace->drawn_at + LEAST_STRETCH)
            return false;
        draw_period(pace, (double)pace->wanted_period);
        return true;
    }
    double events = (double)subtract_or_zero(count, pace->window_count);
    double samples = allowed(pace, MAX(subtract_or_zero(pace->sampled_ns, pace->window_ns), 1));
    draw_period(pace, MAX(events / samples, 1.25 * (double)pace->wanted_period + 1));
    pace->credit = CREDIT_AFTER_CHANGE;
    pace->window_count = count;
    pace->window_ns = pace->sampled_ns;
    return true;
}

bool pace_speed_up(struct pace *pace, uint64_t count, uint64_t ns)
{
    /* The whole run's mean, since a quiet phase is worth few samples and may end at any time. */
    double samples = allowed(pace, ns);
    if (samples <= (double)pace->samples)
        return false;
    double wanted = MAX((double)count / samples, (double)pace->least_period);
    if (wanted > (double)pace->wanted_period / 2)
        return false;
    draw_period(pace, wanted);
    return true;
}
