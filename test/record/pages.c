/* Locked memory is shared out well with pages of 4 and of 64 KiB. */
#include <stdio.h>

#include "../base/check.h"
#include "base/numbers.h"
#include "record/budget.h"

#define PERIOD (10 * MILLISECOND)

static size_t locked_pages(const struct ring_plan *plan)
{
    return 1 + plan->pages + (plan->doorbell ? 2 : 0);
}

/* A node of 48 cores with the kernel's own defaults, and one thread on each core. */
static struct budget on_a_full_node(size_t page, unsigned ranks)
{
    char threads[16];
    snprintf(threads, sizeof threads, "%u", 48 / ranks);
    setenv("OMP_NUM_THREADS", threads, true);
    return budget_divide(&(struct lock_limits){page, 48, 512 * KIB + page, 64 * KIB}, ranks,
                         PERIOD);
}

TEST(rings_fit_the_budget)
{
    for (size_t page = 4 * KIB; page <= 64 * KIB; page *= 16)
        for (size_t pages = 2; pages < 20000; pages += pages / 3 + 1) {
            struct budget budget = {pages, .wanted_pages = 128, .threads = 1, .page_size = page};
            for (size_t threads = 1; threads <= pages / 2; threads++) {
                budget_admit(&budget, threads);
                struct ring_plan plan = budget_plan(&budget, 64 * KIB, true);
                assert_in_range(threads * locked_pages(&plan), 1, pages);
                assert_in_range(plan.copy_size, 512, plan.pages * page / 4);
                assert_int_equal(plan.copy_size % 8, 0);
                assert_true(plan.doorbell || !plan.eager);

                ring_plan_for_idle(&plan, &budget);
                assert_in_range(threads * locked_pages(&plan), 1, pages);
            }
        }
}

TEST(every_thread_of_a_full_node_gets_a_ring_for_usual_stacks)
{
    for (size_t page = 4 * KIB; page <= 64 * KIB; page *= 16)
        for (unsigned ranks = 1; ranks <= 48; ranks++) {
            if (48 % ranks)
                continue;
            struct budget budget = on_a_full_node(page, ranks);
            struct ring_plan plan = budget_plan(&budget, 16 * KIB, false);
            /* With the two helpers that Open MPI starts. */
            size_t threads = 48 + 2 * ranks;
            assert_in_range(threads * locked_pages(&plan), 1, 48 * (512 * KIB / page + 1));
            assert_in_range(plan.copy_size, 15 * KIB, 16 * KIB);
        }
}

TEST(the_pool_is_whole_pages_on_each_cpu)
{
    /* The setting for small pages, copied to a machine with large ones. */
    const struct lock_limits limits = {64 * KIB, 48, 516 * KIB, 64 * KIB};
    assert_int_equal(budget_divide(&limits, 1, PERIOD).pages, 48 * 8);
}

TEST(with_no_limit_a_ring_has_the_same_bytes)
{
    for (size_t page = 4 * KIB; page <= 64 * KIB; page *= 16) {
        setenv("OMP_NUM_THREADS", "12", true);
        struct budget budget =
            budget_divide(&(struct lock_limits){page, 48, 516 * KIB, SIZE_MAX}, 4, PERIOD);
        struct ring_plan plan = budget_plan(&budget, 64 * KIB, true);
        assert_int_equal(plan.pages * page, MIB);
        assert_true(plan.doorbell && plan.eager);
    }
}

TEST(halving_ends_at_two_pages)
{
    for (size_t page = 4 * KIB; page <= 64 * KIB; page *= 16) {
        struct budget budget = on_a_full_node(page, 1);
        struct ring_plan plan = budget_plan(&budget, 16 * KIB, true);
        for (size_t before = locked_pages(&plan); ring_plan_halve(&plan);
             before = locked_pages(&plan))
            assert_in_range(locked_pages(&plan), 2, before - 1);
        assert_int_equal(locked_pages(&plan), 2);

        while (budget_halve(&budget))
            continue;
        plan = budget_plan(&budget, 16 * KIB, true);
        assert_int_equal(locked_pages(&plan), 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rings_fit_the_budget),
        cmocka_unit_test(every_thread_of_a_full_node_gets_a_ring_for_usual_stacks),
        cmocka_unit_test(the_pool_is_whole_pages_on_each_cpu),
        cmocka_unit_test(with_no_limit_a_ring_has_the_same_bytes),
        cmocka_unit_test(halving_ends_at_two_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
