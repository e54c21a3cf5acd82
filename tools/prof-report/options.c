#include "options.h"

#include <ctype.h>
#include <getopt.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "export/export.h"
#include "hints.h"

enum {
    OPTION_OPERAND = 1,
    OPTION_VIEW = 256, /* and the next ones, in the order of `views` */
    OPTION_LIST = OPTION_VIEW + 32,
    OPTION_EXPORT,
    OPTION_PACK,
    OPTION_HTML,
    OPTION_DIFF,
    OPTION_SCALING,
    OPTION_FAIL_ABOVE,
    OPTION_ASM,
    OPTION_RANK,
    OPTION_THREAD,
    OPTION_TIME,
    OPTION_REGION,
    OPTION_USER_CODE,
    OPTION_SOURCE_DIR,
    OPTION_PER_RANK,
    OPTION_BY_NODE,
    OPTION_DEPTH,
    OPTION_UNFOLD_MPI,
    OPTION_TOP,
    OPTION_SORT,
    OPTION_FORMAT,
    OPTION_NO_CACHE,
    OPTION_NO_CODE,
    OPTION_NO_TRACE,
};

static const struct view *const views[] = {
    &functions_view,  &lines_view,     &tree_view,       &callers_view,  &ranks_view,
    &threads_view,    &nodes_view,     &memory_view,     &counters_view, &mpi_view,
    &mpi_sites_view,  &mpi_sizes_view, &mpi_matrix_view, &stuck_view,    &waits_view,
    &efficiency_view, &openmp_view,    &loops_view,      &annotate_view, &critical_path_view,
    &io_view,         &io_sites_view,  &regions_view,    &heap_view,     &heap_ranks_view};

static const struct option known[] = {
    {"functions", no_argument, NULL, OPTION_VIEW},
    {"lines", no_argument, NULL, OPTION_VIEW + 1},
    {"tree", no_argument, NULL, OPTION_VIEW + 2},
    {"callers", required_argument, NULL, OPTION_VIEW + 3},
    {"ranks", no_argument, NULL, OPTION_VIEW + 4},
    {"threads", no_argument, NULL, OPTION_VIEW + 5},
    {"nodes", no_argument, NULL, OPTION_VIEW + 6},
    {"memory", no_argument, NULL, OPTION_VIEW + 7},
    {"counters", no_argument, NULL, OPTION_VIEW + 8},
    {"mpi", no_argument, NULL, OPTION_VIEW + 9},
    {"mpi-sites", no_argument, NULL, OPTION_VIEW + 10},
    {"mpi-sizes", no_argument, NULL, OPTION_VIEW + 11},
    {"mpi-matrix", no_argument, NULL, OPTION_VIEW + 12},
    {"stuck", no_argument, NULL, OPTION_VIEW + 13},
    {"waits", no_argument, NULL, OPTION_VIEW + 14},
    {"efficiency", no_argument, NULL, OPTION_VIEW + 15},
    {"openmp", no_argument, NULL, OPTION_VIEW + 16},
    {"loops", no_argument, NULL, OPTION_VIEW + 17},
    {"annotate", required_argument, NULL, OPTION_VIEW + 18},
    {"critical-path", no_argument, NULL, OPTION_VIEW + 19},
    {"io", no_argument, NULL, OPTION_VIEW + 20},
    {"io-sites", no_argument, NULL, OPTION_VIEW + 21},
    {"regions", no_argument, NULL, OPTION_VIEW + 22},
    {"heap", no_argument, NULL, OPTION_VIEW + 23},
    {"heap-ranks", no_argument, NULL, OPTION_VIEW + 24},
    {"list", no_argument, NULL, OPTION_LIST},
    {"export", required_argument, NULL, OPTION_EXPORT},
    {"pack", required_argument, NULL, OPTION_PACK},
    {"html", required_argument, NULL, OPTION_HTML},
    {"diff", no_argument, NULL, OPTION_DIFF},
    {"scaling", required_argument, NULL, OPTION_SCALING},
    {"fail-above", required_argument, NULL, OPTION_FAIL_ABOVE},
    {"asm", no_argument, NULL, OPTION_ASM},
    {"rank", required_argument, NULL, OPTION_RANK},
    {"thread", required_argument, NULL, OPTION_THREAD},
    {"time", required_argument, NULL, OPTION_TIME},
    {"region", required_argument, NULL, OPTION_REGION},
    {"user-code", required_argument, NULL, OPTION_USER_CODE},
    {"source-dir", required_argument, NULL, OPTION_SOURCE_DIR},
    {"per-rank", no_argument, NULL, OPTION_PER_RANK},
    {"by-node", no_argument, NULL, OPTION_BY_NODE},
    {"depth", required_argument, NULL, OPTION_DEPTH},
    {"unfold-mpi", no_argument, NULL, OPTION_UNFOLD_MPI},
    {"top", required_argument, NULL, OPTION_TOP},
    {"sort", required_argument, NULL, OPTION_SORT},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"no-cache", no_argument, NULL, OPTION_NO_CACHE},
    {"no-code", no_argument, NULL, OPTION_NO_CODE},
    {"no-trace", no_argument, NULL, OPTION_NO_TRACE},
    {"output", required_argument, NULL, 'o'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

void options_deinit(struct options *options)
{
    selection_deinit(&options->selection);
    text_list_deinit(&options->source_folders);
}

static const struct option *option_coded(int code)
{
    const struct option *option = known;
    while (option->name && option->val != code)
        option++;
    return option;
}

static struct error *choose_view(struct options *options, int code, const struct view *view)
{
    const char *name = option_coded(code)->name;
    if (options->view_option && options->view_option != name)
        return error_new("--%s and --%s are two views; ask for one at a time", options->view_option,
                         name);
    options->view_option = name;
    options->view = view;
    return NULL;
}

/* That a folder exists is not enough: every OpenFOAM case has one named 0. */
static bool names_a_profile(const char *word)
{
    AUTO(launch_list) struct launches launches = {0};
    AUTO_ERROR struct error *error = launch_list_find(word, &launches);
    return !error;
}

static struct error *take_operand(struct options *options, const char *word, const char *before)
{
    AUTO_ERROR struct error *slip = hint_for_operand(word, before);
    if (slip && !names_a_profile(word))
        return TAKE(slip);
    if (options->new_profile)
        return error_new("'%s' is a third profile; name one, or two with --diff", word);
    *(options->profile ? &options->new_profile : &options->profile) = word;
    return NULL;
}

static struct error *take_spans(struct spans *spans, const char *name, const char *value)
{
    AUTO_ERROR struct error *error = spans_parse(spans, value);
    if (error && !isdigit((unsigned char)*value))
        return error_new("--%s: %s; for a table of the %ss, use --%ss", name, error->message, name,
                         name);
    return error ? error_wrap(TAKE(error), "--%s", name) : NULL;
}

static struct error *take_top(struct options *options, const char *value)
{
    char *end;
    unsigned long top = strtoul(value, &end, 10);
    if (!isdigit((unsigned char)*value) || *end)
        return error_new("--top: '%s' is not a number of rows", value);
    options->top = top ? top : SIZE_MAX;
    return NULL;
}

static struct error *take_depth(struct options *options, const char *value)
{
    char *end;
    unsigned long depth = strtoul(value, &end, 10);
    if (!isdigit((unsigned char)*value) || *end || depth > RANK_MAX_DEPTH)
        return error_new("--depth: '%s' is not a number of callers from 0 to %d", value,
                         RANK_MAX_DEPTH);
    options->depth = (unsigned)depth;
    options->depth_given = true;
    return NULL;
}

static struct error *take_scaling(struct options *options, const char *value)
{
    options->scaling = !strcmp(value, "strong") ? SCALING_STRONG
                       : !strcmp(value, "weak") ? SCALING_WEAK
                                                : SCALING_NONE;
    return options->scaling ? NULL
                            : error_new("--scaling: '%s' is not strong (the same problem in both "
                                        "launches) or weak (the same work for each rank)",
                                        value);
}

static struct error *take_fail_above(struct options *options, const char *value)
{
    char *end;
    options->fail_above = strtod(value, &end);
    if (!isdigit((unsigned char)*value) || end[*end == '%'] || !isfinite(options->fail_above))
        return error_new("--fail-above: '%s' is not a percentage, such as 5 or 2.5", value);
    return NULL;
}

/* Recorded paths are absolute, so a folder that is named from here counts by its real path too. */
static struct error *take_user_code(struct text_vector *prefixes, const char *value)
{
    AUTO_FREE char *real = realpath(value, NULL);
    struct stat status;
    if (real && !stat(real, &status))
        TRY(text_list_add(prefixes, "%s%s", real, S_ISDIR(status.st_mode) && real[1] ? "/" : ""));
    return text_list_add(prefixes, "%s", value);
}

static struct error *take_source_folder(struct options *options, const char *value)
{
    AUTO_CLOSEDIR DIR *folder = opendir(value);
    if (!folder)
        return error_from_errno("--source-dir %s", value);
    return text_list_add(&options->source_folders, "%s", value);
}

static struct error *take_export(struct options *options, const char *value)
{
    if (options->exporter || options->format == FORMAT_FOLDED)
        return error_new("--export writes one format at a time");
    if (!strcasecmp(value, "folded")) {
        options->format = FORMAT_FOLDED;
        return choose_view(options, OPTION_EXPORT, &stacks_view);
    }
    for (const struct exporter *const *exporter = exporters; *exporter; exporter++)
        if (!strcasecmp(value, (*exporter)->name))
            options->exporter = *exporter;
    if (!options->exporter)
        return hint_for_export(value);
    options->action = ACTION_EXPORT;
    return choose_view(options, OPTION_EXPORT, NULL);
}

static struct error *take_option(struct options *options, const char **format, int code,
                                 const char *value)
{
    struct error *error;
    switch (code) {
    case OPTION_LIST:
        options->action = ACTION_LIST;
        return choose_view(options, code, NULL);
    case OPTION_EXPORT:
        return take_export(options, value);
    case OPTION_PACK:
    case OPTION_HTML:
        if (!*value || *value == '-')
            return hint_for_missing_value(code == OPTION_PACK ? "--pack" : "--html");
        options->action = code == OPTION_PACK ? ACTION_PACK : ACTION_HTML;
        options->argument = value;
        return choose_view(options, code, NULL);
    case OPTION_DIFF:
        options->diff = true;
        return NULL;
    case OPTION_SCALING:
        return take_scaling(options, value);
    case OPTION_FAIL_ABOVE:
        return take_fail_above(options, value);
    case OPTION_ASM:
        options->with_asm = true;
        return NULL;
    case OPTION_RANK:
        return take_spans(&options->selection.ranks, "rank", value);
    case OPTION_THREAD:
        return take_spans(&options->selection.threads, "thread", value);
    case OPTION_TIME:
        options->selection.timed = true;
        error = window_parse(&options->selection.window, value);
        return error ? error_wrap(error, "--time") : NULL;
    case OPTION_REGION:
        if (options->selection.region)
            return error_new("give --region once; --regions shows them all side by side");
        options->selection.region = value;
        return NULL;
    case OPTION_USER_CODE:
        return take_user_code(&options->selection.user_code, value);
    case OPTION_SOURCE_DIR:
        return take_source_folder(options, value);
    case OPTION_TOP:
        return take_top(options, value);
    case OPTION_PER_RANK:
        options->per_rank = true;
        return NULL;
    case OPTION_BY_NODE:
        options->by_node = true;
        return NULL;
    case OPTION_DEPTH:
        return take_depth(options, value);
    case OPTION_UNFOLD_MPI:
        options->selection.unfold_mpi = true;
        return NULL;
    case OPTION_SORT:
        options->sort = value;
        return NULL;
    case OPTION_FORMAT:
        *format = value;
        return NULL;
    case OPTION_NO_CACHE:
        options->no_cache = true;
        return NULL;
    case OPTION_NO_CODE:
        options->no_code = true;
        return NULL;
    case OPTION_NO_TRACE:
        options->no_trace = true;
        return NULL;
    case 'o':
        options->to_stdout = !strcmp(value, "-");
        options->output = options->to_stdout ? NULL : value;
        return NULL;
    default:
        if (value && (!*value || text_starts_with(value, "--")))
            return error_new("--%s needs a function, or FILE:LINE", option_coded(code)->name);
        options->argument = value;
        return choose_view(options, code, views[code - OPTION_VIEW]);
    }
}

/* getopt takes any unique start of a name, but a script that relied on one would break when a
 * later release adds an option. */
static bool is_spelled_out(const char *word, int code)
{
    const char *name = option_coded(code)->name;
    return !text_starts_with(word, "--") || (name && strcspn(word + 2, "=") == strlen(name));
}

struct error *options_parse(struct options *options, int argc, char **argv)
{
    const char *format = NULL;
    options->argc = argc;
    options->argv = argv;
    options->view = &summary_view;
    options->fail_above = NAN;
    opterr = 0;
    for (int at = optind, code; (code = getopt_long(argc, argv, "-:o:hV", known, NULL)) != -1;
         at = optind) {
        if (code == ':' && is_spelled_out(argv[at], optopt))
            return hint_for_missing_value(argv[at]);
        if (code == ':' || code == '?' || !is_spelled_out(argv[at], code))
            return hint_for_option(argv[at], known);
        if (code == 'h' || code == 'V') {
            options->action = code == 'h' ? ACTION_HELP : ACTION_VERSION;
            options->output = NULL;
            return NULL;
        }
        TRY(code == OPTION_OPERAND ? take_operand(options, argv[at], argv[at - 1])
                                   : take_option(options, &format, code, optarg));
    }
    for (; optind < argc; optind++)
        TRY(take_operand(options, argv[optind], ""));
    return options_settle(options, format);
}
