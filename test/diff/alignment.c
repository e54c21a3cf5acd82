/* A function is written as one letter for each line, with "." for a line without code. */
#include "../base/check.h"
#include "analysis/diff/outline.h"
#include "base/scope.h"
#include "groups.h"

static void draw(struct outline *outline, const char *lines)
{
    for (uint32_t i = 0; lines[i]; i++)
        if (lines[i] != '.')
            assert_ok(outline_push(
                outline, (struct outline_line){.print = (uint8_t)lines[i], .line = i + 1}));
}

/* `partners` has, for each old line, the digit of its new line or "-". */
static void expect(const char *before, const char *after, const char *partners)
{
    AUTO(outline) struct outline old = {0};
    AUTO(outline) struct outline new = {0};
    char found[16] = "";
    draw(&old, before);
    draw(&new, after);
    assert_ok(outlines_align(&old, &new));
    for (uint32_t i = 0; before[i]; i++) {
        struct outline_line line = outline_find(&old, i + 1);
        found[i] = "-123456789"[line.partner];
        if (line.partner) {
            assert_int_equal(outline_find(&new, line.partner).partner, i + 1);
            assert_int_equal(line.edited, before[i] != after[line.partner - 1]);
        }
    }
    assert_string_equal(found, partners);
}

TEST(follows_shifts)
{
    expect("abc", "..abc", "345");
    expect("ab.cd", "ab...cd", "12-67");
    expect("ab.cd", ".ab.cd", "23456");
    expect("abcd", "abxycd", "1256");
    expect("abxycd", "abcd", "12--34");
    expect("aaa", ".aaa", "234");
}

TEST(pairs_a_line_that_was_edited_in_place)
{
    expect("abcde", ".abxde", "23456");
    expect("abc", "abx", "123");
    expect("abcde", "ab.xde", "12-56");
}

TEST(leaves_doubt_unpaired)
{
    expect("abcdef", "abdcef", "12--56");    /* swapped */
    expect("abccde", "abcccde", "12--67");   /* which of three is the new one? */
    expect("abcdef", "abxyef", "12--56");    /* two edited lines */
    expect("abcdefg", "uvwdxyz", "-------"); /* equal by chance */
    expect("abc", "", "---");
}

int run_alignment_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_shifts),
        cmocka_unit_test(pairs_a_line_that_was_edited_in_place),
        cmocka_unit_test(leaves_doubt_unpaired),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
