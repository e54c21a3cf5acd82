/* The heap probe's sampling and its table of blocks. */
#include "../base/check.h"

#include <math.h>

#include "probe/heap/blocks.h"
#include "probe/heap/pace.h"
#include "probe/heap/sampler.h"

static uint64_t draw(struct sampler *sampler, uint64_t size, uint64_t stratum)
{
    return sampler_skips(sampler, size) ? 0 : sampler_draw(sampler, size, stratum);
}

/* The seeds are fixed, and the bounds five standard errors wide. */
TEST(weights_are_unbiased_while_strata_change)
{
    static const uint64_t sizes[] = {1, 24, 999, 3072, 5000};
    enum {
        ROUNDS = 400000
    };
    struct sampler sampler = {0};
    double sums[COUNT_OF(sizes)] = {0};
    for (uint64_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            sums[i] += (double)draw(&sampler, sizes[i], UINT64_C(1024) << round / 50 % 4);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const double truth = (double)(sizes[i] * ROUNDS);
        assert_true(fabs(sums[i] - truth) < 5 * sqrt(truth * 8192));
    }
}

TEST(a_run_of_blocks_is_out_by_less_than_two_strata)
{
    struct sampler sampler = {0};
    for (uint64_t size = 1; size < 4096; size += 97) {
        uint64_t sum = 0;
        for (int i = 0; i < 1000; i++)
            sum += draw(&sampler, size, 4096);
        assert_true(fabs((double)sum - 1000.0 * (double)size) < 2 * 4096);
        assert_int_equal(draw(&sampler, 4096 + size, 4096), 4096 + size);
    }
}

TEST(the_pace_starts_exact_and_recovers_from_a_burst)
{
    struct pace pace = {0};
    assert_int_equal(pace_stratum(&pace), 1);
    for (int i = 0; i < 100000; i++)
        pace_add(&pace, 0, 0, 1, 0);
    assert_int_equal(pace_stratum(&pace), MIB);
    pace_add(&pace, UINT64_C(200000000) << probe_beat_bits(), 0, 1, 0); /* 20 s later */
    assert_int_equal(pace_stratum(&pace), KIB);
}

TEST(a_delay_in_a_sample_counts_only_so_far)
{
    struct pace pace = {0};
    for (int i = 0; i < 1500; i++)
        pace_add(&pace, 0, SECOND, 1, 0);
    assert_int_equal(pace_stratum(&pace), 4 * KIB);
}

TEST(strata_are_longer_while_paths_are_new)
{
    struct novelty novelty = {0};
    for (int i = 0; i < 1000; i++) {
        assert_int_equal(novelty_least_bits(&novelty) > 0, i > NOVELTY_FREE_PATHS);
        novelty_add(&novelty, true);
    }
    assert_int_equal(novelty_least_bits(&novelty), 16);
    for (int i = 0; i < 100; i++)
        novelty_add(&novelty, false);
    assert_int_equal(novelty_least_bits(&novelty), 0);
}

TEST(a_mark_stays_while_any_block_has_it)
{
    enum {
        COUNT = 3 * BLOCKS_PER_SHELF
    };
    struct blocks *blocks = calloc(1, sizeof *blocks);
    struct block block;
    assert_non_null(blocks);
    /* Neighbours 32 bytes apart share a mark. */
    for (uintptr_t i = 0; i < COUNT; i++)
        assert_true(blocks_add(blocks, &(struct block){.address = 0x10000 + 32 * i, .size = i}));
    for (uintptr_t i = 0; i < COUNT; i++) {
        const uintptr_t address = 0x10000 + 32 * i;
        assert_true(blocks_may_hold(blocks, address) && block_is_marked((void *)address));
        assert_true(blocks_take(blocks, address, &block));
        assert_int_equal(block.size, i);
        assert_false(blocks_may_hold(blocks, address) || blocks_take(blocks, address, &block));
        assert_int_equal(block_is_marked((void *)address), i % 2 == 0);
    }
    assert_int_equal(blocks->count, 0);
    free(blocks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_are_unbiased_while_strata_change),
        cmocka_unit_test(a_run_of_blocks_is_out_by_less_than_two_strata),
        cmocka_unit_test(the_pace_starts_exact_and_recovers_from_a_burst),
        cmocka_unit_test(a_delay_in_a_sample_counts_only_so_far),
        cmocka_unit_test(strata_are_longer_while_paths_are_new),
        cmocka_unit_test(a_mark_stays_while_any_block_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
