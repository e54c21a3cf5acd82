/* Address ranges, line programs and source paths. */
#include "../base/check.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "base/scope.h"
#include "base/text.h"
#include "symbols/lines.h"
#include "symbols/paths.h"

TEST(ranges_give_all_that_hold_an_address_and_no_others)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        uint64_t random = seed, expected[256] = {0};
        AUTO(ranges) struct ranges ranges = {0};
        for (size_t i = 0; i < seed % 64; i++) {
            uint64_t start = random_below(&random, 200), end = start + random_below(&random, 50);
            assert_ok(ranges_add(&ranges, start, end, i));
            while (start < end)
                expected[start++] |= UINT64_C(1) << i;
        }
        ranges_finish(&ranges);
        for (uint64_t address = 0; address < COUNT_OF(expected); address++) {
            uint64_t found = 0;
            for (const struct range *range = ranges_find(&ranges, address); range;
                 range = ranges_find_next(&ranges, range, address))
                found |= UINT64_C(1) << range->value;
            assert_int_equal(found, expected[address]);
        }
    }
}

#define SET_ADDRESS(address)                                                                       \
    0, 9, DW_LNE_set_address, (address)&255, (address) >> 8, 0, 0, 0, 0, 0, 0
#define END_SEQUENCE 0, 1, DW_LNE_end_sequence
#define ROW(bytes, lines) (13 + 14 * (bytes) + (lines) + 5)

/* clang-format off */
static const uint8_t header[] = {
    1, 1, 1,                            /* instruction size, operations in one, is_stmt */
    0xfb, 14, 13,                       /* line base -5, line range, opcode base */
    0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, /* operands of the standard opcodes */
    0, 0,                               /* no folders, no files */
};
static const uint8_t program[] = {
    SET_ADDRESS(0x100), DW_LNS_advance_line, 9, DW_LNS_copy,         /* 0x100: line 10 */
    DW_LNS_set_column, 0x81, 1, ROW(8, 1), ROW(0, 2),                /* 0x108: 11, then 13 */
    DW_LNS_const_add_pc, DW_LNS_set_file, 2,
    DW_LNS_advance_line, 0x73, DW_LNS_copy,                          /* 0x119: line 0 */
    DW_LNS_fixed_advance_pc, 7, 0, END_SEQUENCE,                     /* 0x120 */

    /* A function that the linker dropped, long enough to reach the other. */
    SET_ADDRESS(0), DW_LNS_advance_line, 50, DW_LNS_copy,
    DW_LNS_advance_pc, 0x84, 2, DW_LNS_copy,                         /* 0x104 */
    DW_LNS_advance_pc, 0x40, END_SEQUENCE,
};
/* clang-format on */

/* From the first `size` bytes of the program, in DWARF 4. */
static bool read_table(struct line_table *table, size_t size)
{
    AUTO(buffer) struct buffer unit = {0};
    buffer_add_unsigned(&unit, 2 + 4 + sizeof header + size, 4);
    buffer_add_unsigned(&unit, 4, 2);
    buffer_add_unsigned(&unit, sizeof header, 4);
    buffer_add(&unit, header, sizeof header);
    buffer_add(&unit, program, size);
    AUTO(ranges) struct ranges code = {0};
    assert_ok(ranges_add(&code, 0x100, 0x200, 0));
    ranges_finish(&code);
    bool intact;
    assert_ok(line_table_init(table, cursor_over(unit.bytes, unit.size), &code, &intact));
    return intact;
}

TEST(a_dropped_function_lends_no_lines_to_real_code)
{
    AUTO(line_table) struct line_table table = {0};
    assert_true(read_table(&table, sizeof program));
    for (uint64_t address = 0; address < 0x200; address++) {
        const struct line_row *row = line_table_find(&table, address);
        assert_int_equal(!!row, address >= 0x100 && address < 0x120);
        if (row) {
            assert_int_equal(row->line, address < 0x108 ? 10 : address < 0x119 ? 13 : 0);
            assert_int_equal(row->file, address < 0x119 ? 1 : 2);
        }
    }
}

TEST(a_line_program_that_breaks_off_gives_no_lines)
{
    for (size_t cut = 1; cut < 10; cut++) {
        AUTO(line_table) struct line_table table = {0};
        assert_false(read_table(&table, sizeof program - cut));
        assert_null(line_table_find(&table, 0x100));
    }
}

TEST(paths_have_one_spelling)
{
    static const char *const cases[][3] = {
        {"/b", "a.c", "/b/a.c"},
        {"/b/build/", "../src/./x//a.c", "/b/src/x/a.c"},
        {"/b", "/usr/bin/../include/a.h", "/usr/include/a.h"},
        {"/b", "../../a.c", "/a.c"},
        {"/b", "..a/...", "/b/..a/..."},
        {NULL, "../../x/../a.c", "../../a.c"},
        {"", "./a.c", "a.c"},
        {"./lib", "./lib/a.c", "lib/a.c"},
        {"./lib", "../include/a.h", "include/a.h"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *path = NULL;
        assert_ok(source_path_set(&path, cases[i][0], cases[i][1]));
        assert_string_equal(path, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_give_all_that_hold_an_address_and_no_others),
        cmocka_unit_test(a_dropped_function_lends_no_lines_to_real_code),
        cmocka_unit_test(a_line_program_that_breaks_off_gives_no_lines),
        cmocka_unit_test(paths_have_one_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
