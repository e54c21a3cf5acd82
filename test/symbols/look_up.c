/* This program looks up its own code, part of which is laid out by hand. */
#include "../base/check.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>

#include "base/scope.h"
#include "binary/binary.h"
#include "symbols/symbols.h"

/* Each piece has 16 bytes, and none is ever run. */
__asm__(".pushsection pieces, \"ax\"\n"
        ".macro function name, size\n .type \\name, @function\n .size \\name, \\size\n \\name:\n"
        ".endm\n"
        ".macro unnamed\n .cfi_startproc\n .fill 16, 1, 0x90\n .cfi_endproc\n .endm\n"

        "function sized, 16\n .fill 8, 1, 0x90\n inner_label: .fill 8, 1, 0x90\n"
        ".fill 16, 1, 0x90\n"
        "no_size: .fill 16, 1, 0x90\n"
        ".Lunnamed: unnamed\n"
        ".fill 16, 1, 0x90\n"
        ".globl PMPI_Ping, ompi_ping_f\n .weak MPI_Ping\n"
        "function PMPI_Ping, 16\n function ompi_ping_f, 16\n function MPI_Ping, 16\n"
        "function __GI_ping, 16\n .fill 16, 1, 0x90\n"
        "function sized.cold, 16\n .fill 16, 1, 0x90\n"
        "function thunk, 5\n .byte 0xe9\n .long .Lunnamed - . - 4\n .fill 11, 1, 0x90\n"
        ".popsection");

enum piece {
    SIZED,
    GAP,
    NO_SIZE,
    UNNAMED,
    SECOND_GAP,
    ALIASES,
    COLD
};

extern const char __start_pieces[];

static struct {
    char path[PATH_MAX], id[BINARY_ID_SIZE], archive[32], *saved;
    struct symbolizer *symbolizer;
    struct symbol_places places;
} self = {.archive = "/tmp/rankprof-test-XXXXXX"};

/* The archive holds this program. */
static int set_up(__attribute__((unused)) void **state)
{
    assert_non_null(realpath("/proc/self/exe", self.path));
    assert_non_null(mkdtemp(self.archive));
    assert_ok(symbolizer_create(self.archive, &self.symbolizer));
    AUTO_CLOSE int fd = open(self.path, O_RDONLY);
    struct stat status;
    assert_int_equal(fstat(fd, &status), 0);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    binary_id(elf, &status, self.id);
    elf_end(elf);
    assert_ok(text_set(&self.saved, "%s/%s", self.archive, self.id));
    return symlink(self.path, self.saved);
}

static int tear_down(__attribute__((unused)) void **state)
{
    symbolizer_destroy(self.symbolizer);
    symbol_places_deinit(&self.places);
    int failed = unlink(self.saved) || rmdir(self.archive);
    free(self.saved);
    return failed;
}

static uint64_t address_in_file(const void *code)
{
    return (uintptr_t)code - _r_debug.r_map->l_addr;
}

static uint64_t address_of(enum piece piece)
{
    return address_in_file(__start_pieces) + 16 * (uint64_t)piece;
}

static const struct symbol_function *look_up(const char *path, const char *id, uint64_t address)
{
    struct symbol_module *module;
    assert_ok(symbolizer_module(self.symbolizer, path, id, &module));
    assert_ok(symbolizer_look_up(self.symbolizer, module, address, &self.places));
    assert_false(self.places.items[0].inlined);
    assert_ptr_equal(self.places.items[0].function->module, module);
    return self.places.items[0].function;
}

/* The one function that all bytes of the piece belong to. */
static const struct symbol_function *function_of(enum piece piece, const char *path)
{
    const struct symbol_function *first = look_up(path, self.id, address_of(piece));
    for (uint64_t i = 1; i < 16; i++)
        assert_ptr_equal(look_up(path, self.id, address_of(piece) + i), first);
    assert_null(first->module->problem);
    return first;
}

TEST(symbols_cover_their_size_or_the_room_they_have)
{
    assert_string_equal(function_of(SIZED, self.path)->name, "sized");
    assert_string_equal(function_of(NO_SIZE, self.path)->name, "no_size");
}

TEST(code_without_a_symbol_is_named_by_its_start)
{
    static const enum piece pieces[] = {GAP, UNNAMED, SECOND_GAP};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        AUTO_FREE char *expected = NULL;
        assert_ok(text_set(&expected, "app+0x%" PRIx64, address_of(pieces[i])));
        assert_string_equal(function_of(pieces[i], "/gone/app")->name, expected);
    }
}

TEST(the_alias_that_callers_write_wins)
{
    assert_string_equal(function_of(ALIASES, self.path)->name, "MPI_Ping");
}

TEST(a_cold_part_is_its_function)
{
    assert_ptr_equal(function_of(COLD, self.path), function_of(SIZED, self.path));
}

TEST(the_target_of_a_jump_in_the_vdso_has_the_name_of_the_export)
{
    assert_string_equal(function_of(UNNAMED, "[vdso]")->name, "thunk");
}

TEST(another_build_is_never_read)
{
    const struct symbol_function *function = look_up(self.path, "0123abcd", address_of(SIZED));
    assert_ptr_equal(look_up(self.path, "0123abcd", address_of(ALIASES)), function);
    assert_int_equal(function->name[0], '[');
    assert_false(function->module->has_lines);
    assert_non_null(strstr(function->module->problem, self.path));
}

TEST(code_without_a_file_is_one_function)
{
    const struct symbol_function *function = look_up("[anonymous]", "", 1);
    assert_ptr_equal(look_up("[anonymous]", "", 1000), function);
    assert_string_equal(function->name, "[anonymous]");
    assert_null(function->module->problem);

    function = look_up(self.path, "", address_of(SIZED));
    assert_int_equal(function->name[0], '[');
    assert_non_null(strstr(function->module->problem, "could not be read"));
}

__attribute__((noinline)) static uint64_t address_of_call(void)
{
    return address_in_file(__builtin_return_address(0)) - 1;
}

__attribute__((always_inline)) static inline uint64_t inlined(unsigned *line)
{
    return *line = __LINE__, address_of_call();
}

TEST(an_inlined_function_has_its_own_place_and_is_its_other_copies)
{
    unsigned inner, outer;
    volatile uint64_t address = (outer = __LINE__, inlined(&inner));
    const struct symbol_function *function = look_up(self.path, self.id, address);
    if (!function->module->has_lines) {
        print_message("this build has no debug information\n");
        skip();
    }
    assert_string_equal(function->name, __func__);
    assert_int_equal(self.places.count, 2);
    assert_int_equal(self.places.items[0].line, outer);
    struct symbol_place place = self.places.items[1];
    assert_true(place.inlined);
    assert_int_equal(place.line, inner);
    assert_string_equal(place.function->name, "inlined");
    assert_string_equal(basename(place.file), "look_up.c");
    assert_int_equal(place.file[0], '/');
    assert_int_equal(function->module->compilers.count, 1);

    uint64_t (*volatile own_copy)(unsigned *) = inlined;
    assert_ptr_equal(look_up(self.path, self.id, address_in_file((const void *)own_copy)),
                     place.function);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_cover_their_size_or_the_room_they_have),
        cmocka_unit_test(code_without_a_symbol_is_named_by_its_start),
        cmocka_unit_test(the_alias_that_callers_write_wins),
        cmocka_unit_test(a_cold_part_is_its_function),
        cmocka_unit_test(the_target_of_a_jump_in_the_vdso_has_the_name_of_the_export),
        cmocka_unit_test(another_build_is_never_read),
        cmocka_unit_test(code_without_a_file_is_one_function),
        cmocka_unit_test(an_inlined_function_has_its_own_place_and_is_its_other_copies),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
