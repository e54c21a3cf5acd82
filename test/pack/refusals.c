/* The reader against files that are put together here by hand, as docs/pack.md describes them. */
#include <sys/mman.h>
#include <zlib.h>

#include "../base/check.h"
#include "base/scope.h"
#include "pack/reader.h"
#include "symbols/symbols.h"

/* clang-format off */
#define CHUNK(tag, flags, bytes) {tag, flags, bytes, sizeof(bytes) - 1}

#define RANK_BYTES "123456789"
#define RANK "\0\x09" "\x26\x39\xf4\xcb" /* sound, 9 bytes, with CRC-32's published check value */
#define MODULE "/bin/app\0" "id\0" "app\0" "\1\5\6"
/* The texts are numbered from 2: f, a.c, g, gcc. */
#define OUTER "\1f\0" "\2" "\0" "\1a.c\0" "\x0a\1"
#define INNER "\1g\0" "\4" "\0" "\3" "\2\0"
#define FUNCTIONS "\2" OUTER INNER
#define ADDRESS "\0\x20" "\1gcc\0" "\0" /* 16 in module 0 */
#define STEPS "\2" "\1\3\3" "\0\3\x0c"  /* g at line 3, inlined into f at line 12 */
#define SOURCE "a.c\0" "\7\0" "\2" "\2three\0" "\x08twelve\0"
/* From 16 on: an x86-64 instruction of 2 bytes that jumps through a table to a call of 5. */
#define INSTRUCTIONS "/bin/app\0" "id\0" "\0\x10" "\2" "\2jmp *%rax\0\0" "\5call 0x40\0h\0"
#define LISTING INSTRUCTIONS "\1\0\1"
#define TRACE "\5" "\x2d\4" /* of rank 5: the last 4 bytes before the chunks */
/* clang-format on */

struct chunk {
    const char *tag; /* NULL for none */
    uint32_t flags;
    const char *bytes;
    size_t size;
};

struct recipe {
    uint32_t version;
    struct chunk chunks[7];
};

static const struct recipe sound = {
    1,
    {CHUNK("LNCH", 1, "run\0out/run\0"), CHUNK("RNKS", 1, "\1\5" RANK),
     CHUNK("NAME", 1, "\1" MODULE FUNCTIONS "\1" ADDRESS STEPS), CHUNK("SRCS", 1, "\1" SOURCE),
     CHUNK("INST", 0, "\1" LISTING), CHUNK("TRCS", 0, "\1" TRACE)},
};

static void add_checksum(struct buffer *out, size_t from)
{
    buffer_add_unsigned(out, crc32_z(0, out->bytes + from, out->size - from), 4);
}

static struct buffer bake(const struct recipe *recipe)
{
    AUTO(buffer) struct buffer chunks = {0};
    for (size_t i = 0; i < COUNT_OF(recipe->chunks); i++) {
        struct chunk chunk = recipe->chunks[i];
        if (!chunk.tag)
            continue;
        uint8_t stored[512];
        uLongf size = sizeof stored;
        assert_int_equal(compress(stored, &size, (const Bytef *)chunk.bytes, chunk.size), Z_OK);
        size_t start = chunks.size;
        buffer_add(&chunks, chunk.tag, 4);
        buffer_add_unsigned(&chunks, chunk.flags, 4);
        buffer_add_unsigned(&chunks, chunk.size, 4);
        buffer_add_unsigned(&chunks, size, 4);
        add_checksum(&chunks, start);
        buffer_add(&chunks, stored, size);
    }
    struct buffer file = {0};
    buffer_add(&file, "RANKPACK", 8);
    buffer_add_unsigned(&file, recipe->version, 4);
    buffer_add_unsigned(&file, 0, 8);
    buffer_add_unsigned(&file, 40 + strlen(RANK_BYTES), 8);
    buffer_add_unsigned(&file, 40 + strlen(RANK_BYTES) + chunks.size, 8);
    add_checksum(&file, 0);
    buffer_add(&file, RANK_BYTES, strlen(RANK_BYTES));
    buffer_add(&file, chunks.bytes, chunks.size);
    return file;
}

/* Opens the bytes, and reads every rank. */
static struct error *read_all(const uint8_t *bytes, size_t size, struct pack **pack)
{
    AUTO_CLOSE int fd = memfd_create("pack", 0);
    assert_int_equal(write(fd, bytes, size), size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    TRY(pack_open(path, pack));
    AUTO(buffer) struct buffer rank = {0};
    vector_for_each (entry, &(*pack)->tables.ranks)
        TRY(pack_read_rank(*pack, entry, &rank));
    return NULL;
}

static struct error *read_recipe(const struct recipe *recipe, struct pack **pack)
{
    AUTO(buffer) struct buffer file = bake(recipe);
    return read_all(file.bytes, file.size, pack);
}

static void expect_refusal(const struct recipe *recipe, const char *words)
{
    AUTO(pack) struct pack *pack = NULL;
    assert_refused(read_recipe(recipe, &pack), words);
}

TEST(a_sound_file_answers_look_ups)
{
    AUTO(pack) struct pack *pack = NULL;
    assert_ok(read_recipe(&sound, &pack));
    const struct pack_tables *tables = &pack->tables;
    assert_string_equal(tables->folder, "out/run");
    assert_non_null(pack_tables_rank(tables, 5));
    assert_null(pack_tables_rank(tables, 0));
    assert_int_equal(pack_tables_trace(tables, 5)->offset, 45);
    assert_int_equal(pack_tables_trace(tables, 5)->size, 4);
    assert_null(pack_tables_trace(tables, 0));
    assert_int_equal(pack_tables_source(tables, "a.c")->modified_unix_ns, 7);
    assert_int_equal(tables->lines.items[1].number, 12);
    assert_string_equal(tables->lines.items[1].text, "twelve");
    REQUIRE(tables->listings.pieces.count == 1, "%zu listings", tables->listings.pieces.count);
    const struct listing *listing = &tables->listings.pieces.items[0].value;
    assert_int_equal(listing->end, 16 + 2 + 5);
    assert_string_equal(listing->instructions.items[1].text, "call 0x40");
    assert_string_equal(listing->instructions.items[1].callee, "h");
    assert_int_equal(listing->jumps.items[0].to, 1);

    struct symbolizer *symbolizer;
    struct symbol_module *module;
    AUTO(symbol_places) struct symbol_places places = {0};
    assert_ok(symbolizer_create("", &symbolizer));
    symbolizer_use_glossary(symbolizer, &tables->glossary);
    assert_ok(symbolizer_module(symbolizer, "/bin/app", "id", &module));
    assert_ok(symbolizer_look_up(symbolizer, module, 16, &places));
    REQUIRE(places.count == 2, "%zu places", places.count);
    assert_string_equal(places.items[0].function->name, "f");
    assert_int_equal(places.items[0].line, 12);
    assert_string_equal(places.items[1].function->name, "g");
    assert_true(places.items[1].inlined);
    assert_string_equal(module->compilers.items[0], "gcc");
    assert_int_equal(symbol_module_built(module, 100), 5);
    assert_null(module->problem);

    assert_ok(symbolizer_look_up(symbolizer, module, 17, &places));
    assert_string_equal(places.items[0].function->name, "[app]");
    assert_non_null(module->problem);
    assert_int_equal(symbolizer_consulted(symbolizer)->count, 0);
    symbolizer_destroy(symbolizer);
}

TEST(every_cut_is_refused)
{
    AUTO(buffer) struct buffer file = bake(&sound);
    for (size_t size = 0; size < file.size; size++) {
        AUTO(pack) struct pack *pack = NULL;
        assert_refused(read_all(file.bytes, size, &pack), size < 8 ? "not a packed" : "cut short");
    }
    AUTO(pack) struct pack *pack = NULL;
    buffer_add(&file, "", 1);
    assert_refused(read_all(file.bytes, file.size, &pack), "damaged");
}

TEST(every_changed_byte_is_noticed)
{
    AUTO(buffer) struct buffer file = bake(&sound);
    for (size_t at = 0; at < file.size; at++) {
        AUTO(pack) struct pack *pack = NULL;
        file.bytes[at] ^= 0xff;
        assert_refused(read_all(file.bytes, file.size, &pack), at < 8 ? "not a packed" : "damaged");
        file.bytes[at] ^= 0xff;
    }
}

TEST(later_releases_may_add_but_not_mislead)
{
    struct recipe recipe = sound;
    recipe.version = 2;
    expect_refusal(&recipe, "format version 2, packed by a newer rankprof");
    recipe = sound;
    recipe.chunks[6] = (struct chunk)CHUNK("CODE", 1, "bytes");
    expect_refusal(&recipe, "newer rankprof");

    AUTO(pack) struct pack *pack = NULL;
    recipe.chunks[6].flags = 0;
    recipe.chunks[0] = (struct chunk)CHUNK("LNCH", 1, "run\0out/run\0a later field");
    assert_ok(read_recipe(&recipe, &pack));
}

TEST(chunks_come_once_and_in_order)
{
    struct recipe recipe = sound;
    recipe.chunks[4] = sound.chunks[1];
    expect_refusal(&recipe, "RNKS chunk is out of place");
    recipe = sound;
    recipe.chunks[4].tag = recipe.chunks[5].tag = NULL;
    AUTO(pack) struct pack *pack = NULL;
    assert_ok(read_recipe(&recipe, &pack));
    recipe.chunks[3].tag = NULL;
    expect_refusal(&recipe, "SRCS chunk is missing");
    recipe.chunks[1].tag = NULL;
    expect_refusal(&recipe, "NAME chunk is out of place");
}

TEST(nonsense_with_good_checksums_is_refused)
{
    /* clang-format off */
    static const struct chunk cases[] = {
        CHUNK("LNCH", 1, "run\0no end"),
        CHUNK("RNKS", 1, "\0"),                                    /* no rank */
        CHUNK("RNKS", 1, "\xff\xff\xff\x7f\5" RANK),               /* more than it holds */
        CHUNK("RNKS", 1, "\1\x80\x80\x80\x08" RANK),               /* rank 2^24 */
        CHUNK("RNKS", 1, "\1\5\3\x09\0\0\0\0"),                    /* an unknown state */
        CHUNK("RNKS", 1, "\2\5" RANK "\0" RANK),                   /* past the ranks' bytes */
        CHUNK("NAME", 1, "\2" MODULE MODULE "\0\0"),
        CHUNK("NAME", 1, "\1" MODULE "\1\0\0\0\0\0\0" "\0"),       /* a function without a name */
        CHUNK("NAME", 1, "\1" MODULE "\1" INNER "\0"),             /* a text that is yet to come */
        CHUNK("NAME", 1, "\0" FUNCTIONS "\1" ADDRESS STEPS),       /* no such module */
        CHUNK("NAME", 1, "\1" MODULE FUNCTIONS "\1" ADDRESS "\0"), /* no step */
        CHUNK("NAME", 1, "\1" MODULE FUNCTIONS "\1" ADDRESS "\1\2\3\3"), /* no such function */
        CHUNK("NAME", 1, "\1" MODULE FUNCTIONS "\2" ADDRESS STEPS "\0\0\0\0" STEPS), /* twice */
        CHUNK("SRCS", 1, "\2" SOURCE SOURCE),
        CHUNK("SRCS", 1, "\1a.c\0\7\0\1\xff\xff\xff\xff\x0fline\0"), /* line 2^32 */
        CHUNK("INST", 0, "\1" INSTRUCTIONS "\1\0\2"),               /* a jump past its end */
        CHUNK("TRCS", 0, "\1\4\x2d\4"),                             /* of no rank */
        CHUNK("TRCS", 0, "\1\5\x2d\5"),                             /* into the chunks */
        CHUNK("TRCS", 0, "\1\5\x2d\xff\xff\xff\xff\xff\xff\xff\xff\xff\1"), /* wraps around */
    };
    /* clang-format on */
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct recipe recipe = sound;
        for (size_t k = 0; sound.chunks[k].tag; k++)
            if (!strcmp(sound.chunks[k].tag, cases[i].tag))
                recipe.chunks[k] = cases[i];
        expect_refusal(&recipe, "damaged");
    }
}

static void look_up_all(const struct glossary *glossary)
{
    struct symbolizer *symbolizer;
    struct symbol_module *module;
    AUTO(symbol_places) struct symbol_places places = {0};
    assert_ok(symbolizer_create("", &symbolizer));
    symbolizer_use_glossary(symbolizer, glossary);
    vector_for_each (entry, &glossary->entries) {
        assert_true(entry->key.module < glossary->modules.count);
        struct module_key key = glossary->modules.items[entry->key.module].key;
        assert_ok(symbolizer_module(symbolizer, key.path, key.id, &module));
        assert_ok(symbolizer_look_up(symbolizer, module, entry->key.address, &places));
        vector_for_each (place, &places)
            assert_non_null(place->function->name);
    }
    symbolizer_destroy(symbolizer);
}

TEST(what_is_accepted_is_safe_to_use)
{
    static const uint8_t values[] = {0, 1, 2, 3, 5, 0x7f, 0x80, 0xff};
    for (size_t k = 0; sound.chunks[k].tag; k++) {
        for (size_t i = 0; i < sound.chunks[k].size * COUNT_OF(values); i++) {
            char bytes[256];
            memcpy(bytes, sound.chunks[k].bytes, sound.chunks[k].size);
            bytes[i / COUNT_OF(values)] = (char)values[i % COUNT_OF(values)];
            struct recipe recipe = sound;
            recipe.chunks[k].bytes = bytes;
            AUTO(pack) struct pack *pack = NULL;
            AUTO_ERROR struct error *error = read_recipe(&recipe, &pack);
            if (error)
                assert_non_null(strstr(error->message, "damaged"));
            else
                look_up_all(&pack->tables.glossary);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_file_answers_look_ups),
        cmocka_unit_test(every_cut_is_refused),
        cmocka_unit_test(every_changed_byte_is_noticed),
        cmocka_unit_test(later_releases_may_add_but_not_mislead),
        cmocka_unit_test(chunks_come_once_and_in_order),
        cmocka_unit_test(nonsense_with_good_checksums_is_refused),
        cmocka_unit_test(what_is_accepted_is_safe_to_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
