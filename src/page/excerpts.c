#include "page/excerpts.h"

#include <strings.h>

#include "base/scope.h"

#define CONTEXT 3          /* lines on each side */
#define LONGEST_WISH 2000  /* lines */
#define LONGEST_ENDING 200 /* lines of a function after the last with a sample */
#define LONGEST_LINE 600
#define BLANKS " \t"

void excerpts_deinit(struct excerpts *excerpts)
{
    vector_for_each (file, &excerpts->files)
        u32_vector_deinit(&file->value.taken);
    excerpt_files_deinit(&excerpts->files);
    wishes_deinit(&excerpts->wishes);
}

struct error *excerpts_file(struct excerpts *excerpts, const char *path, uint32_t *index)
{
    struct excerpt_files_entry *file;
    TRY(text_pool_intern(excerpts->paths, path, &path));
    TRY(excerpt_files_insert(&excerpts->files, path, &file));
    const struct build_dates_entry *date = build_dates_find(excerpts->dates, path);
    file->value.built_unix_ns = date ? date->value : 0;
    *index = (uint32_t)(file - excerpts->files.items);
    return NULL;
}

/* A path that JSON has changed would be another file's. */
static struct error *follow_row(struct excerpts *excerpts, const json_t *row, double weight)
{
    static const char *const keys[][3] = {{"file", "line", "line"},
                                          {"cause_file", "cause_line", "cause_line"},
                                          {"file", "first_line", "last_line"}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *path = json_string_value(json_object_get(row, keys[i][0]));
        struct wish wish = {.first = (uint32_t)json_integer_value(json_object_get(row, keys[i][1])),
                            .last = (uint32_t)json_integer_value(json_object_get(row, keys[i][2])),
                            .weight = weight};
        if (!path || !wish.first || strstr(path, "\xef\xbf\xbd"))
            continue;
        TRY(excerpts_file(excerpts, path, &wish.file));
        TRY(wishes_push(&excerpts->wishes, wish));
    }
    return NULL;
}

struct error *excerpts_follow(struct excerpts *excerpts, json_t *tables)
{
    static const char *const keys[] = {"summary", "waits",    "loops", "mpi_sites",
                                       "openmp",  "io_sites", "heap"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *rows = json_object_get(json_object_get(tables, keys[i]), "rows");
        for (size_t row = 0; row < json_array_size(rows); row++)
            TRY(follow_row(excerpts, json_array_get(rows, row), 1 / (double)(row + 1)));
    }
    return NULL;
}

struct error *excerpts_date(struct build_dates *dates, struct text_pool *paths,
                            const struct code *code)
{
    vector_for_each (place, &code->places) {
        const struct module *module = code_module(code, place->key.function);
        const char *path = place->key.file;
        struct build_dates_entry *date;
        if (!path || !module)
            continue;
        TRY(text_pool_intern(paths, path, &path));
        TRY(build_dates_insert(dates, path, &date));
        if (!date->value || module->built_unix_ns < date->value)
            date->value = module->built_unix_ns;
    }
    return NULL;
}

/* As in --lines: a copy is always newer, and the user who named its folder vouches for it. */
static bool is_newer(const struct source_file *source, const struct excerpt *excerpt)
{
    return source->modified_unix_ns > excerpt->built_unix_ns;
}

static bool may_show(const struct source_file *source, const struct excerpt *excerpt)
{
    return source->lines.count && (!is_newer(source, excerpt) || source->moved);
}

/* Where a function seems to end: at a brace or an END that is no deeper than its first line. */
static uint32_t find_end(const struct source_file *source, struct wish wish)
{
    const char *text = source_file_indented(source, wish.first);
    size_t depth = text ? strspn(text, BLANKS) : 0;
    for (uint32_t line = wish.last; line - wish.last < LONGEST_ENDING; line++) {
        if (!(text = source_file_indented(source, line)))
            break;
        size_t blanks = strspn(text, BLANKS);
        if (blanks <= depth && (text[blanks] == '}' || !strncasecmp(text + blanks, "end", 3)))
            return line;
    }
    return wish.last;
}

static struct error *grant(struct excerpts *excerpts, struct wish wish, double *bytes)
{
    struct excerpt_files_entry *file = &excerpts->files.items[wish.file];
    struct u32_vector *taken = &file->value.taken;
    const struct source_file *source;
    /* With no module to compare it with, nobody knows whether the text is what ran. */
    if (!(file->value.wanted = file->value.built_unix_ns != 0))
        return NULL;
    TRY(sources_find(excerpts->sources, file->key, &source));
    if (!may_show(source, &file->value))
        return NULL;
    uint32_t first = MAX(wish.first, CONTEXT + 1) - CONTEXT;
    uint32_t last = wish.function ? find_end(source, wish) : wish.last + CONTEXT;
    for (uint32_t line = first; line <= last && line - first<LONGEST_WISH && * bytes> 0; line++) {
        const char *text = source_file_indented(source, line);
        if (!text || (line < taken->count && taken->items[line]))
            continue;
        TRY(u32_vector_resize(taken, MAX(taken->count, (size_t)line + 1)));
        taken->items[line] = true;
        *bytes -= (double)(strnlen(text, LONGEST_LINE) + strlen("\"\","));
    }
    return NULL;
}

static int compare_wishes(const void *left, const void *right)
{
    const struct wish *a = left, *b = right;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->first, b->first);
}

static json_t *stretches_value(struct excerpts *excerpts, const struct source_file *source,
                               const struct u32_vector *taken)
{
    json_t *stretches = json_array();
    for (uint32_t line = 1; line < taken->count; line++) {
        if (!taken->items[line])
            continue;
        json_t *stretch = json_object(), *lines = json_array();
        value_set(&stretch, "first", json_integer(line));
        for (; line < taken->count && taken->items[line]; line++, excerpts->lines++)
            value_append(&lines, short_text_value(source_file_indented(source, line)));
        value_set(&stretch, "lines", lines);
        value_append(&stretches, stretch);
    }
    excerpts->files_with_text += taken->count > 0;
    return stretches;
}

static struct error *add_file(struct excerpts *excerpts, const struct excerpt_files_entry *file,
                              json_t **files)
{
    const struct source_file *source = NULL;
    const char *state = "left_out";
    if (file->value.wanted) {
        TRY(sources_find(excerpts->sources, file->key, &source));
        if (!source->lines.count)
            state = "missing";
        else if (!may_show(source, &file->value))
            state = "changed";
        else if (file->value.taken.count)
            state = is_newer(source, &file->value) ? "newer" : "ok";
    }
    json_t *value = json_object();
    value_set(&value, "path", short_text_value(file->key));
    value_set(&value, "state", text_value(state));
    value_set(&value, "stretches", stretches_value(excerpts, source, &file->value.taken));
    value_append(files, value);
    return NULL;
}

struct error *excerpts_write(struct excerpts *excerpts, double bytes, json_t **page)
{
    wishes_sort(&excerpts->wishes, compare_wishes);
    vector_for_each (wish, &excerpts->wishes)
        TRY(grant(excerpts, *wish, &bytes));
    json_auto_t *files = json_array();
    vector_for_each (file, &excerpts->files)
        TRY(add_file(excerpts, file, &files));
    value_set(page, "files", TAKE(files));
    return NULL;
}
