#include "page/values.h"

#include "base/scope.h"

#define LONGEST_TEXT 600
#define LONGEST_LIST 100
#define STYLE                                                                                      \
    (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(12) |            \
     JSON_ENCODE_ANY)
#define ESCAPED_LESS "\\u003c"

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

json_t *short_text_value(const char *text)
{
    size_t length = text ? strlen(text) : 0;
    if (length <= LONGEST_TEXT)
        return text_value(text);
    int head = LONGEST_TEXT / 2;
    const char *tail = text + length - LONGEST_TEXT / 3;
    while (head && continues_character(text[head]))
        head--;
    while (continues_character(*tail))
        tail++;
    char cut[LONGEST_TEXT];
    /* Instances of a template can differ in their middles alone. */
    snprintf(cut, sizeof cut, "%.*s...%08x...%.*s", head, text, (unsigned)hash_bytes(text, length),
             LONGEST_TEXT / 3, tail);
    return text_value(cut);
}

/* NOLINTNEXTLINE(misc-no-recursion): the values are our own, and a few levels deep */
json_t *value_shorten(json_t *value)
{
    json_auto_t *whole = value;
    json_t *shorter, *member;
    const char *key;
    if (json_is_string(whole))
        return short_text_value(json_string_value(whole));
    if (json_is_array(whole)) {
        shorter = json_array();
        for (size_t i = 0; i < MIN(json_array_size(whole), LONGEST_LIST); i++)
            value_append(&shorter, value_shorten(json_incref(json_array_get(whole, i))));
        return shorter;
    }
    if (!json_is_object(whole))
        return TAKE(whole);
    shorter = json_object();
    json_object_foreach(whole, key, member)
        value_set(&shorter, key, value_shorten(json_incref(member)));
    return shorter;
}

json_t *rounded_value(double number)
{
    return integer_value(round(number));
}

static int count_bytes(const char *bytes, size_t size, void *sum)
{
    for (size_t i = 0; i < size; i++)
        *(size_t *)sum += bytes[i] == '<' ? strlen(ESCAPED_LESS) : 1;
    return 0;
}

size_t value_size(const json_t *value)
{
    size_t size = 0;
    json_dump_callback(value, count_bytes, &size, STYLE);
    return size;
}

static int add_escaped(const char *bytes, size_t size, void *text)
{
    for (const char *less; (less = memchr(bytes, '<', size));) {
        buffer_add(text, bytes, (size_t)(less - bytes));
        buffer_add(text, ESCAPED_LESS, strlen(ESCAPED_LESS));
        size -= (size_t)(less + 1 - bytes);
        bytes = less + 1;
    }
    buffer_add(text, bytes, size);
    return 0;
}

struct error *value_embed(const json_t *value, struct buffer *text)
{
    if (!value || json_dump_callback(value, add_escaped, text, STYLE) || text->failed)
        return error_no_memory();
    return NULL;
}

double unit_for(double total, int digits)
{
    return total > 0 ? pow(10, floor(log10(total)) - digits + 1) : 0;
}
