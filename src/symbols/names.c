#include "symbols/names.h"

#include <ctype.h>
#include <strings.h>

#include "base/scope.h"
#include "base/text.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include DEMANGLE_HEADER

#define DIGITS "0123456789"
#define FORTRAN_LETTERS "abcdefghijklmnopqrstuvwxyz_" DIGITS

static void erase(char *text, size_t count)
{
    memmove(text, text + count, strlen(text + count) + 1);
}

static bool is_number(const char *text, size_t length)
{
    return length && strspn(text, DIGITS) >= length;
}

/* Intel's classic compilers: L_<parent>_<line>__par_<kind>... */
static bool cut_intel_region(char *symbol)
{
    char *end = text_starts_with(symbol, "L_") ? strstr(symbol + 2, "__par_") : NULL;
    if (!end || !isdigit((unsigned char)end[-1]))
        return false;
    while (isdigit((unsigned char)end[-1]))
        end--;
    if (end[-1] != '_' || end - 1 < symbol + 2)
        return false;
    end[-1] = '\0';
    erase(symbol, 2);
    return true;
}

/* NVHPC and classic flang: __nv_<parent>_F<file>L<line>_<n> */
static bool cut_nvidia_region(char *symbol)
{
    static const char prefix[] = "__nv_";
    if (!text_starts_with(symbol, prefix))
        return false;
    for (char *end = symbol + strlen(prefix); (end = strstr(end, "_F")); end++) {
        int length = 0;
        if (sscanf(end, "_F%*[0-9]L%*[0-9]_%*[0-9]%n", &length) != EOF && length && !end[length]) {
            *end = '\0';
            erase(symbol, strlen(prefix));
            return true;
        }
    }
    return false;
}

/* Turns an OpenMP region's symbol into its parent's. */
static bool cut_region(char *symbol)
{
    static const char *const marks[] = {
        "._omp_fn.",     "._omp_cpyfn.",                    /* gcc */
        ".omp_outlined", ".omp_task_",   ".omp.reduction.", /* clang */
        "..omp_par",                                        /* flang */
        ".DIR.OMP.",                                        /* icx, ifx */
    };
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        char *mark = strstr(symbol, marks[i]);
        if (mark) {
            *mark = '\0';
            found = true;
        }
    }
    return found || cut_intel_region(symbol) || cut_nvidia_region(symbol);
}

/* The length of ".WORD" or ".WORD.NUMBER" at `dot`, for one of the words; or 0. */
static size_t suffix_length(const char *dot, const char *const *words)
{
    size_t length = strcspn(dot + 1, ".");
    while (*words && (strlen(*words) != length || strncmp(*words, dot + 1, length) != 0))
        words++;
    if (!*words)
        return 0;
    const char *next = dot + 1 + length;
    size_t number = *next ? strcspn(next + 1, ".") : 0;
    return 1 + length + (number && is_number(next + 1, number) ? 1 + number : 0);
}

/* Removes the suffixes of clones. Those that tell two functions of one name apart stay; returns
 * where they start. */
static size_t cut_clones(char *symbol)
{
    static const char *const clones[] = {"cold",       "part",  "constprop",   "isra",
                                         "localalias", "clone", "specialized", NULL};
    static const char *const renamed[] = {"lto_priv", "llvm", "__uniq", NULL};
    size_t stem = SIZE_MAX;
    for (char *dot = symbol + !!*symbol; (dot = strchr(dot, '.'));) {
        size_t length = suffix_length(dot, clones);
        if (length) {
            erase(dot, length);
            continue;
        }
        if (suffix_length(dot, renamed) || is_number(dot + 1, strcspn(dot + 1, ".")))
            stem = MIN(stem, (size_t)(dot - symbol));
        dot++;
    }
    return MIN(stem, strlen(symbol));
}

static struct error *demangle(struct source_name *name)
{
    if (!text_starts_with(name->name, "_Z") || strlen(name->name) > LONGEST_MANGLED_SYMBOL)
        return NULL;
    /* The demangler's own limit is 1024 characters, which template libraries exceed. The form with
     * parameters comes first since only that checks the whole symbol. */
    int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    if (!(name->signature = cplus_demangle_v3(name->name, options | DMGL_PARAMS)))
        return NULL;
    AUTO_FREE char *plain = cplus_demangle_v3(name->name, options);
    if (!plain)
        return error_no_memory();
    for (char *tag = plain, *end; (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
        erase(tag, (size_t)(end + 1 - tag));
    return text_set(&name->name, "%s", plain);
}

/* LLVM flang: _Q, then M<module>, S<submodule> and F<host> as needed, then P<procedure>. */
static struct error *decode_flang(char **name)
{
    AUTO_FREE char *decoded = NULL;
    for (const char *at = *name + 2; *at && strchr("MSFP", *at);) {
        char kind = *at++;
        size_t length = strspn(at, FORTRAN_LETTERS);
        if (length) /* the main program is a host without a name */
            TRY(text_set(&decoded, "%s%s%.*s", decoded ? decoded : "", decoded ? "::" : "",
                         (int)length, at));
        at += length;
        if (kind == 'P' && length && !*at)
            return text_set(name, "%s", decoded);
    }
    return NULL;
}

/* Puts "::" in place of a mark that has a name on either side. */
static bool qualify_at(char *name, const char *mark)
{
    char *at = *name ? strstr(name + 1, mark) : NULL;
    if (!at || strlen(at) <= strlen(mark))
        return false;
    erase(at, strlen(mark) - 2);
    at[0] = at[1] = ':';
    return true;
}

static struct error *decode_fortran(char **text, bool fortran)
{
    char *name = *text;
    if (!strcmp(name, "_QQmain") || !strcmp(name, "MAIN_"))
        return text_set(text, "MAIN__");
    if (text_starts_with(name, "_Q"))
        return decode_flang(text);

    /* gfortran: __<module>_MOD_<procedure>. Fortran's own names are in lower case. */
    if (text_starts_with(name, "__") && islower((unsigned char)name[2])) {
        const char *mark = strstr(name, "_MOD_");
        if (mark && strspn(name, FORTRAN_LETTERS ".") == (size_t)(mark + 1 - name) &&
            qualify_at(name, "_MOD_"))
            erase(name, 2);
        return NULL;
    }

    /* Intel: <module>_mp_<procedure>_ and <host>_IP_<procedure>_. Everybody: <procedure>_. */
    size_t length = strlen(name);
    if (!islower((unsigned char)name[0]) || name[length - 1] != '_')
        return NULL;
    size_t lower = strspn(name, FORTRAN_LETTERS);
    bool contained = text_starts_with(name + lower - 1, "_IP_");
    if (lower < length && !contained)
        return NULL;
    name[length - 1] = '\0';
    bool intel = qualify_at(name, "_mp_");
    intel |= qualify_at(name, "_IP_");
    if (!intel && !fortran)
        name[length - 1] = '_';
    return NULL;
}

struct error *source_name_init(struct source_name *name, const char *symbol, bool fortran)
{
    TRY(text_set(&name->symbol, "%.*s", (int)strcspn(symbol, "@"), symbol));
    name->outlined = cut_region(name->symbol);
    size_t stem = cut_clones(name->symbol);
    TRY(text_set(&name->name, "%.*s", (int)stem, name->symbol));
    if (text_starts_with(name->name, "__GI_")) /* glibc's name for calling itself */
        erase(name->name, strlen("__GI_"));

    TRY(demangle(name));
    if (!name->signature)
        TRY(decode_fortran(&name->name, fortran));
    return text_set(&name->signature, "%s%s", name->signature ? name->signature : name->name,
                    name->symbol + stem);
}

void source_name_deinit(struct source_name *name)
{
    free(name->name);
    free(name->signature);
    free(name->symbol);
    *name = (struct source_name){0};
}

void name_drop_template_arguments(char *name)
{
    size_t depth = 0;
    char *out = name;
    for (const char *at = name; *at; at++) {
        if (!depth && text_starts_with(at, "::operator")) { /* whose own < and > must stay */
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

unsigned symbol_decoration(const char *symbol)
{
    if (text_starts_with(symbol, "_Z"))
        return 0;
    if (!strncasecmp(symbol, "pmpi", 4) || text_starts_with(symbol, "ompi_"))
        return 1;
    return (unsigned)strspn(symbol, "_");
}
