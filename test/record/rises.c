/* Checkpoints that the heap brings on, in runs of hours. */
#include "../base/check.h"

#include "base/numbers.h"
#include "record/checkpoints.h"
#include "record/heap/rises.h"

#define STEP (200 * MILLISECOND)
#define HOUR (3600 * SECOND)
#define GIB (1024 * MIB)

struct run {
    struct checkpoints checkpoints;
    struct heap_rises rises;
    uint64_t now;
    unsigned saves;
};

static void step(struct run *run, uint64_t bytes)
{
    run->now += STEP;
    run->checkpoints.urgent |= heap_rises_deserve_save(&run->rises, bytes, run->now);
    if (!checkpoints_take(&run->checkpoints, run->now, 0))
        return;
    heap_rises_note_save(&run->rises, bytes);
    run->saves++;
}

static struct run after_ten_calm_hours(void)
{
    struct run run = {0};
    while (run.now < 10 * HOUR)
        step(&run, GIB);
    run.saves = 0;
    return run;
}

TEST(a_growing_heap_is_never_saved_far_behind)
{
    struct run run = after_ten_calm_hours();
    for (uint64_t bytes = GIB; bytes < 64 * GIB; bytes += 10 * MIB) {
        step(&run, bytes);
        assert_true(run.rises.saved_bytes >= bytes - bytes / 32);
    }
    assert_in_range(run.saves, 100, 140);
}

TEST(a_heap_that_swings_saves_once_a_minute)
{
    struct run run = after_ten_calm_hours();
    while (run.now < 11 * HOUR)
        step(&run, run.now / SECOND % 7 * GIB);
    assert_in_range(run.saves, 1, 60 + 16);
}

TEST(a_return_to_an_old_height_is_saved_too)
{
    struct run run = {0};
    step(&run, 8 * GIB);
    while (run.now < 10 * HOUR)
        step(&run, GIB);
    step(&run, 7 * GIB);
    assert_int_equal(run.rises.saved_bytes, 7 * GIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_growing_heap_is_never_saved_far_behind),
        cmocka_unit_test(a_heap_that_swings_saves_once_a_minute),
        cmocka_unit_test(a_return_to_an_old_height_is_saved_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
