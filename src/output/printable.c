#include "output/printable.h"

#include <ctype.h>
#include <fnmatch.h>
#include <wchar.h>

#include "base/buffer.h"
#include "base/scope.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "..."
#define LEAST_OF_A_NAME 8
#define LEAST_OF_A_CLASS 4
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
    /* The next match may begin in this one, as in "> > >". */
    for (char *at = text; (at = strstr(at, old));) {
        const char *rest = at + strlen(old);
        memmove(mempcpy(at, shorter, strlen(shorter)), rest, strlen(rest) + 1);
    }
}

/* The function's own name and the scope around it, which is its class if it has one. */
static char *last_two_parts(char *name)
{
    for (char *rest; (rest = after_scope(name)) && after_scope(rest);)
        name = rest;
    return name;
}

/* "Field<Foam::Vector<double>>" becomes "Field<Vector<double>>". */
static void drop_scopes_of_arguments(char *name)
{
    char *out = name;
    for (const char *at = name; *at; at++) {
        char *word = out;
        if (text_starts_with(at, "::"))
            while (word > name && (isalnum((unsigned char)word[-1]) || word[-1] == '_'))
                word--;
        if (word < out && word > name && strchr("< ", word[-1])) {
            out = word;
            at++;
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
}

/* Drops a closing "(file.c:12)" that would take the room of the name itself. */
static void drop_long_remark(char *name, size_t width)
{
    char *remark = strrchr(name, '(');
    if (remark && remark > name && remark[-1] == ' ' && remark[strlen(remark) - 1] == ')' &&
        printable_width(remark) > width / 3)
        remark[-1] = '\0';
}

void printable_shorten_function(char *name, size_t width)
{
    if (printable_width(name) <= width)
        return;
    replace_all(name, "(anonymous namespace)::", "");
    replace_all(name, "std::__cxx11::", "std::");
    replace_all(name, "> >", ">>");
    drop_scopes_of_arguments(name);
    if (printable_width(last_two_parts(name)) > width) {
        drop_long_remark(name, width);
        replace_all(name, "[OpenMP region]", "[OMP]");
    }
    size_t depth = empty_templates(name, SIZE_MAX);
    while (depth && printable_width(last_two_parts(name)) > width)
        depth = empty_templates(name, depth);
    while (printable_width(name) > width && last_two_parts(name) != name) {
        const char *rest = after_scope(name);
        memmove(name, rest, strlen(rest) + 1);
    }

    /* "solve" alone says less than with a piece of its class's name, where there is room for one.
     */
    const char *own = after_scope(name);
    size_t head = own ? subtract_or_zero(width, printable_width(own) + strlen(ELLIPSIS "::")) : 0;
    if (own && head < LEAST_OF_A_CLASS && printable_width(name) > width)
        memmove(name, own, strlen(own) + 1);
    printable_cut(name, width, head < LEAST_OF_A_CLASS ? width / 2 : head);
}

void printable_shorten_sentence(char *sentence, size_t width)
{
    if (printable_width(sentence) <= width)
        return;
    replace_all(sentence, "(anonymous namespace)::", "");
    replace_all(sentence, "> >", ">>");
    /* A lone "<", as in a file's name, would take the rest of the sentence with it. */
    int open = 0;
    for (const char *at = sentence; *at; at += MAX(operator_length(at), 1))
        open += (*at == '<') - (*at == '>');
    size_t depth = open ? 0 : empty_templates(sentence, SIZE_MAX);
    while (depth && printable_width(sentence) > width)
        depth = empty_templates(sentence, depth);
}

void printable_shorten_place(char *place, size_t width)
{
    if (printable_width(place) <= width)
        return;
    char *tail = NULL;
    bool line = !fnmatch("* (*:[0-9]*)", place, 0);
    for (char *at = place; (at = strstr(at, line ? " (" : " @")); at++)
        tail = at;
    if (!tail) {
        printable_shorten_function(place, width);
        return;
    }
    size_t room = subtract_or_zero(width, printable_width(tail));
    if (room < LEAST_OF_A_NAME) {
        tail[strlen(tail) - line] = '\0';
        memmove(place, tail + 1 + line, strlen(tail + 1 + line) + 1);
        printable_cut(place, width, 0);
        return;
    }
    *tail = '\0';
    printable_shorten_function(place, room);
    char *end = place + strlen(place);
    memmove(end + 1, tail + 1, strlen(tail + 1) + 1);
    *end = ' ';
}
