/* An export that will be too large is refused early. */
#include "../base/check.h"
#include "base/scope.h"
#include "export/sheet.h"

static struct error *check(const char *selected, size_t ranks_read, double each)
{
    AUTO(launch) struct launch launch = {0};
    AUTO(selection) struct selection selection = {0};
    for (uint32_t rank = 0; rank < 1000; rank++)
        TRY(u32_vector_push(&launch.ranks, rank));
    TRY(spans_parse(&selection.ranks, selected));
    const struct profile profile = {.launch = &launch, .selection = &selection};
    return export_check_size(&profile, ranks_read, each * (double)ranks_read, 1000, "MB");
}

TEST(the_first_ranks_foretell_the_size)
{
    assert_refused(check("0-999", 32, 10),
                   "about 10000 MB, and its limit is 1000; choose up to about 90 ranks");
    assert_ok(check("0-89", 32, 10));
}

TEST(a_near_miss_is_left_to_the_real_size)
{
    assert_ok(check("0-149", 32, 10));
    assert_ok(check("0-149", 100, 10));
    assert_refused(check("0-149", 101, 10), "about 1500 MB");
}

TEST(one_busy_rank_foretells_nothing)
{
    assert_ok(check("0-999", 1, 500));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_ranks_foretell_the_size),
        cmocka_unit_test(a_near_miss_is_left_to_the_real_size),
        cmocka_unit_test(one_busy_rank_foretells_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
