/*
 * The sampling period of one counter on one thread. The kernel's frequency mode would do, but it
 * drops the period under way whenever the rate falls, which slights events that come in bursts.
 * So the period is fixed for a stretch of samples. Any one period is in step with some loop, so
 * each stretch draws its own at random.
 */
#ifndef RANKPROF_RECORD_PACE_H
#define RANKPROF_RECORD_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* Samples that may come faster than the rate, before the period grows. */
#define PACE_BURST 256

/* Counts and times are the thread's totals so far. Times are those on a CPU. */
struct pace {
    uint64_t period; /* a prime or 1, up to a quarter above `wanted_period` */
    uint64_t wanted_period, least_period;
    uint64_t random;
    uint64_t drawn_at; /* the number of samples then */
    double rate;       /* samples a second that it may take */
    double credit;
    uint64_t samples, sampled_ns;
    uint64_t window_count, window_ns; /* since when credit has been spent */
};

struct pace pace_start(uint64_t period, uint64_t least_period, double rate, uint64_t seed);

void pace_add_sample(struct pace *pace, uint64_t count, uint64_t ns);

/* Each returns whether it drew a period. The first is for after a batch of samples. */
bool pace_review(struct pace *pace, uint64_t count);
bool pace_speed_up(struct pace *pace, uint64_t count, uint64_t ns);

#endif
