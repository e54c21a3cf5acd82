#include "check.h"

#include "base/scope.h"
#include "base/sort.h"
#include "base/text.h"

struct pair {
    uint32_t a, b, c; /* not a multiple of the hash's word */
};
DEFINE_MAP(pair_map, struct pair, uint64_t);

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(empty_vector_is_usable)
{
    AUTO(u64_vector) struct u64_vector numbers = {0};
    u64_vector_sort(&numbers, ascending);
    size_t visits = 0;
    vector_for_each (number, &numbers)
        visits++;
    assert_int_equal(visits, 0);
}

TEST(vector_keeps_its_items_as_it_grows_and_sorts_them)
{
    AUTO(u64_vector) struct u64_vector numbers = {0};
    for (uint64_t i = 0; i < 1000; i++)
        assert_ok(u64_vector_push(&numbers, i * 7 % 1000));
    for (uint64_t i = 0; i < 1000; i++)
        assert_int_equal(numbers.items[i], i * 7 % 1000);

    u64_vector_sort(&numbers, ascending);
    uint64_t expected = 0;
    vector_for_each (number, &numbers)
        assert_int_equal(*number, expected++);
    assert_int_equal(expected, 1000);
}

static uint64_t all_but_the_low_half(const void *number)
{
    return *(const uint64_t *)number >> 32;
}

/* The low half counts upwards, so qsort on the whole gives what a stable sort must. */
TEST(sorting_by_key_agrees_with_qsort)
{
    for (uint64_t spread = 1; spread <= UINT32_MAX; spread *= 200) {
        AUTO(u64_vector) struct u64_vector ours = {0}, theirs = {0};
        for (uint64_t i = 0; i < 1000; i++) {
            assert_ok(u64_vector_push(&ours, scramble(i) % spread << 32 | i));
            assert_ok(u64_vector_push(&theirs, ours.items[i]));
        }
        assert_ok(vector_sort_by_key(&ours, all_but_the_low_half));
        u64_vector_sort(&theirs, ascending);
        assert_memory_equal(ours.items, theirs.items, 1000 * sizeof *ours.items);
    }
}

TEST(resize_zeroes_items_that_were_used_before)
{
    AUTO(u32_vector) struct u32_vector numbers = {0};
    assert_ok(u32_vector_push(&numbers, 5));
    assert_ok(u32_vector_push(&numbers, 6));
    assert_ok(u32_vector_resize(&numbers, 1));
    assert_ok(u32_vector_resize(&numbers, 3));
    assert_memory_equal(numbers.items, ((uint32_t[]){5, 0, 0}), 3 * sizeof(uint32_t));
}

/* Otherwise ASan ends the program at a request that cannot be met. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}

TEST(size_that_overflows_leaves_the_vector_alone)
{
    AUTO(u64_vector) struct u64_vector numbers = {0};
    assert_ok(u64_vector_push(&numbers, 5));
    assert_refused(u64_vector_resize(&numbers, SIZE_MAX / 4), "out of memory");
    assert_int_equal(numbers.count, 1);
    assert_int_equal(numbers.items[0], 5);
}

TEST(map_agrees_with_a_plain_array)
{
    enum {
        SIDE = 16
    };
    AUTO(pair_map) struct pair_map map = {0};
    uint64_t counts[SIDE][SIDE][SIDE] = {0}, seed = 1;
    size_t distinct = 0;
    for (int i = 0; i < 10000; i++) {
        struct pair key;
        key.a = (uint32_t)random_below(&seed, SIDE);
        key.b = (uint32_t)random_below(&seed, SIDE);
        key.c = (uint32_t)random_below(&seed, SIDE);
        uint64_t *count = &counts[key.a][key.b][key.c];
        assert_int_equal(pair_map_find(&map, key) != NULL, *count != 0);

        struct pair_map_entry *entry;
        assert_ok(pair_map_insert(&map, key, &entry));
        if (!*count)
            assert_ptr_equal(entry, &map.items[distinct++]);
        assert_int_equal(entry->value++, (*count)++);
    }
    assert_int_equal(map.count, distinct);
}

TEST(text_may_be_made_from_itself)
{
    AUTO_FREE char *text = NULL;
    assert_ok(text_set(&text, "%d", 12));
    assert_ok(text_set(&text, "%s/%s", text, text));
    assert_string_equal(text, "12/12");
    assert_true(text_starts_with(text, "12/"));
    assert_false(text_starts_with(text, "12/123"));
}

TEST(equal_texts_get_one_lasting_address)
{
    AUTO(text_list) struct text_vector names = {0};
    AUTO(text_pool) struct text_pool pool = {0};
    const char *first[500], *again;
    for (size_t i = 0; i < COUNT_OF(first); i++) {
        assert_ok(text_list_add(&names, "name %zu", i));
        assert_ok(text_pool_intern(&pool, names.items[i], &first[i]));
    }
    for (size_t i = 0; i < COUNT_OF(first); i++) {
        assert_ok(text_pool_intern(&pool, names.items[i], &again));
        assert_ptr_equal(again, first[i]);
        assert_ptr_not_equal(again, names.items[i]);
        assert_string_equal(again, names.items[i]);
    }
}

TEST(texts_with_one_hash_stay_distinct)
{
    /* The hash of eight bytes is scramble(8 ^ word); these sixteen lead to the same state. */
    const char *short_text = "abcdefgh";
    uint64_t words[3] = {0}, word;
    memcpy(&word, short_text, 8);
    for (words[0] = UINT64_C(0x4141414141414141); strlen((char *)words) != 16;)
        words[1] = scramble(16 ^ ++words[0]) ^ 8 ^ word;
    const char *long_text = (char *)words, *a, *b;
    assert_int_equal(hash_bytes(short_text, 8), hash_bytes(long_text, 16));

    AUTO(text_pool) struct text_pool pool = {0};
    assert_ok(text_pool_intern(&pool, short_text, &a));
    assert_ok(text_pool_intern(&pool, long_text, &b));
    assert_string_equal(a, short_text);
    assert_string_equal(b, long_text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_vector_is_usable),
        cmocka_unit_test(vector_keeps_its_items_as_it_grows_and_sorts_them),
        cmocka_unit_test(sorting_by_key_agrees_with_qsort),
        cmocka_unit_test(resize_zeroes_items_that_were_used_before),
        cmocka_unit_test(size_that_overflows_leaves_the_vector_alone),
        cmocka_unit_test(map_agrees_with_a_plain_array),
        cmocka_unit_test(text_may_be_made_from_itself),
        cmocka_unit_test(equal_texts_get_one_lasting_address),
        cmocka_unit_test(texts_with_one_hash_stay_distinct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
