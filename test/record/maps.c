/* Overlapping mappings, against a plain table of pages. */
#include "../base/check.h"
#include "base/scope.h"
#include "record/address_space.h"

#define PAGES 64

TEST(the_newest_mapping_wins)
{
    struct module modules[3] = {{.loaded = true}, {.loaded = true}, {.loaded = true}};
    struct site expected[PAGES] = {{0}};
    AUTO(address_space) struct address_space space = {0};
    uint64_t random = 1;
    for (int round = 0; round < 500; round++) {
        uint64_t start = random_below(&random, PAGES);
        uint64_t end = start + 1 + random_below(&random, MIN(PAGES - start, 12));
        struct mapping mapping = {start, end, random_below(&random, 100),
                                  .module = &modules[random_below(&random, 3)]};
        assert_ok(address_space_map(&space, mapping));
        for (uint64_t at = start; at < end; at++)
            expected[at] = (struct site){&mapping.module->code, mapping.offset + at - start};

        for (uint64_t at = 0; at < PAGES; at++) {
            struct site site = {0};
            assert_int_equal(address_space_locate(&space, at, &site), expected[at].code != NULL);
            assert_ptr_equal(site.code, expected[at].code);
            assert_int_equal(site.address, expected[at].address);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_newest_mapping_wins)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
