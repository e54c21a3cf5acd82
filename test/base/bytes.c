#include "check.h"

#include <sys/mman.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/scope.h"
#include "base/text.h"

/* 624485 is the usual worked example of LEB128. */
static const uint8_t known[] = {4, 3, 2, 1, 0xe5, 0x8e, 0x26, 'h', 'i', 0, 0};

TEST(buffer_writes_the_known_bytes)
{
    AUTO(buffer) struct buffer out = {0};
    buffer_add_unsigned(&out, 0x01020304, 4);
    buffer_add_varint(&out, 624485);
    buffer_add_string(&out, "hi");
    buffer_add_string(&out, NULL);
    assert_int_equal(out.size, sizeof known);
    assert_memory_equal(out.bytes, known, sizeof known);
}

TEST(cursor_reads_what_is_there_and_zeroes_after)
{
    for (size_t size = 0; size <= sizeof known; size++) {
        struct cursor in = cursor_over(known, size);
        assert_int_equal(cursor_u32(&in), size >= 4 ? 0x01020304 : 0);
        assert_int_equal(cursor_varint(&in), size >= 7 ? 624485 : 0);
        assert_string_equal(cursor_string(&in), size >= 10 ? "hi" : "");
        assert_string_equal(cursor_string(&in), "");
        assert_int_equal(in.failed, size < sizeof known);
        assert_int_equal(in.left, 0);
    }
}

TEST(varints_round_trip_at_every_width)
{
    for (unsigned bits = 1; bits <= 64; bits++) {
        uint64_t highest = UINT64_MAX >> (64 - bits);
        AUTO(buffer) struct buffer out = {0};
        buffer_add_varint(&out, highest);
        assert_int_equal(out.size, (bits + 6) / 7);
        buffer_add_varint(&out, highest + 1);
        struct cursor in = cursor_over(out.bytes, out.size);
        assert_int_equal(cursor_varint(&in), highest);
        assert_int_equal(cursor_varint(&in), highest + 1);
        assert_false(in.failed || in.left);
    }
}

TEST(endless_varint_and_huge_part_fail_the_cursor)
{
    uint8_t bytes[32];
    memset(bytes, 0xff, sizeof bytes);
    struct cursor in = cursor_over(bytes, sizeof bytes);
    assert_int_equal(cursor_varint(&in), 0);
    assert_true(in.failed);

    in = cursor_over(bytes, sizeof bytes);
    assert_true(cursor_take(&in, UINT64_MAX).failed);
    assert_true(cursor_take(&in, 0).failed);
}

TEST(part_of_a_cursor_ends_where_it_should)
{
    struct cursor in = cursor_over(known, sizeof known);
    struct cursor part = cursor_take(&in, 4);
    assert_int_equal(cursor_u64(&part), 0);
    assert_true(part.failed);
    assert_int_equal(cursor_varint(&in), 624485);
}

TEST(file_is_appended_up_to_its_limit)
{
    AUTO_CLOSE int fd = memfd_create("file", 0);
    assert_int_equal(write(fd, "12345", 5), 5);
    AUTO_FREE char *path = NULL;
    assert_ok(text_set(&path, "/proc/self/fd/%d", fd));

    AUTO(buffer) struct buffer out = {0};
    buffer_add(&out, "0", 1);
    assert_refused(buffer_add_file(&out, path, 4), "larger than the limit of 4 bytes");
    assert_ok(buffer_add_file(&out, path, 5));
    assert_int_equal(out.size, 6);
    assert_string_equal((char *)out.bytes, "012345");
}

TEST(file_that_claims_to_be_empty_is_read_and_limited)
{
    AUTO(buffer) struct buffer out = {0};
    assert_ok(buffer_add_file(&out, "/proc/self/status", MIB));
    assert_true(text_starts_with((char *)out.bytes, "Name:"));
    assert_refused(buffer_add_file(&out, "/proc/self/status", 10), "larger than the limit");
}

TEST(what_is_no_file_is_refused)
{
    AUTO(buffer) struct buffer out = {0};
    assert_refused(buffer_add_file(&out, "/", MIB), "not a regular file");
    assert_refused(buffer_add_file(&out, "/dev/zero", MIB), "not a regular file");
    assert_refused(buffer_add_file(&out, "/proc/self/none", MIB), "/proc/self/none: No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffer_writes_the_known_bytes),
        cmocka_unit_test(cursor_reads_what_is_there_and_zeroes_after),
        cmocka_unit_test(varints_round_trip_at_every_width),
        cmocka_unit_test(endless_varint_and_huge_part_fail_the_cursor),
        cmocka_unit_test(part_of_a_cursor_ends_where_it_should),
        cmocka_unit_test(file_is_appended_up_to_its_limit),
        cmocka_unit_test(file_that_claims_to_be_empty_is_read_and_limited),
        cmocka_unit_test(what_is_no_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
