#include "made_up_symbols.h"

#include "base/scope.h"
#include "made_up.h"

#define MOST 2048

struct symbolizer {
    struct text_pool texts;
    struct symbol_module modules[MOST];
    struct symbol_function functions[MOST];
    size_t module_count, function_count;
};

static struct text_vector frames;
static size_t look_up_count;

uint64_t made_up_address(const char *places)
{
    for (size_t i = 0; i < frames.count; i++)
        if (!strcmp(frames.items[i], places))
            return i;
    assert_ok(text_list_add(&frames, "%s", places));
    return frames.count - 1;
}

void made_up_symbols_reset(void)
{
    text_list_deinit(&frames);
    look_up_count = 0;
}

size_t look_ups(void)
{
    return look_up_count;
}

struct error *symbolizer_create(UNUSED_OK const char *archive, struct symbolizer **symbolizer)
{
    return (*symbolizer = calloc(1, sizeof **symbolizer)) ? NULL : error_no_memory();
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    text_pool_deinit(&symbolizer->texts);
    free(symbolizer);
}

struct error *symbolizer_module(struct symbolizer *symbolizer, const char *path,
                                UNUSED_OK const char *id, struct symbol_module **module)
{
    TRY(text_pool_intern(&symbolizer->texts, path, &path));
    for (*module = symbolizer->modules; (*module)->path; ++*module)
        if ((*module)->path == path)
            return NULL;
    assert_true(++symbolizer->module_count < MOST);
    **module = (struct symbol_module){.path = path, .name = basename(path)};
    return NULL;
}

static const struct symbol_function *function_of(struct symbolizer *symbolizer,
                                                 struct symbol_function wanted)
{
    struct symbol_function *function = symbolizer->functions;
    for (; function->name; function++)
        if (function->module == wanted.module && function->name == wanted.name &&
            function->file == wanted.file)
            return function;
    assert_true(++symbolizer->function_count < MOST);
    *function = wanted;
    return function;
}

struct error *symbolizer_look_up(struct symbolizer *symbolizer, struct symbol_module *module,
                                 uint64_t address, struct symbol_places *places)
{
    AUTO_FREE char *copy = strdup(frames.items[address]);
    look_up_count++;
    places->count = 0;
    for (char *rest = copy, *text; (text = strsep(&rest, "+"));) {
        struct symbol_function function = {.module = module};
        struct symbol_place place = {.inlined = places->count > 0};
        TRY(text_pool_intern(&symbolizer->texts, strsep(&text, "@"), &function.name));
        if (text) {
            TRY(text_pool_intern(&symbolizer->texts, strsep(&text, ":"), &function.file));
            place.file = function.file;
            place.line = text ? (uint32_t)strtoul(text, NULL, 10) : 0;
        }
        place.function = function_of(symbolizer, function);
        TRY(symbol_places_push(places, place));
    }
    return NULL;
}

const char *symbol_module_id(UNUSED_OK const struct symbol_module *module)
{
    return "";
}

/* Made-up modules have no machine code. */
struct cursor symbol_module_bytes(UNUSED_OK const struct symbol_module *module,
                                  UNUSED_OK uint64_t address)
{
    return (struct cursor){0};
}

struct error *symbolizer_piece(UNUSED_OK struct symbolizer *symbolizer,
                               UNUSED_OK struct symbol_module *module, UNUSED_OK uint64_t address,
                               struct symbol_piece *piece)
{
    *piece = (struct symbol_piece){0};
    return NULL;
}

struct error *symbolizer_name_code(UNUSED_OK struct symbolizer *symbolizer,
                                   UNUSED_OK struct symbol_module *module,
                                   UNUSED_OK uint64_t address, const char **name)
{
    *name = NULL;
    return NULL;
}
