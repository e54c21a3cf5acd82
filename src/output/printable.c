#include "output/printable.h"

#include <wchar.h>

#include "base/buffer.h"
#include "base/scope.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "..."
#define LAST_CHARACTER 0x10ffff

struct character {
    wchar_t code; /* 0 for a byte that is not UTF-8 */
    size_t size;
};

static struct character character_at(const char *text)
{
    mbstate_t state = {0};
    struct character found;
    found.size = mbrtowc(&found.code, text, strnlen(text, 4), &state);
    if (!found.size || found.size > 4 || found.code > LAST_CHARACTER)
        return (struct character){0, 1};
    return found;
}

static bool steers_terminal(wchar_t code)
{
    bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return reorders || wcwidth(code) < 0;
}

static struct error *copy_checked(const char *text, bool one_line, char **copy)
{
    AUTO(buffer) struct buffer out = {0};
    for (struct character at; *text; text += at.size) {
        at = character_at(text);
        if (one_line && strchr("\t\r\n", *text))
            buffer_add(&out, " ", 1);
        else if (!at.code || (one_line && steers_terminal(at.code)))
            buffer_add(&out, REPLACEMENT, strlen(REPLACEMENT));
        else
            buffer_add(&out, text, at.size);
    }
    buffer_add_string(&out, "");
    if (out.failed)
        return error_no_memory();
    free(*copy);
    *copy = (char *)TAKE(out.bytes);
    return NULL;
}

struct error *printable_utf8(const char *text, char **copy)
{
    return copy_checked(text, false, copy);
}

struct error *printable_line(const char *text, char **copy)
{
    return copy_checked(text, true, copy);
}

static size_t character_width(struct character character)
{
    int width = character.code ? wcwidth(character.code) : 1;
    return width < 0 ? 1 : (size_t)width;
}

size_t printable_width(const char *text)
{
    size_t width = 0;
    for (struct character at; *text; text += at.size) {
        at = character_at(text);
        width += character_width(at);
    }
    return width;
}

size_t printable_prefix(const char *text, size_t width)
{
    size_t size = 0;
    while (text[size]) {
        struct character next = character_at(text + size);
        if (character_width(next) > width)
            break;
        width -= character_width(next);
        size += next.size;
    }
    return size;
}

void printable_cut(char *text, size_t width, size_t head)
{
    size_t left = printable_width(text);
    if (left <= width)
        return;
    size_t room = subtract_or_zero(width, strlen(ELLIPSIS));
    head = MIN(head, room);
    char *tail = text;
    for (struct character at; left > room - head; tail += at.size) {
        at = character_at(tail);
        left -= character_width(at);
    }
    char *gap = text + printable_prefix(text, head);
    size_t dots = MIN(strlen(ELLIPSIS), (size_t)(tail - gap));
    memset(gap, '.', dots);
    memmove(gap + dots, tail, strlen(tail) + 1);
}

/* The bytes at `at` that look like brackets and are none: those of operator<, operator-> etc. */
static size_t operator_length(const char *at)
{
    const size_t word = strlen("operator");
    return text_starts_with(at, "operator") ? word + strspn(at + word, "<>=-") : 0;
}

/* Empties the template argument lists that lie `depth` deep, and returns the depth that remains. */
static size_t empty_templates(char *name, size_t depth)
{
    char *out = name;
    size_t level = 0, deepest = 0, literal = 0;
    for (const char *at = name; *at; at++) {
        literal = literal ? literal : operator_length(at);
        if (!literal && *at == '>' && level)
            level--;
        if (level < depth) {
            *out++ = *at;
            deepest = MAX(deepest, level);
        }
        if (!literal && *at == '<')
            level++;
        literal -= literal > 0;
    }
    *out = '\0';
    return deepest;
}

/* Past the first "::" outside brackets, or NULL. */
static char *after_scope(char *name)
{
    int level = 0;
    for (char *at = name; *at && !operator_length(at); at++) {
        level += (strchr("<([{", *at) != NULL) - (strchr(">)]}", *at) != NULL);
        if (!level && text_starts_with(at, "::"))
            return at + 2;
    }
    return NULL;
}

static void replace_all(char *text, const char *old, const char *shorter)
{
    size_t size = strlen(shorter);
    for (char *at = text; (at = strstr(at, old)); at += size) {
        memmove(at + size, at + strlen(old), strlen(at + strlen(old)) + 1);
        memmove(at, shorter, size);
    }
}

/* Drops outer scopes until the name fits. */
static void drop_scopes(char *name, size_t width, bool keep_class)
{
    for (char *rest; printable_width(name) > width && (rest = after_scope(name));) {
        if (keep_class && !after_scope(rest))
            return;
        memmove(name, rest, strlen(rest) + 1);
    }
}

void printable_shorten_function(char *name, size_t width)
{
    if (printable_width(name) <= width)
        return;
    replace_all(name, "(anonymous namespace)::", "");
    replace_all(name, "std::__cxx11::", "std::");
    for (size_t depth = empty_templates(name, SIZE_MAX); depth && printable_width(name) > width;)
        depth = empty_templates(name, depth);
    drop_scopes(name, width, true);
    if (printable_width(name) > width)
        replace_all(name, "[OpenMP region]", "[OMP]");
    /* "operator()" or "solve" alone says less than a piece of its class's name beside it. */
    const char *last = after_scope(name);
    if (last && !operator_length(last) && printable_width(last) + 8 > width)
        drop_scopes(name, width, false);
    last = after_scope(name);
    size_t tail = last ? printable_width(last) + strlen("::" ELLIPSIS) : width;
    printable_cut(name, width, tail < width ? width - tail : width / 2);
}
