/* Which lines are the function's, and what is on them? Debug information has only its first. */
#include <strings.h>

#include "analysis/annotate/study.h"
#include "analysis/naming.h"

#define MOST_CLOSING_LINES 12
#define NOTABLE_SHARE 0.01 /* of the function, for a file whose absence is worth a warning */

static struct error *find_file(struct study *study, const char *path, uint32_t function,
                               const struct source_file **file, enum source_state *state)
{
    TRY(sources_find(study->analysis->question.sources, path, file));
    *state = source_file_state(*file, code_module(study->code, function)->built_unix_ns);
    return NULL;
}

struct error *study_text(struct study *study, uint32_t spot, const char **text)
{
    const struct spot_key *key = spot_key(study->sheet, spot);
    const struct spot *value = spot_at(study->sheet, spot);
    const struct source_file *file;
    enum source_state state;
    *text = NULL;
    if (!key->file)
        return NULL;
    TRY(find_file(study, key->file, value->function, &file, &state));
    if (state != SOURCE_ABSENT || key->file == study->file ||
        spent_seconds(&value->spent) >= NOTABLE_SHARE * study->sheet->total_s)
        source_doubt_add(&study->doubts.by_state[state], key->file);
    if (source_is_shown(state))
        *text = source_file_indented(file, key->line);
    return NULL;
}

static size_t indent_of(const char *text)
{
    return strspn(text, " \t");
}

/* A closing brace, or Fortran's end of a procedure, no further in than its start. */
static bool closes(const char *text, const char *first)
{
    const char *word = text + indent_of(text);
    if (indent_of(text) > indent_of(first))
        return false;
    if (strncasecmp(word, "end", 3) != 0)
        return *word == '}';
    word += 3 + indent_of(word + 3);
    return !*word || !strncasecmp(word, "subr", 4) || !strncasecmp(word, "func", 4) ||
           !strncasecmp(word, "pro", 3);
}

/* The last lines may have no code, as where the function was inlined. */
static void find_end(struct study *study, const struct source_file *file)
{
    const char *first = source_file_indented(file, study->first_line), *text;
    const char *last = source_file_indented(file, study->last_line);
    if (!first || (last && last == first && strchr(last, '}')))
        return;
    for (uint32_t line = study->last_line; line <= study->last_line + MOST_CLOSING_LINES; line++) {
        if (!(text = source_file_indented(file, line)))
            return;
        if (closes(text, first)) {
            study->last_line = line;
            return;
        }
    }
}

static void find_range(struct study *study)
{
    const struct definition *definition = &study->subjects->sheets.items[study->index].key;
    double most = -1;
    study->file = definition->file;
    vector_for_each (spot, &study->sheet->spots) {
        if (!definition->file && spot->key.outer == NONE && spot->key.file &&
            spent_seconds(&spot->value.spent) > most) {
            most = spent_seconds(&spot->value.spent);
            study->file = spot->key.file;
        }
    }
    uint32_t lowest = NONE;
    study->last_line = definition->line;
    vector_for_each (spot, &study->sheet->spots) {
        if (spot->key.outer == NONE && spot->key.file == study->file && spot->key.line) {
            lowest = MIN(lowest, spot->key.line);
            study->last_line = MAX(study->last_line, spot->key.line);
        }
    }
    study->first_line = definition->line ? definition->line : MIN(lowest, study->last_line);
}

struct error *study_extent(struct study *study)
{
    const char *wanted = study->analysis->question.argument;
    const struct source_file *file;
    enum source_state state;
    find_range(study);
    if (!study->file)
        return NULL;
    TRY(find_file(study, study->file, study->sheet->function, &file, &state));
    if (source_is_shown(state))
        find_end(study, file);
    if (naming_line(wanted) > study->last_line)
        return subjects_no_such_line(wanted);
    /* A damaged table can name any line. */
    size_t known =
        file->numbers.count ? file->numbers.items[file->numbers.count - 1] : file->lines.count;
    for (uint32_t line = study->first_line; line <= MIN(study->last_line, known); line++) {
        struct spots_entry *spot;
        if (!source_is_shown(state) || !source_file_indented(file, line))
            continue;
        TRY(spots_insert(&study->sheet->spots, (struct spot_key){study->file, line, NONE}, &spot));
        if (!spot->value.function)
            spot->value.function = study->sheet->function;
    }
    return NULL;
}
