/*
 * gcc's record is one JSON array, [about, passes, [entry, ...]], and nearly all of it is the
 * vectoriser thinking aloud. It is cut into entries as it is inflated, and few of them are parsed.
 *
 * A loop that stays scalar leaves three entries: a scope with an attempt for each vector size, the
 * last attempt's reason, and "couldn't vectorize loop".
 */
#include <jansson.h>
#include <zlib.h>

#include "base/buffer.h"
#include "base/scope.h"
#include "remarks/readers.h"

#define ENTRY_DEPTH 2
#define LARGEST_ENTRY (16 * MIB) /* parsed, it takes ten times that */
#define PIECE (64 * KIB)
#define AUTO_JSON __attribute__((cleanup(json_release)))

struct reader {
    struct record *record;
    const char *folder;
    struct buffer entry, attempts; /* as text */
    json_t *reason;
    unsigned depth;
    bool quoted, escaped, begun;
};

static void json_release(json_t **value)
{
    json_decref(*value);
}

static void reader_deinit(struct reader *reader)
{
    buffer_deinit(&reader->entry);
    buffer_deinit(&reader->attempts);
    json_decref(reader->reason);
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static uint32_t line_of(const json_t *entry)
{
    return (uint32_t)json_integer_value(
        json_object_get(json_object_get(entry, "location"), "line"));
}

/* A message is a list of words and of the compiler's objects. */
static const char *words_of(const json_t *entry, size_t index)
{
    const char *words = json_string_value(json_array_get(json_object_get(entry, "message"), index));
    return words ? words : "";
}

static bool is_failure(const json_t *entry)
{
    return text_at(entry, "kind") && !strcmp(text_at(entry, "kind"), "failure");
}

static struct error *add(struct reader *reader, const json_t *entry, enum remark_kind kind,
                         const char *text)
{
    return record_add(reader->record, reader->folder,
                      (struct compiler_remark){text_at(json_object_get(entry, "location"), "file"),
                                               text_at(entry, "function"), text, line_of(entry),
                                               kind, NULL});
}

static bool holds(const struct buffer *text, const char *words)
{
    return text->size && memmem(text->bytes, text->size, words, strlen(words));
}

struct cause {
    const char *words;
    uint32_t line; /* of the statement, or 0 */
};

/* The verdict on the first attempt, which is a failure right under the scope. The statement at
 * fault is in a failure without words, in the step before. Some steps give no verdict: then the
 * words are the step's name. */
static struct cause first_cause(const json_t *attempts)
{
    struct cause cause = {"", 0};
    const json_t *steps = json_object_get(attempts, "children");
    const char *last = "";
    for (size_t i = 0; i < json_array_size(steps) && !*cause.words; i++) {
        const json_t *step = json_array_get(steps, i), *parts = json_object_get(step, "children");
        if (text_starts_with(words_of(step, 0), "***** Analysis"))
            return (struct cause){last, 0};
        last = parts ? words_of(step, 0) : "";
        for (size_t j = 0; j < json_array_size(parts); j++) {
            const json_t *part = json_array_get(parts, j);
            if (is_failure(part) && !*words_of(part, 0))
                cause.line = line_of(part);
        }
        if (is_failure(step))
            cause.words = words_of(step, 0);
    }
    return cause;
}

static struct error *add_scalar_loop(struct reader *reader, const json_t *entry)
{
    static const char *const of_outer_loops[] = {"nested loops", "outer-loop", "inner loops",
                                                 "inner-loop", "outerloop"};
    struct cause cause = {words_of(reader->reason, 0), line_of(reader->reason)};
    if (holds(&reader->attempts, "Considering outer-loop"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(of_outer_loops); i++)
        if (strstr(cause.words, of_outer_loops[i]))
            return NULL;
    /* The last attempt is with vectors too small for the data, which hides what stopped the rest.
     */
    AUTO_JSON json_t *attempts = NULL;
    if (strstr(cause.words, "no vectype") && reader->attempts.size) {
        attempts = json_loadb((const char *)reader->attempts.bytes, reader->attempts.size, 0, NULL);
        struct cause first = first_cause(attempts);
        if (!strstr(first.words, "bad data references"))
            cause = first;
    }
    AUTO_FREE char *text = NULL;
    TRY(explain_not_vectorised(&text, cause.words, cause.line == line_of(entry) ? 0 : cause.line));
    return add(reader, entry, REMARK_NOT_VECTORISED, text);
}

static struct error *add_vector_loop(struct reader *reader, const json_t *entry, const char *size)
{
    AUTO_FREE char *text = NULL;
    unsigned long bytes = strtoul(size, NULL, 10);
    TRY(bytes ? text_set(&text, "vectorised, with %lu-bit vectors", 8 * bytes)
              : text_set(&text, "vectorised, with vectors of variable length"));
    return add(reader, entry, REMARK_VECTORISED, text);
}

/* "  not inlinable: ", caller, " -> ", callee, ", reason". A callee is "name/number". */
static struct error *add_call(struct reader *reader, const json_t *entry)
{
    const char *name = text_at(json_array_get(json_object_get(entry, "message"), 3), "symtab_node");
    if (!name || text_starts_with(name, "__builtin") || text_starts_with(name, "_gfortran"))
        return NULL;
    AUTO_FREE char *callee = NULL;
    AUTO_FREE char *text = NULL;
    const char *slash = strrchr(name, '/');
    TRY(text_set(&callee, "%.*s", (int)(slash ? (size_t)(slash - name) : strlen(name)), name));
    TRY(explain_not_inlined(&text, callee, words_of(entry, 4)));
    return add(reader, entry, REMARK_NOT_INLINED, text);
}

static struct error *take_entry(struct reader *reader)
{
    static const char vectorised[] = "loop vectorized using ";
    struct buffer *text = &reader->entry;
    if (text->failed)
        return error_no_memory();
    if (holds(text, "\"children\"")) {
        if (holds(text, "=== analyze_loop_nest ===")) {
            struct buffer spare = reader->attempts;
            reader->attempts = *text;
            *text = spare;
        }
        return NULL;
    }
    if (!holds(text, "vectoriz") && !holds(text, "not inlinable"))
        return NULL;
    /* One that is not UTF-8 gives NULL, and says nothing. */
    AUTO_JSON json_t *entry = json_loadb((const char *)text->bytes, text->size, 0, NULL);
    const char *words = words_of(entry, 0);
    if (strstr(words, "not inlinable: "))
        return add_call(reader, entry);
    bool scalar = text_starts_with(words, "couldn't vectorize loop");
    if (scalar)
        TRY(add_scalar_loop(reader, entry));
    else if (text_starts_with(words, vectorised))
        TRY(add_vector_loop(reader, entry, words + strlen(vectorised)));
    json_decref(reader->reason);
    reader->reason = is_failure(entry) && !scalar ? TAKE(entry) : NULL;
    return NULL;
}

static struct error *take_piece(struct reader *reader, const char *at, const char *end)
{
    for (const char *start = at; at <= end; at++) {
        if (at == end) {
            if (reader->depth > ENTRY_DEPTH && reader->entry.size < LARGEST_ENTRY)
                buffer_add(&reader->entry, start, (size_t)(end - start));
        } else if (reader->quoted) {
            reader->quoted = reader->escaped || *at != '"';
            reader->escaped = !reader->escaped && *at == '\\';
        } else if (*at == '"') {
            reader->quoted = true;
        } else if (*at == '{' || *at == '[') {
            reader->begun = true;
            if (reader->depth++ == ENTRY_DEPTH)
                start = at;
        } else if ((*at == '}' || *at == ']') && reader->depth && --reader->depth == ENTRY_DEPTH) {
            /* One that is too large stays unclosed, and so cannot be parsed. */
            if (reader->entry.size < LARGEST_ENTRY)
                buffer_add(&reader->entry, start, (size_t)(at + 1 - start));
            TRY(take_entry(reader));
            reader->entry.size = 0;
        }
    }
    return NULL;
}

static void gz_deinit(gzFile *file)
{
    if (*file)
        gzclose(*file);
}

struct error *gcc_record_read(struct record *record, const char *path, const char *folder)
{
    AUTO(reader) struct reader reader = {.record = record, .folder = folder};
    AUTO(gz) gzFile file = gzopen(path, "rbe");
    AUTO_FREE char *piece = malloc(PIECE);
    if (!file)
        return error_from_errno("cannot be opened");
    if (!piece)
        return error_no_memory();
    int got;
    for (uint64_t total = 0; (got = gzread(file, piece, PIECE)) > 0;) {
        if ((total += (uint64_t)got) > LARGEST_RECORD)
            return error_new("inflates to more than the limit of %d MiB",
                             (int)(LARGEST_RECORD / MIB));
        TRY(take_piece(&reader, piece, piece + got));
    }
    return got || reader.depth || !reader.begun ? error_new(DAMAGED) : NULL;
}
