/* Splitting wall time, on figures that can be followed by hand. A sample is 10 ns. */
#include "../base/check.h"
#include "record/account.h"

static const struct sampling user_only = {.period_ns = 10},
                             both_modes = {.period_ns = 10, .kernel = true};

static void expect(struct rank_ledger actual, struct rank_ledger expected)
{
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        assert_int_equal(actual.ns[state], expected.ns[state]);
}

TEST(what_an_ordinary_user_cannot_sample_is_kernel_time)
{
    struct account account = {.cpu_ns = 1000,
                              .runqueue_ns = 150,
                              .stolen_ns = 50,
                              .ticked_user_ns = 32,
                              .ticked_kernel_ns = 8,
                              .user_samples = 74};
    expect(
        account_ledger(&account, &user_only, 2000),
        (struct rank_ledger){
            {[RANK_USER] = 750, [RANK_KERNEL] = 250, [RANK_RUNQUEUE] = 200, [RANK_BLOCKED] = 800}});
    assert_int_equal(account_lost_samples(&account, &user_only), 0);

    /* Unless the ticks show that it was hardly ever there. */
    account = (struct account){.cpu_ns = 10 * SECOND, .ticked_user_ns = 1, .user_samples = 1000};
    assert_in_range(account_ledger(&account, &user_only, 0).ns[RANK_KERNEL], 0, 10 * MILLISECOND);
}

TEST(samples_split_where_both_modes_are_seen)
{
    struct account account = {
        .cpu_ns = 1000, .ticked_user_ns = 10, .user_samples = 50, .kernel_samples = 50};
    expect(account_ledger(&account, &both_modes, 1000),
           (struct rank_ledger){{[RANK_USER] = 500, [RANK_KERNEL] = 500}});
}

TEST(lost_time_stays_apart)
{
    struct account account = {.cpu_ns = 1000, .user_samples = 89, .unwatched_ns = 100};
    expect(account_ledger(&account, &user_only, 1000),
           (struct rank_ledger){{[RANK_USER] = 900, [RANK_UNSAMPLED] = 100}});
    account.lossy = true;
    account.user_samples = 40;
    expect(account_ledger(&account, &user_only, 1000),
           (struct rank_ledger){{[RANK_USER] = 400, [RANK_UNSAMPLED] = 600}});
    assert_int_equal(account_lost_samples(&account, &user_only), 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_an_ordinary_user_cannot_sample_is_kernel_time),
        cmocka_unit_test(samples_split_where_both_modes_are_seen),
        cmocka_unit_test(lost_time_stays_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
