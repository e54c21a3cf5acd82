/* False alarms and power, on samples drawn from a known truth. The seeds are fixed. */
#include "analysis/diff/noise.h"

#include "../base/check.h"
#include "base/scope.h"
#include "groups.h"

#define FUNCTIONS 300 /* the nth has 1/n of the first one's time, which is 16% of the run */
#define PERIOD_S 0.003
#define DRIFT 0.08
#define TRIALS 400

struct truth {
    double samples;  /* of the first function */
    double planted;  /* the factor on the second */
    double drift;    /* the standard deviation of the machine's speed */
    double unevenly; /* that of each function's response to it */
};

static double normal(uint64_t *seed)
{
    double u = (double)(random_below(seed, 1 << 30) + 1) / (1 << 30);
    double v = (double)random_below(seed, 1 << 30) / (1 << 30);
    return sqrt(-2 * log(u)) * cos(2 * M_PI * v);
}

static double poisson(uint64_t *seed, double mean)
{
    if (mean > 50)
        return round(mean + sqrt(mean) * normal(seed));
    for (int count = 0;; count++)
        if ((mean += log((double)(random_below(seed, 1 << 30) + 1) / (1 << 30))) < 0)
            return count;
}

static struct amount sampled(double samples)
{
    return (struct amount){.seconds = samples * PERIOD_S,
                           .parts = {[PART_COMPUTE] = samples * PERIOD_S},
                           .samples = samples,
                           .variance = samples * PERIOD_S * PERIOD_S};
}

static struct noise judge(struct changes *changes)
{
    struct noise noise = {.ranks = 1, .drift = DRIFT};
    vector_for_each (change, changes)
        for (int side = 0; side < SIDES; side++)
            amount_add(&noise.all[side], &change->amounts[side]);
    assert_ok(noise_fit(&noise, changes));
    vector_for_each (change, changes)
        noise_judge(&noise, change, change);
    return noise;
}

/* The shares of trials that flag the second function, and any other. */
static void run_trials(struct truth truth, double *found, double *false_alarms)
{
    uint64_t seed = 7;
    *found = *false_alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        AUTO(changes) struct changes changes = {0};
        double speed = truth.drift * normal(&seed);
        for (int i = 0; i < FUNCTIONS; i++) {
            double mean = truth.samples / (i + 1);
            double factor = exp(speed * (1 + truth.unevenly * normal(&seed)));
            struct change change = {0};
            change.amounts[OLD] = sampled(poisson(&seed, mean));
            change.amounts[NEW] =
                sampled(poisson(&seed, mean * factor * (i == 1 ? truth.planted : 1)));
            assert_ok(changes_push(&changes, change));
        }
        judge(&changes);
        bool alarm = false;
        for (int i = 0; i < FUNCTIONS; i++)
            alarm |= changes.items[i].significant && (i != 1 || truth.planted <= 1);
        *false_alarms += alarm / (double)TRIALS;
        *found += changes.items[1].significant / (double)TRIALS;
    }
}

TEST(hundreds_of_rows_raise_few_false_alarms)
{
    static const struct truth truths[] = {
        {100, 1, 0, 0}, {3000, 1, 0, 0}, {3000, 1, 0.12, 0.25}, {1e6, 1, 0.12, 0.25}};
    for (size_t i = 0; i < COUNT_OF(truths); i++) {
        double found, false_alarms;
        run_trials(truths[i], &found, &false_alarms);
        REQUIRE(false_alarms <= 0.02, "case %zu: %g", i, false_alarms);
    }
}

TEST(a_fifth_more_is_found_despite_drift)
{
    double found, false_alarms;
    run_trials((struct truth){20000, 1.2, 0.05, 0.1}, &found, &false_alarms);
    REQUIRE(found >= 0.95 && false_alarms <= 0.02, "found %g, false %g", found, false_alarms);
}

/* `expected` has an "x" for each function that is significant, "?" if unclear, else ".". */
static struct noise expect(const double (*samples)[SIDES], const char *expected)
{
    AUTO(changes) struct changes changes = {0};
    char found[8] = "";
    for (size_t i = 0; expected[i]; i++)
        assert_ok(changes_push(&changes, (struct change){.amounts = {sampled(samples[i][OLD]),
                                                                     sampled(samples[i][NEW])}}));
    struct noise noise = judge(&changes);
    for (size_t i = 0; expected[i]; i++)
        found[i] = (char)(changes.items[i].significant ? 'x'
                          : changes.items[i].unclear   ? '?'
                                                       : '.');
    assert_string_equal(found, expected);
    return noise;
}

#define SAMPLES(...) ((const double[][SIDES]){__VA_ARGS__})

TEST(tuning_the_dominant_function_blames_no_other)
{
    expect(SAMPLES({90000, 45000}, {5000, 5000}), "x.");
    expect(SAMPLES({90000, 72000}, {5000, 5000}, {5000, 5000}), "x..");
}

TEST(a_lone_function_must_exceed_the_drift)
{
    expect(SAMPLES({9000, 10000}), ".");
    expect(SAMPLES({9000, 6000}), "x");
}

TEST(changes_of_all_alike_count_only_when_large)
{
    struct noise noise = expect(SAMPLES({9000, 10800}, {6000, 7200}, {3000, 3600}), "...");
    assert_true(noise_common_is_seen(&noise) && !noise_common_is_real(&noise));
    assert_true(fabs(noise.common - log(1.2)) < 1e-9);
    noise = expect(SAMPLES({9000, 27000}, {6000, 18000}, {3000, 9000}), "xxx");
    assert_true(noise_common_is_real(&noise));
}

TEST(set_up_is_not_slower_because_the_rest_takes_fewer_steps)
{
    expect(SAMPLES({9000, 7200}, {8000, 6400}, {7000, 5600}, {9000, 9000}), "...?");
    expect(SAMPLES({9000, 3000}, {6000, 2000}, {3000, 1000}, {9000, 9000}), "xxx.");
}

int run_noise_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hundreds_of_rows_raise_few_false_alarms),
        cmocka_unit_test(a_fifth_more_is_found_despite_drift),
        cmocka_unit_test(tuning_the_dominant_function_blames_no_other),
        cmocka_unit_test(a_lone_function_must_exceed_the_drift),
        cmocka_unit_test(changes_of_all_alike_count_only_when_large),
        cmocka_unit_test(set_up_is_not_slower_because_the_rest_takes_fewer_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
