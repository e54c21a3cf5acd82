/* Sampling periods, on simulated threads whose events come at known rates. */
#include "../base/check.h"

#include "base/numbers.h"
#include "record/pace.h"

#define RATE 300
#define BATCH 64 /* samples that a ring takes before it wakes the recorder */

struct simulation {
    struct pace pace;
    uint64_t ns, count, until_sample, in_ring;
    uint64_t weights[2]; /* of the samples, by function */
    uint64_t changes;
};

static struct simulation simulation_start(uint64_t least)
{
    struct simulation run = {.pace = pace_start(least, least, RATE, 1)};
    run.until_sample = run.pace.period;
    return run;
}

static void restart_if(struct simulation *run, bool changed)
{
    if (changed)
        run->until_sample = run->pace.period;
    run->changes += changed;
}

static void simulate(struct simulation *run, int function, uint64_t ms, uint64_t events_per_ms)
{
    for (; ms; ms--) {
        run->ns += MILLISECOND;
        for (uint64_t left = events_per_ms; left;) {
            uint64_t step = MIN(left, run->until_sample);
            left -= step;
            run->count += step;
            if ((run->until_sample -= step))
                break;
            run->weights[function] += run->until_sample = run->pace.period;
            pace_add_sample(&run->pace, run->count, run->ns);
            if (++run->in_ring % BATCH == 0)
                restart_if(run, pace_review(&run->pace, run->count));
        }
        if (run->ns % (1500 * MILLISECOND) == 0)
            restart_if(run, pace_speed_up(&run->pace, run->count, run->ns));
    }
}

TEST(any_steady_rate_gets_about_the_samples_allowed)
{
    for (uint64_t per_ms = 100; per_ms <= 10000000; per_ms *= 10) {
        struct simulation run = simulation_start(per_ms > 10000 ? 100000 : 200);
        simulate(&run, 0, 60000, per_ms);
        assert_in_range(run.pace.samples, 60 * RATE / 2, 60 * RATE + 2 * PACE_BURST);
        assert_in_range(run.changes, 0, run.pace.samples / 60);
    }
}

TEST(rare_event_gets_a_shorter_period_down_to_the_least)
{
    struct simulation run = {.pace = pace_start(400000, 1000, RATE, 1), .until_sample = 400000};
    simulate(&run, 0, 10000, 10);
    assert_in_range(run.pace.period, 1000, 1260);
}

TEST(solver_after_a_quiet_set_up_is_slowed_at_once)
{
    struct simulation run = simulation_start(100000);
    simulate(&run, 0, 30000, 1);
    simulate(&run, 1, 1000, 1000000);
    assert_in_range(run.pace.samples, RATE / 2, RATE + PACE_BURST + 2 * BATCH);
}

TEST(bursts_keep_their_share_and_the_rate_its_bound)
{
    struct simulation run = simulation_start(200);
    for (int round = 0; round < 300; round++) {
        simulate(&run, 0, 10, 200000);
        simulate(&run, 1, 1000, 2000);
    }
    assert_in_range(1000 * run.weights[0] / run.weights[1], 980, 1020);
    assert_in_range(run.pace.samples, 0, 303 * RATE + 4 * PACE_BURST);
}

TEST(loop_of_any_length_is_sampled_fairly)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct simulation run = {.pace = pace_start(100000, 100000, RATE, seed)};
        /* The worst case for the first period: every one of its samples falls in one place. */
        const uint64_t quarter = (run.until_sample = run.pace.period) / 4;
        const uint64_t rest = run.pace.period - quarter;
        while (run.pace.samples < 4000) {
            simulate(&run, 0, 1, quarter);
            simulate(&run, 1, 1, rest);
            simulate(&run, 1, 3, 0);
        }
        assert_in_range(run.weights[0], run.weights[1] * 22 / 78, run.weights[1] * 28 / 72);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_steady_rate_gets_about_the_samples_allowed),
        cmocka_unit_test(rare_event_gets_a_shorter_period_down_to_the_least),
        cmocka_unit_test(solver_after_a_quiet_set_up_is_slowed_at_once),
        cmocka_unit_test(loop_of_any_length_is_sampled_fairly),
        cmocka_unit_test(bursts_keep_their_share_and_the_rate_its_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
