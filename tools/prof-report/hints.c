#include "hints.h"

#include <ctype.h>

#include "base/scope.h"
#include "export/export.h"

#define LONGEST_NAME 32
#define MOST_SLIPS 2

/* The fewest letters to add, drop or change. `name` is shorter than LONGEST_NAME. */
static size_t edit_distance(const char *typed, size_t length, const char *name)
{
    size_t row[LONGEST_NAME], size = strlen(name);
    for (size_t j = 0; j < LONGEST_NAME; j++)
        row[j] = j;
    for (size_t i = 0; i < length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= size; j++) {
            size_t changed = diagonal + (typed[i] != name[j - 1]);
            diagonal = row[j];
            row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[size];
}

static bool is_named(const char *typed, size_t length, const char *name)
{
    return length == strlen(name) && !strncmp(typed, name, length);
}

static struct error *hint_for_plural(const char *singular, const char *list)
{
    return error_new("--%ss is a view and takes no list; to select %ss, use --%s %s", singular,
                     singular, singular, list);
}

struct error *hint_for_option(const char *word, const struct option *known)
{
    static const struct {
        const char *typed, *meant;
    } synonyms[] = {
        {"json", "--format json"},
        {"csv", "--format csv"},
        {"folded", "--export folded"},
        {"flamegraph", "--html FILE, or --export folded"},
        {"timeline", "--html FILE"},
        {"roofline", "--html FILE"},
        {"gui", "--html FILE"},
        {"compare", "--diff"},
        {"source", "--annotate FUNCTION, or --source-dir DIR"},
        {"disassemble", "--annotate FUNCTION --asm"},
        {"assembly", "--annotate FUNCTION --asm"},
        {"vectorization", "--loops"},
        {"vectorisation", "--loops"},
        {"archive", "--pack FILE"},
        {"bundle", "--pack FILE"},
        {"merge", "--pack FILE"},
        {"unpack", "the packed file alone, as PROFILE"},
        {"events", "--counters"},
        {"e", "--counters"},
        {"metrics", "--counters"},
        {"ipc", "--counters, or --functions --sort ipc"},
        {"blame", "--waits"},
        {"imbalance", "--waits"},
        {"delays", "--waits"},
        {"wait-states", "--waits"},
        {"pop", "--efficiency"},
        {"efficiencies", "--efficiency"},
        {"load-balance", "--efficiency"},
        {"omp", "--openmp"},
        {"parallel-regions", "--openmp"},
        {"hosts", "--nodes"},
        {"sites", "--mpi-sites"},
        {"callsites", "--mpi-sites"},
        {"sizes", "--mpi-sizes"},
        {"histogram", "--mpi-sizes"},
        {"matrix", "--mpi-matrix"},
        {"per-node", "--by-node"},
        {"by-host", "--by-node"},
        {"by-rank", "--per-rank"},
        {"no-mpi", "prof-run --no-mpi"},
        {"label", "the label alone, as PROFILE"},
        {"n", "--top"},
        {"summary", "no view at all"},
        {"verdict", "no view at all"},
    };
    const char *typed = word + strspn(word, "-");
    size_t length = strcspn(typed, "="), least = MOST_SLIPS + 1;
    if (typed[length] && (is_named(typed, length, "ranks") || is_named(typed, length, "threads")))
        return hint_for_plural(*typed == 'r' ? "rank" : "thread", typed + length + 1);
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (is_named(typed, length, synonyms[i].typed))
            return error_new("unknown option %s; did you mean %s?", word, synonyms[i].meant);

    const char *nearest = NULL;
    for (const struct option *option = known; option->name && length > 2; option++) {
        if (typed[length] && !option->has_arg && is_named(typed, length, option->name))
            return error_new("--%s takes no value", option->name);
        size_t distance = edit_distance(typed, length, option->name);
        if (!strncmp(option->name, typed, length))
            distance = MIN(distance, 1);
        if (distance < least && distance < length / 2 + 1) {
            least = distance;
            nearest = option->name;
        }
    }
    if (nearest)
        return error_new("unknown option %s; did you mean --%s?", word, nearest);
    return error_new("unknown option %s; prof-report --help lists them", word);
}

struct error *hint_for_export(const char *word)
{
    static const struct {
        const char *typed, *meant;
    } synonyms[] = {
        {"vampir", "--export otf2"},
        {"otf", "--export otf2"},
        {"chrome", "--export perfetto"},
        {"cubex", "--export cube"},
        {"cube4", "--export cube"},
        {"scalasca", "--export cube"},
        {"paraprof", "--export tau"},
        {"kcachegrind", "--export callgrind"},
        {"qcachegrind", "--export callgrind"},
        {"cachegrind", "--export callgrind"},
        {"flamegraph", "--export folded"},
        {"csv", "a view with --format csv"},
        {"json", "a view with --format json"},
        {"html", "--html FILE"},
    };
    for (size_t i = 0; word && i < COUNT_OF(synonyms); i++)
        if (!strcasecmp(word, synonyms[i].typed))
            return error_new("--export has no format '%s'; did you mean %s?", word,
                             synonyms[i].meant);
    AUTO_FREE char *names = NULL;
    TRY(text_set(&names, "%s", ""));
    for (const struct exporter *const *exporter = exporters; *exporter; exporter++)
        TRY(text_set(&names, "%s%s%s", names, (*exporter)->name, exporter[1] ? ", " : " or "));
    return word ? error_new("--export: '%s' is not %sfolded", word, names)
                : error_new("--export needs a format: %sfolded", names);
}

struct error *hint_for_missing_value(const char *word)
{
    if (!strcmp(word, "--export"))
        return hint_for_export(NULL);
    if (!strcmp(word, "--rank") || !strcmp(word, "--thread"))
        return error_new("%s needs a list such as 0,4-7; for a table of the %ss, use %ss", word,
                         word + 2, word);
    if (!strcmp(word, "--pack"))
        return error_new("--pack needs the file to write, as in --pack run.pack [PROFILE]");
    if (!strcmp(word, "--html"))
        return error_new("--html needs the file to write, as in --html run.html [PROFILE]");
    return error_new("%s needs a value; see prof-report --help", word);
}

struct error *hint_for_operand(const char *word, const char *before)
{
    if (!strcmp(before, "--regions"))
        return error_new("there is no profile '%s'; to select a region, use --region '%s'", word,
                         word);
    if (!isdigit((unsigned char)*word) || word[strspn(word, "0123456789,-")])
        return NULL;
    if (!strcmp(before, "--ranks") || !strcmp(before, "--per-rank"))
        return error_new("%s takes no list; to select ranks, use --rank %s", before, word);
    return strcmp(before, "--threads") != 0 ? NULL : hint_for_plural("thread", word);
}
