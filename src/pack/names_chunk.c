/*
 * The glossary. A text is stored where it first occurs, and by its number after that, so that a
 * function's name, symbol and identity lie side by side and compress well.
 */
#include "base/scope.h"
#include "format/fields.h"
#include "pack/layout.h"

enum {
    TEXT_NONE,
    TEXT_NEW,
    TEXT_FIRST_KNOWN,
};

DEFINE_MAP(text_numbers, const char *, bool); /* a set, whose indices count */

static struct error *put_text(struct buffer *out, struct text_numbers *known, const char *text)
{
    size_t count = known->count;
    struct text_numbers_entry *entry;
    if (!text) {
        buffer_add_varint(out, TEXT_NONE);
        return NULL;
    }
    TRY(text_numbers_insert(known, text, &entry));
    if (known->count == count) {
        buffer_add_varint(out, TEXT_FIRST_KNOWN + (uint64_t)(entry - known->items));
        return NULL;
    }
    buffer_add_varint(out, TEXT_NEW);
    buffer_add_string(out, text);
    return NULL;
}

static struct error *put_entry(struct buffer *out, struct text_numbers *known,
                               const struct glossary *glossary, struct glossary_entry entry)
{
    TRY(put_text(out, known, entry.compiler));
    TRY(put_text(out, known, entry.problem));
    buffer_add_varint(out, entry.count);
    for (uint32_t i = entry.first; i < entry.first + entry.count; i++) {
        struct glossary_step step = glossary->steps.items[i];
        buffer_add_varint(out, step.function);
        TRY(put_text(out, known, step.file));
        buffer_add_varint(out, step.line);
    }
    return NULL;
}

struct error *names_chunk_encode(const struct pack_tables *tables, struct buffer *out)
{
    const struct glossary *glossary = &tables->glossary;
    AUTO(text_numbers) struct text_numbers known = {0};
    if (glossary->modules.count > PACK_MAX_MODULES)
        return error_new("the launch has more than %d modules", PACK_MAX_MODULES);
    buffer_add_varint(out, glossary->modules.count);
    vector_for_each (module, &glossary->modules) {
        buffer_add_string(out, module->key.path);
        buffer_add_string(out, module->key.id);
        buffer_add_string(out, module->value.name);
        buffer_add_varint(out, module->value.has_lines);
        buffer_add_varint(out, module->value.modified_unix_ns);
        buffer_add_varint(out, module->value.saved_unix_ns);
    }
    buffer_add_varint(out, glossary->functions.count);
    vector_for_each (function, &glossary->functions) {
        TRY(put_text(out, &known, function->key.identity));
        TRY(put_text(out, &known, function->key.name));
        TRY(put_text(out, &known, function->key.symbol));
        TRY(put_text(out, &known, function->key.file));
        buffer_add_varint(out, function->key.line);
        buffer_add_varint(out, function->key.has_code);
    }
    uint64_t address = 0;
    buffer_add_varint(out, glossary->entries.count);
    vector_for_each (entry, &glossary->entries) {
        buffer_add_varint(out, entry->key.module);
        put_step(out, &address, entry->key.address);
        TRY(put_entry(out, &known, glossary, entry->value));
    }
    return NULL;
}

struct decoder {
    struct cursor *in;
    struct glossary *glossary;
    struct text_vector *known;
};

static struct error *get_text(struct decoder decoder, const char **text)
{
    uint32_t number = get_index(decoder.in, TEXT_FIRST_KNOWN + decoder.known->count);
    if (number != TEXT_NEW) {
        *text = number == TEXT_NONE ? NULL : decoder.known->items[number - TEXT_FIRST_KNOWN];
        return NULL;
    }
    TRY(text_pool_intern(&decoder.glossary->texts, cursor_string(decoder.in), text));
    return text_vector_push(decoder.known, (char *)*text);
}

static uint32_t get_line(struct cursor *in)
{
    return get_index(in, (size_t)UINT32_MAX + 1);
}

static struct error *get_module(struct decoder decoder)
{
    struct cursor *in = decoder.in;
    struct module_key key;
    struct glossary_module module;
    key.path = cursor_string(in);
    key.id = cursor_string(in);
    module.name = cursor_string(in);
    module.has_lines = get_index(in, 2);
    module.modified_unix_ns = cursor_varint(in);
    module.saved_unix_ns = cursor_varint(in);
    uint64_t index;
    return glossary_add_module(decoder.glossary, key, module, &index);
}

static struct error *get_function(struct decoder decoder)
{
    struct function_facts facts;
    TRY(get_text(decoder, &facts.identity));
    TRY(get_text(decoder, &facts.name));
    TRY(get_text(decoder, &facts.symbol));
    TRY(get_text(decoder, &facts.file));
    facts.line = get_line(decoder.in);
    facts.has_code = get_index(decoder.in, 2);
    if (!facts.identity || !facts.name)
        cursor_fail(decoder.in);
    struct glossary_functions_entry *entry;
    return glossary_functions_insert(&decoder.glossary->functions, facts, &entry);
}

static struct error *get_entry(struct decoder decoder, struct glossary_entry *entry)
{
    struct glossary *glossary = decoder.glossary;
    TRY(get_text(decoder, &entry->compiler));
    TRY(get_text(decoder, &entry->problem));
    entry->first = (uint32_t)glossary->steps.count;
    entry->count = get_index(decoder.in, PACK_MAX_STEPS + 1);
    if (!entry->count)
        cursor_fail(decoder.in);
    for (uint32_t i = 0; i < entry->count && !decoder.in->failed; i++) {
        struct glossary_step step = {.function = get_index(decoder.in, glossary->functions.count)};
        TRY(get_text(decoder, &step.file));
        step.line = get_line(decoder.in);
        TRY(glossary_steps_push(&glossary->steps, step));
    }
    return NULL;
}

/* Whether to read item `i` of `count`. A table that lags behind was given an item twice. */
static bool more(struct cursor *in, size_t i, size_t count, size_t held)
{
    if (held != i)
        cursor_fail(in);
    return i < count && !in->failed;
}

struct error *names_chunk_decode(struct cursor *in, struct pack_tables *tables)
{
    struct glossary *glossary = &tables->glossary;
    AUTO(text_vector) struct text_vector known = {0};
    struct decoder decoder = {in, glossary, &known};
    size_t count = get_index(in, PACK_MAX_MODULES + 1);
    for (size_t i = 0; more(in, i, count, glossary->modules.count); i++)
        TRY(get_module(decoder));
    count = get_count(in, 6);
    for (size_t i = 0; more(in, i, count, glossary->functions.count); i++)
        TRY(get_function(decoder));
    uint64_t address = 0;
    count = get_count(in, 8);
    for (size_t i = 0; more(in, i, count, glossary->entries.count); i++) {
        struct glossary_address key = {.module = get_index(in, glossary->modules.count)};
        key.address = get_step(in, &address);
        struct glossary_entries_entry *entry;
        TRY(glossary_entries_insert(&glossary->entries, key, &entry));
        TRY(get_entry(decoder, &entry->value));
    }
    return NULL;
}
