#include "analysis/naming.h"

#include <ctype.h>
#include <strings.h>

#include "base/scope.h"
#include "profile/mpi_names.h"

#define MOST_SUGGESTIONS 3

/* Whether `text` ends in the first `length` bytes of `tail`, after a `separator` or nothing. */
static bool ends_in(const char *text, const char *tail, size_t length, char separator,
                    bool any_case)
{
    size_t all = strlen(text);
    return all >= length &&
           !(any_case ? strncasecmp : strncmp)(text + all - length, tail, length) &&
           (all == length || text[all - length - 1] == separator);
}

void naming_strip_templates(char *name)
{
    char *out = name;
    unsigned depth = 0;
    for (const char *at = name; *at; at++) {
        if (!depth && text_starts_with(at, "operator")) {
            memmove(out, at, strlen(at) + 1);
            return;
        }
        depth += *at == '<';
        if (!depth)
            *out++ = *at;
        depth -= depth && *at == '>';
    }
    *out = '\0';
}

uint32_t naming_line(const char *wanted)
{
    const char *colon = strrchr(wanted, ':');
    /* A range, as --loops prints it, stands for its first line. */
    if (!colon || !isdigit((unsigned char)colon[1]) || colon[1 + strspn(colon + 1, "0123456789-")])
        return 0;
    return (uint32_t)MIN(strtoull(colon + 1, NULL, 10), UINT32_MAX);
}

bool naming_matches_file(const char *path, const char *wanted)
{
    while (text_starts_with(wanted, "./") || text_starts_with(wanted, "../"))
        wanted = strchr(wanted, '/') + 1;
    const char *colon = strrchr(wanted, ':');
    return path && colon && ends_in(path, wanted, (size_t)(colon - wanted), '/', false);
}

/* Compilers put its names in lower case, whatever the source has. */
static bool is_fortran(const struct symbol_function *function)
{
    static const char *const extensions[] = {".f",   ".for", ".ftn", ".fpp", ".f77",
                                             ".f90", ".f95", ".f03", ".f08"};
    const char *dot = function->file ? strrchr(function->file, '.') : NULL;
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++)
        if (!strcasecmp(dot, extensions[i]))
            return true;
    const char *symbol = function->symbol;
    return symbol && *symbol && !text_starts_with(symbol, "_Z") &&
           (strstr(symbol, "_MOD_") ||
            (symbol[strlen(symbol) - 1] == '_' && strcmp(symbol, function->name) != 0));
}

struct error *naming_matches_name(const struct function *function, const char *name,
                                  const char *wanted, bool *matches)
{
    const char *symbol = function->symbol ? function->symbol->symbol : NULL;
    char call[MPI_NAME_SIZE];
    if (function->call) {
        *matches = !strcmp(name, mpi_name_of(wanted, call) ? call : wanted);
        return NULL;
    }
    AUTO_FREE char *plain = NULL;
    bool any_case = function->symbol && is_fortran(function->symbol);
    TRY(text_set(&plain, "%s", name));
    naming_strip_templates(plain);
    *matches = ends_in(name, wanted, strlen(wanted), ':', any_case) ||
               ends_in(plain, wanted, strlen(wanted), ':', false) ||
               (symbol && !strcmp(symbol, wanted));
    return NULL;
}

struct error *naming_matches_place(const struct code *code, const struct place *place,
                                   const char *wanted, bool *matches)
{
    const struct function *function = code_function(code, place->function);
    uint32_t line = naming_line(wanted);
    if (!line)
        return naming_matches_name(function, function->name, wanted, matches);
    *matches = place->line == line && naming_matches_file(place->file, wanted);
    return NULL;
}

struct error *naming_not_found(const struct code *code, const char *wanted)
{
    AUTO_FREE char *similar = NULL;
    int count = 0;
    vector_for_each (function, &code->functions) {
        const char *name = function->value.name;
        if (strcasestr(name, wanted) && strcmp(name, wanted) != 0 && count++ < MOST_SUGGESTIONS)
            TRY(text_set(&similar, "%s%s'%.100s'", similar ? similar : "", similar ? " or " : "",
                         name));
    }
    if (similar)
        return error_new("no sample has '%s' on its path; did you mean %s?", wanted, similar);
    return error_new("no sample has '%s' on its path; --functions and --lines show what has",
                     wanted);
}
