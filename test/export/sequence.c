/* A thread's costs are put in order of time only where that is true to the clock. */
#include "export/sequence.h"

#include "../base/check.h"
#include "base/scope.h"

enum {
    SOLVE = PATH_STAND_IN_COUNT,
    WRITE,
    RARE
};

/* Four seconds: solve, write, solve at another address, write. */
static bool find(struct beats *beats, const struct cost *costs, size_t count)
{
    uint32_t paths[] = {PATH_ROOT, SOLVE, WRITE, SOLVE, RARE};
    struct rank_moment moments[] = {{500, 1000000, 1, RANK_USER},
                                    {1500, 1000000, 2, RANK_USER},
                                    {2500, 1000000, 3, RANK_USER},
                                    {3500, 1000000, 2, RANK_USER}};
    struct rank_thread recorded = {.end_ns = 4 * SECOND,
                                   .moments = {.items = moments, .count = COUNT_OF(moments)}};
    struct slice_thread thread = {.recorded = &recorded};
    const struct slice slice = {.paths = {.items = paths, .count = COUNT_OF(paths)},
                                .threads = {.items = &thread, .count = 1}};
    bool is_timed;
    assert_ok(sequence_find(beats, &is_timed, &slice, &(struct selection){0}, costs, count));
    return is_timed;
}

static void expect(const struct beats *beats, const struct beat *wanted, size_t count)
{
    REQUIRE(beats->items && beats->count == count, "%zu beats", beats->count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(beats->items[i].path, wanted[i].path);
        assert_float_equal((float)beats->items[i].seconds, (float)wanted[i].seconds, 1e-6F);
    }
}

TEST(a_cost_is_spread_over_all_moments_with_its_path)
{
    AUTO(beats) struct beats beats = {0};
    const struct cost costs[] = {{.path = SOLVE, .node = 1, .seconds = 2},
                                 {.path = RARE, .node = 4, .seconds = 0.1},
                                 {.path = WRITE, .node = 2, .seconds = 1.9}};
    const struct beat wanted[] = {
        {0, SOLVE, 1}, {0, WRITE, 0.95}, {0, SOLVE, 1}, {0, WRITE, 0.95}, {0, RARE, 0.1}};
    assert_true(find(&beats, costs, COUNT_OF(costs)));
    expect(&beats, wanted, COUNT_OF(wanted));
}

TEST(with_much_time_that_has_no_moment_the_order_is_given_up)
{
    AUTO(beats) struct beats beats = {0};
    const struct cost costs[] = {{.path = SOLVE, .node = 1, .seconds = 1.5},
                                 {.path = RARE, .node = 4, .seconds = 1},
                                 {.path = WRITE, .node = 2, .seconds = 1.5}};
    const struct beat wanted[] = {{0, SOLVE, 1.5}, {0, WRITE, 1.5}, {0, RARE, 1}};
    assert_false(find(&beats, costs, COUNT_OF(costs)));
    expect(&beats, wanted, COUNT_OF(wanted));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cost_is_spread_over_all_moments_with_its_path),
        cmocka_unit_test(with_much_time_that_has_no_moment_the_order_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
