/* Keeps the source lines that any address lies on or was inlined at, and a few around them. */
#include "base/scope.h"
#include "binary/binary.h"
#include "packer/packer.h"
#include "profile/origin.h"
#include "profile/sources.h"

#define CONTEXT_LINES 2U

struct wish {
    const char *path;
    uint32_t line;  /* or 0 */
    uint64_t built; /* of the module, if that is the user's; or 0 */
};

DEFINE_VECTOR(wishes, struct wish);

static int compare_wishes(const void *left, const void *right)
{
    const struct wish *a = left, *b = right;
    return a->path == b->path ? COMPARE(a->line, b->line) : strcmp(a->path, b->path);
}

static struct error *add_wishes(const struct packer *packer,
                                const struct glossary_entries_entry *entry, struct wishes *wishes)
{
    const struct glossary *glossary = &packer->writer.tables.glossary;
    const struct glossary_modules_entry *module = &glossary->modules.items[entry->key.module];
    if (origin_is_probe(module->value.name))
        return NULL;
    struct symbol_module times = {.modified_unix_ns = module->value.modified_unix_ns,
                                  .saved_unix_ns = module->value.saved_unix_ns};
    bool users = !binary_path_is_system(module->key.path) && module->key.path[0] == '/' &&
                 origin_of_module(module->value.name) == ORIGIN_OTHER;
    uint64_t built =
        users ? symbol_module_built(&times, packer->packing->launch->started_unix_ns) : 0;

    for (uint32_t i = 0; i < entry->value.count; i++) {
        struct glossary_step step = glossary->steps.items[entry->value.first + i];
        const char *home = glossary->functions.items[step.function].key.file;
        if (step.file)
            TRY(wishes_push(wishes, (struct wish){step.file, step.line, built}));
        /* Code without a line counts for its function's file. */
        if (home && (!step.file || !step.line))
            TRY(wishes_push(wishes, (struct wish){home, 0, built}));
    }
    return NULL;
}

/* The wishes are for one file. */
static struct error *keep_lines(struct pack_tables *tables, const struct source_file *file,
                                const struct wish *wish, const struct wish *end)
{
    struct pack_source source = {.path = wish->path,
                                 .modified_unix_ns = file->modified_unix_ns,
                                 .moved = file->moved,
                                 .first = (uint32_t)tables->lines.count};
    for (uint32_t next = 1; wish < end; wish++) {
        if (!wish->line || wish->line > file->lines.count)
            continue;
        next = MAX(next, (uint32_t)subtract_or_zero(wish->line, CONTEXT_LINES));
        for (; next <= MIN(wish->line + CONTEXT_LINES, file->lines.count); next++) {
            struct pack_line line = {.number = next};
            TRY(text_pool_intern(&tables->texts, source_file_indented(file, next), &line.text));
            TRY(pack_lines_push(&tables->lines, line));
            source.count++;
        }
    }
    return pack_sources_push(&tables->sources, source);
}

/* The user's files that one warning is about. */
struct lack {
    const char *path;
    size_t count;
};

static void lack_add(struct lack *lack, const char *path)
{
    if (!lack->count++)
        lack->path = path;
}

static struct error *lack_warn(struct lack lack, const char *what, struct text_vector *warnings)
{
    if (lack.count > 1)
        return text_list_add(warnings, "%s and %zu more: %s", lack.path, lack.count - 1, what);
    return lack.count ? text_list_add(warnings, "%s: %s", lack.path, what) : NULL;
}

struct error *packer_add_sources(struct packer *packer, struct text_vector *warnings)
{
    struct pack_tables *tables = &packer->writer.tables;
    AUTO(wishes) struct wishes wishes = {0};
    vector_for_each (entry, &tables->glossary.entries)
        TRY(add_wishes(packer, entry, &wishes));
    wishes_sort(&wishes, compare_wishes);

    struct lack absent = {0}, changed = {0};
    for (size_t first = 0, end; first < wishes.count; first = end) {
        const char *path = wishes.items[first].path;
        uint64_t built = 0;
        for (end = first; end < wishes.count && wishes.items[end].path == path; end++)
            built = MAX(built, wishes.items[end].built);
        bool users = built && !origin_is_system_source(path);

        /* One file at a time is in memory. */
        AUTO(sources) struct sources sources = {.folders = packer->packing->source_folders};
        const struct source_file *file;
        TRY(packer_pulse(packer));
        TRY(sources_find(&sources, path, &file));
        if (file->lines.count)
            TRY(keep_lines(tables, file, wishes.items + first, wishes.items + end));
        if (users && !file->lines.count)
            lack_add(&absent, path);
        else if (users && !file->moved && file->modified_unix_ns > built)
            lack_add(&changed, path);
    }
    TRY(lack_warn(changed,
                  "changed since the build, so reports will leave the text out; --source-dir can "
                  "name a copy",
                  warnings));
    return lack_warn(absent, "source not found, so not packed; --source-dir says where it is now",
                     warnings);
}
