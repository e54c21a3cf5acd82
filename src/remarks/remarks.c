/* Chooses the record of the build that ran. None names its build, so the evidence is indirect. */
#include <errno.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/scope.h"
#include "remarks/readers.h"
#include "symbols/files.h"
#include "symbols/paths.h"

#define MOST_READS 4               /* of one unit's candidates */
#define OBJECT_DELAY (30 * SECOND) /* gcc's assembler runs after the record is written */
#define LARGEST_OBJECT (256 * MIB)

void record_deinit(struct record *record)
{
    compiler_remarks_deinit(&record->remarks);
    function_sizes_deinit(&record->sizes);
    text_pool_deinit(&record->texts);
    *record = (struct record){0};
}

struct error *record_add(struct record *record, const char *folder, struct compiler_remark remark)
{
    if (!remark.file || !remark.line)
        return NULL;
    AUTO_FREE char *path = NULL;
    struct compiler_remarks_entry *entry;
    TRY(source_path_set(&path, folder, remark.file));
    TRY(text_pool_intern(&record->texts, path, &remark.file));
    TRY(text_pool_intern(&record->texts, remark.text, &remark.text));
    if (remark.tail)
        TRY(text_pool_intern(&record->texts, remark.tail, &remark.tail));
    if (remark.function)
        TRY(text_pool_intern(&record->texts, remark.function, &remark.function));
    return compiler_remarks_insert(&record->remarks, remark, &entry);
}

/* clang drops from an absolute path the folders that it shares with the working one. */
bool remark_is_in(const struct compiler_remark *remark, const char *folder, const char *path)
{
    if (!strcmp(remark->file, path))
        return true;
    if (!remark->tail || !text_ends_with(path, remark->tail))
        return false;
    size_t shared = strlen(path) - strlen(remark->tail);
    return shared && path[shared - 1] == '/' && !strncmp(path, folder, shared);
}

/* gcc lists its flags in the debug information, unless it is told not to. */
static bool was_not_asked(const char *compiler)
{
    return compiler_is_gcc(compiler) && strstr(compiler, " -") && !strstr(compiler, REMARKS_FLAG);
}

static bool has_text(const struct buffer *bytes, const char *text)
{
    return memmem(bytes->bytes, bytes->size, text, strlen(text) + 1);
}

/* Whether the object beside a record, if there is one, shows it to be another compilation's. */
static struct error *object_differs(const struct record_query *query, struct candidate candidate,
                                    struct text_vector *consulted, bool *differs)
{
    bool gcc = compiler_is_gcc(query->compiler);
    AUTO_FREE char *path = NULL;
    size_t length = strlen(candidate.path) - strlen(gcc ? GCC_SUFFIX : CLANG_SUFFIX);
    const char *dot = gcc ? memrchr(candidate.path, '.', length) : NULL;
    TRY(text_set(&path, "%.*s.o", (int)(dot ? (size_t)(dot - candidate.path) : length),
                 candidate.path));
    TRY(text_list_add(consulted, "%s", path));
    struct stat status;
    *differs = false;
    /* An older one is left over from before a build in one step. */
    if (stat(path, &status) || files_time(&status) + OBJECT_DELAY < candidate.modified_unix_ns)
        return NULL;
    *differs = !candidate.moved && files_time(&status) > candidate.modified_unix_ns + OBJECT_DELAY;
    AUTO(buffer) struct buffer bytes = {0};
    AUTO_ERROR struct error *error = buffer_add_file(&bytes, path, LARGEST_OBJECT);
    /* Where the flags can be read at all, they must be the same. */
    if (!error && gcc && memmem(bytes.bytes, bytes.size, REMARKS_FLAG, strlen(REMARKS_FLAG)) &&
        !strstr(query->compiler, "GIMPLE"))
        *differs |= !has_text(&bytes, query->compiler);
    return NULL;
}

/* Sets `*objection` if a record is not of this build. A copy is always newer, and the user who
 * named its folder vouches for it. */
static struct error *judge(const struct record_query *query, struct candidate candidate,
                           struct text_vector *consulted, const char **objection)
{
    bool differs;
    if (candidate.modified_unix_ns > query->built_unix_ns && !candidate.moved) {
        *objection = "is from a later build than the one that ran; run the program again";
        return NULL;
    }
    TRY(object_differs(query, candidate, consulted, &differs));
    differs |= !candidate.moved && candidate.modified_unix_ns < query->edited_unix_ns;
    if (differs || was_not_asked(query->compiler))
        *objection = "is from another build; compile with " REMARKS_FLAG " and run again";
    return NULL;
}

/* clang says how many instructions each function has. A few are expanded after that count. */
static bool witness_objects(const struct record_query *query, const struct record *record)
{
    const struct record_witness *witness = &query->witness;
    if (!witness->symbol || !witness->instructions)
        return false;
    vector_for_each (size, &record->sizes)
        if (!strcmp(size->key, witness->symbol))
            return MAX(size->value, witness->instructions) -
                       MIN(size->value, witness->instructions) >
                   witness->instructions / 50 + 2;
    return false;
}

/* A file of that name in another folder has a record of that name too. */
static bool is_of_namesake(const struct record_query *query, const struct record *record)
{
    bool namesake = false;
    vector_for_each (remark, &record->remarks) {
        if (remark_is_in(&remark->key, query->folder, query->source))
            return false;
        namesake |= !strcmp(basename(remark->key.file), basename(query->source));
    }
    return namesake;
}

static struct error *object(struct record *record, const char *path, const char *objection)
{
    AUTO_FREE char *text = NULL;
    compiler_remarks_deinit(&record->remarks);
    function_sizes_deinit(&record->sizes);
    if (record->problem || !objection)
        return NULL;
    TRY(text_set(&text, "%s %s", basename(path), objection));
    return text_pool_intern(&record->texts, text, &record->problem);
}

static struct error *try_reading(const struct record_query *query, const char *path,
                                 struct record *record)
{
    struct stat status;
    AUTO_ERROR struct error *error = NULL;
    if (!stat(path, &status) && (uint64_t)status.st_size > LARGEST_RECORD)
        error = error_new("is larger than the limit of %d MiB", (int)(LARGEST_RECORD / MIB));
    else if (compiler_is_gcc(query->compiler))
        error = gcc_record_read(record, path, query->folder);
    else
        error = clang_record_read(record, path, query->folder);
    if (error && error->errnum == ENOMEM)
        return TAKE(error);
    if (error || is_of_namesake(query, record)) {
        record->path = NULL;
        return object(record, path, error ? error->message : NULL);
    }
    if (witness_objects(query, record))
        return object(record, path,
                      "is from another build; compile with " REMARKS_FLAG " and run again");
    record->path = path;
    return NULL;
}

/* Of two records that came before the link, the later one went into it. */
static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->moved != b->moved)
        return COMPARE(a->moved, b->moved);
    if ((a->fit > 1) != (b->fit > 1))
        return COMPARE(b->fit, a->fit);
    return COMPARE(b->modified_unix_ns, a->modified_unix_ns);
}

struct error *record_find(const struct record_query *query, struct text_vector *consulted,
                          struct record *record)
{
    AUTO(candidates) struct candidates found = {0};
    bool cut, in_parts = strstr(query->compiler, "GIMPLE");
    TRY(candidates_find(query, &record->texts, consulted, &found, &cut));
    candidates_sort(&found, compare_candidates);
    unsigned reads = 0;
    vector_for_each (candidate, &found) {
        const char *objection = NULL;
        /* Another program's record is no substitute for a lost one. */
        if (candidate->fit == 1 && found.items[0].fit > 1)
            break;
        TRY(judge(query, *candidate, consulted, &objection));
        if (objection && !record->path)
            TRY(object(record, candidate->path, objection));
        else if (!objection && (in_parts || reads++ < MOST_READS))
            TRY(try_reading(query, candidate->path, record));
        record->vouched |=
            record->path == candidate->path && candidate->modified_unix_ns > query->built_unix_ns;
        if (record->path && !in_parts)
            break;
    }
    if (record->path)
        record->problem = NULL;
    else if (cut && !record->problem && !was_not_asked(query->compiler))
        record->problem = "the build's folder is too large to search; --source-dir can name the "
                          "folder of the object files";
    else if (!record->problem && strstr(query->compiler, REMARKS_FLAG))
        record->problem = "the record that the compiler wrote was not found; --source-dir can name "
                          "the folder of the object files";
    return NULL;
}
