/* Judges the options together, once all of the line has been read. */
#include "options.h"

#include "analysis/list.h"
#include "base/scope.h"
#include "export/export.h"
#include "format/folder.h"

#define TALLEST_SCREEN 1000

static struct error *settle_format(struct options *options, const char *name)
{
    static const char *const names[] = {
        [FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"};
    if (options->format == FORMAT_FOLDED)
        return error_new("--export has its own format; leave out --format");
    for (options->format = 0; options->format < COUNT_OF(names); options->format++)
        if (!strcasecmp(name, names[options->format]))
            return NULL;
    return error_new("--format: '%s' is not table, csv or json%s", name,
                     strcmp(name, "folded") != 0 ? "" : "; use --export folded");
}

struct error *options_find_sort(const struct options *options, const struct column *columns,
                                const struct column **found)
{
    if ((*found = column_find(columns, options->sort)))
        return NULL;
    AUTO_FREE char *keys = NULL;
    for (const struct column *column = columns; column_exists(column); column++)
        if (column->key && column->type != COLUMN_GROUP &&
            (!column->group || column->type == COLUMN_FIGURE))
            TRY(text_set(&keys, "%s%s%s", keys ? keys : "", keys ? ", " : "", column->key));
    return error_new("--sort: this view has no column '%s'; it has %s", options->sort, keys);
}

static struct error *settle_mpi(const struct options *options)
{
    bool of_calls = options->view && options->view->calls;
    if (options->depth_given && options->view != &mpi_sites_view && options->view != &heap_view)
        return error_new(
            "--depth splits call sites by their callers; use it with --mpi-sites or --heap");
    if (options->by_node && !of_calls)
        return error_new("--by-node needs --mpi, --mpi-sites, --mpi-sizes or --mpi-matrix; "
                         "--nodes shows each host's time");
    if (options->by_node && options->per_rank)
        return error_new("--by-node sums over each host's ranks; leave out --per-rank");
    if (options->selection.unfold_mpi && of_calls)
        return error_new("--%s shows whole calls; use --unfold-mpi with --functions or --tree",
                         options->view_option);
    return NULL;
}

/* For --pack and --html, which write a file and no table. */
static struct error *settle_file(const struct options *options, const char *format)
{
    const struct selection *selection = &options->selection;
    const struct {
        const char *name;
        bool given, selects;
    } unfit[] = {
        {"rank", selection->ranks.count, true},
        {"thread", selection->threads.count, true},
        {"time", selection->timed, true},
        {"region", selection->region, true},
        {"user-code", selection->user_code.count, true},
        {"unfold-mpi", selection->unfold_mpi, true},
        {"per-rank", options->per_rank, false},
        {"by-node", options->by_node, false},
        {"depth", options->depth_given, false},
        {"top", options->top, false},
        {"sort", options->sort, false},
        {"format", format, false},
        {"output", options->output, false},
    };
    for (size_t i = 0; i < COUNT_OF(unfit); i++) {
        if (unfit[i].given && options->action == ACTION_PACK)
            return error_new("--pack keeps the whole launch; use --%s when you report on %s",
                             unfit[i].name, options->argument);
        if (unfit[i].given && !unfit[i].selects)
            return error_new("--html writes a page with all views; leave out --%s", unfit[i].name);
    }
    return NULL;
}

static struct error *settle_export(const struct options *options, const char *format)
{
    const char *name = options->exporter->name, *unfit = format                 ? "format"
                                                         : options->top         ? "top"
                                                         : options->sort        ? "sort"
                                                         : options->by_node     ? "by-node"
                                                         : options->depth_given ? "depth"
                                                         : options->per_rank    ? "per-rank"
                                                                                : NULL;
    if (unfit)
        return error_new("--export %s writes no table; leave out --%s", name, unfit);
    if (options->to_stdout || (options->output && !*options->output))
        return error_new("--export %s writes a %s; give -o its name, or leave -o out", name,
                         options->exporter->is_folder ? "folder" : "file");
    const char *dot = options->output ? strrchr(options->output, '.') : NULL;
    const char *suffix = options->exporter->suffix;
    if (options->exporter->needs_suffix && options->output && (!dot || strcmp(dot, suffix) != 0))
        return error_new("--export %s: its readers need a name that ends in %s, such as %s%s", name,
                         suffix, options->output, suffix);
    return NULL;
}

/* --scaling implies --diff, and --diff implies --functions. */
static struct error *settle_diff(struct options *options)
{
    if (!options->diff && !options->scaling) {
        if (options->new_profile)
            return error_new(
                "'%s' and '%s' are two profiles; name one, or compare them with --diff",
                options->profile, options->new_profile);
        return isnan(options->fail_above)
                   ? NULL
                   : error_new("--fail-above judges a comparison; use it with --diff");
    }
    if (!options->view_option)
        options->view = &functions_view;
    if (options->view != &functions_view && options->view != &lines_view)
        return error_new("--diff compares functions, or lines with --lines; leave out --%s",
                         options->view_option);
    if (options->per_rank)
        return error_new("--diff sums over ranks; leave out --per-rank, or pick some with --rank");
    options->action = ACTION_DIFF;
    return NULL;
}

struct error *options_settle(struct options *options, const char *format)
{
    const struct selection *selection = &options->selection;
    TRY(settle_diff(options));
    const struct view *view = options->view;
    if (!options->profile)
        options->profile = FOLDER_DEFAULT;
    if (options->with_asm && view != &annotate_view)
        return error_new("--asm shows a function's instructions; use it with --annotate FUNCTION");
    if (options->no_code && options->action != ACTION_PACK)
        return error_new("--no-code leaves instructions out of a packed file; use it with --pack");
    if (options->no_trace && view == &critical_path_view)
        return error_new("--critical-path needs the trace; leave out --no-trace");
    if (options->action == ACTION_PACK || options->action == ACTION_HTML)
        return settle_file(options, format);
    if (options->action == ACTION_EXPORT)
        return settle_export(options, format);
    if (format)
        TRY(settle_format(options, format));
    if (options->format == FORMAT_FOLDED && (options->top || options->sort))
        return error_new("--export writes every stack; leave out --top and --sort");
    if (!view && (selection->ranks.count || selection->threads.count || selection->timed ||
                  options->per_rank))
        return error_new("--list shows whole launches; leave out --rank, --thread, --time and "
                         "--per-rank");
    if (view == &stuck_view && (selection->threads.count || selection->timed || options->per_rank))
        return error_new("--stuck needs the last picture of every thread; leave out --thread, "
                         "--time and --per-rank");
    if (selection->region &&
        (!view || view == &stuck_view || view == &memory_view || view == &critical_path_view))
        return error_new("%s; leave out --region",
                         !view                 ? "--list shows whole launches"
                         : view == &stuck_view ? "--stuck needs the last picture of every thread"
                         : view == &memory_view
                             ? "resident memory is not kept by region, as --heap's is"
                             : "the critical path leads through the whole run");
    if (view == &waits_view && options->per_rank)
        return error_new("--waits compares ranks; leave out --per-rank, or pick some with --rank");
    if (view == &critical_path_view && options->per_rank)
        return error_new("one critical path leads through all ranks; leave out --per-rank");
    if (view == &efficiency_view && (selection->threads.count || options->per_rank))
        return error_new("--efficiency compares all threads and ranks; leave out --thread and "
                         "--per-rank");
    if (view == &annotate_view && options->per_rank)
        return error_new(
            "--annotate sums over ranks; leave out --per-rank, or pick some with --rank");
    if (view == &memory_view && selection->threads.count)
        return error_new("threads share their rank's memory; leave out --thread");
    if (view == &summary_view && options->per_rank)
        return error_new("--per-rank needs a view, such as --functions or --lines");
    if (view == &summary_view && options->format == FORMAT_TABLE && options->sort)
        return error_new("--sort needs a view, such as --functions or --lines");
    TRY(settle_mpi(options));
    /* Their rows are by rank already. */
    if (view == &ranks_view || view == &threads_view)
        options->per_rank = false;
    if (view == &nodes_view && options->per_rank)
        return error_new("--nodes sums over ranks; --ranks has a row for each");
    /* Only the profile knows the names of its events, and a comparison has columns of its own. */
    if (!options->sort || options->action == ACTION_DIFF ||
        (view && (view->figures == FIGURES_EXACT || view->figures == FIGURES_SAMPLED)))
        return NULL;
    const struct column *sort;
    return options_find_sort(options, view ? view->columns : list_columns, &sort);
}

static size_t most_rows(const struct options *options)
{
    if (options->sort || options->top == SIZE_MAX)
        return 0;
    return options->top || options->format != FORMAT_TABLE ? options->top : TALLEST_SCREEN;
}

struct question options_question(const struct options *options, struct profile *profile,
                                 struct sources *sources)
{
    return (struct question){.profile = profile,
                             .sources = sources,
                             .argument = options->argument,
                             .by_node = options->by_node,
                             .with_asm = options->with_asm,
                             .no_trace = options->no_trace,
                             .at_a_glance =
                                 options->format == FORMAT_TABLE && !options->top && !options->sort,
                             .depth = options->depth,
                             .most_rows = most_rows(options)};
}
