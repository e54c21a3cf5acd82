#include "analysis/requesters.h"

void requesters_deinit(struct requesters *callers)
{
    u32_vector_deinit(&callers->by_path);
}

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && !text_starts_with(text, *starts))
        starts++;
    return *starts;
}

/* Large C++ programs wrap the library's streams in classes of their own. */
static bool is_of_stream(const char *name)
{
    return strstr(name, "stream::") || strstr(name, "::endl") || strstr(name, "operator<<") ||
           strstr(name, "operator>>");
}

static bool only_passes_on(const struct code *code, uint32_t path)
{
    static const char *const libraries[] = {
        "libstdc++.", "libc++.",     "libgfortran.", "libgfortran-", "libifcore",
        "libflang",   "libnvf.",     "libhdf5",      "libnetcdf",    "libpnetcdf",
        "libadios",   "libz.",       "libbz2.",      "liblzma.",     "libzstd.",
        "libasan.",   "libjemalloc", "libtcmalloc",  "libmimalloc",  "libtbbmalloc",
        NULL};
    /* As templates, or linked statically. */
    static const char *const functions[] = {"std::", "__gnu_cxx::", "_gfortran", "operator new",
                                            NULL};
    const struct module *module = code_module(code, code_place(code, path)->function);
    return !module || origin_is_runtime(module->origin) ||
           starts_with_any(basename(module->symbols->path), libraries) ||
           starts_with_any(code_path_function(code, path)->name, functions) ||
           is_of_stream(code_path_function(code, path)->name);
}

/* Below that there is only the program's entry, which says nothing. */
static bool is_start_up(const struct code *code, uint32_t path)
{
    return text_starts_with(code_path_function(code, path)->name, "__libc_start");
}

static uint32_t search(const struct code *code, uint32_t path)
{
    if (code_traits(code, path)->user_path != PATH_ROOT)
        return code_traits(code, path)->user_path;
    uint32_t outermost = PATH_UNKNOWN;
    for (; path != PATH_ROOT && !is_start_up(code, path); path = code_caller(code, path)) {
        if (!only_passes_on(code, path))
            return path;
        outermost = path;
    }
    return outermost;
}

struct error *requester_find(struct requesters *callers, const struct code *code, uint32_t path,
                             uint32_t *caller)
{
    TRY(u32_vector_resize(&callers->by_path, code->paths.count));
    uint32_t *known = &callers->by_path.items[path];
    if (!*known)
        *known = search(code, path) + 1;
    *caller = *known - 1;
    return NULL;
}

static bool has_line(const struct code *code, uint32_t caller)
{
    return code_traits(code, caller)->user_path == caller && code_place(code, caller)->line;
}

struct place requester_key(const struct code *code, uint32_t caller)
{
    const struct place *place = code_place(code, caller);
    return has_line(code, caller) ? (struct place){place->file, place->line, 0}
                                  : (struct place){.function = place->function};
}

struct finding_place requester_cells(const struct code *code, uint32_t caller)
{
    const struct place key = requester_key(code, caller);
    return (struct finding_place){code_path_function(code, caller)->name, key.file,
                                  key.line ? (double)key.line : NAN};
}

struct error *requester_describe(struct table *table, const struct code *code, uint32_t caller,
                                 const char **cell)
{
    const struct place key = requester_key(code, caller);
    const struct function *function = code_path_function(code, caller);
    TRY(finding_name(table, key.line ? function->name : function->label, cell));
    return key.line ? table_print(table, cell, "%s (%s:%u)", *cell, basename(key.file), key.line)
                    : NULL;
}
