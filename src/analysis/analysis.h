/* A view is one question about a run. An analysis puts it: ranks go in, and a table comes out. */
#ifndef RANKPROF_ANALYSIS_ANALYSIS_H
#define RANKPROF_ANALYSIS_ANALYSIS_H

#include "analysis/figures.h"
#include "analysis/tally.h"
#include "profile/profile.h"
#include "profile/sources.h"

/* What a view works with. Warnings go to the profile's quality. */
struct question {
    struct profile *profile;
    struct sources *sources;
    struct waiting *waiting; /* one for several views, which the asker feeds; or NULL */
    const char *argument;    /* the view's own, or NULL */
    bool by_node, with_asm, no_trace;
    bool at_a_glance; /* for people, who have asked for no number or order of rows */
    unsigned depth;   /* levels of callers to split MPI's sites by */
    size_t most_rows; /* that will be shown, in the view's own order; 0 for all */
};

struct analysis {
    const struct view *view;
    struct question question;
    struct whole whole;
    enum figures figures;     /* the view's, unless its table is only a section */
    struct readings readings; /* of all its ranks */
    void *state;              /* the view's; starts as zeroes */
};

struct view {
    const struct column *columns;
    const char *caption;
    const char *order; /* the key to sort by; NULL for the order of making */
    bool ranked;       /* the first rows matter most, so people need not see all */
    bool timeline, calls, hosts, every_rank, meetings, addresses, no_samples; /* see struct needs */
    enum figures figures;
    size_t state_size;
    /* Keeps nothing of the slice but what it folds into its state. */
    struct error *(*add)(struct analysis *analysis, const struct slice *slice);
    struct error *(*tabulate)(struct analysis *analysis, struct table *table);
    void (*deinit)(void *state);
    /* NULL, or fails if the argument meant nothing in any rank. */
    struct error *(*check)(const struct question *question);
};

extern const struct view summary_view, parts_view, functions_view, lines_view, tree_view,
    stacks_view, callers_view, ranks_view, threads_view, nodes_view, memory_view, counters_view,
    mpi_view, mpi_sites_view, mpi_sizes_view, mpi_matrix_view, stuck_view, waits_view, openmp_view,
    efficiency_view, critical_path_view, loops_view, annotate_view, heap_view, heap_ranks_view,
    io_view, io_sites_view, regions_view;

/* For a view that keeps a struct waiting, before each waiting_add. */
void question_direct(const struct question *question, struct waiting *waiting, bool is_summary);

static inline struct needs view_needs(const struct view *view)
{
    return (struct needs){.timeline = view->timeline,
                          .calls = view->calls,
                          .meetings = view->meetings,
                          .addresses = view->addresses,
                          .hosts = view->hosts,
                          .no_samples = view->no_samples,
                          .every_rank = view->every_rank,
                          .events = view->figures != FIGURES_NONE};
}

/* The same with what it takes to read the launch's trace, where the view has a use for one. */
struct needs view_needs_of(const struct view *view, const struct launch *launch, bool no_trace);

/* The summary's table has these sections. */
enum {
    SUMMARY_PARTS,
    SUMMARY_FUNCTIONS,
    SUMMARY_LINES,
    SUMMARY_COUNTERS,
    SUMMARY_MPI_SITES,
    SUMMARY_SECTION_COUNT
};

MUST_USE struct error *analysis_init(struct analysis *analysis, const struct view *view,
                                     struct question question);
void analysis_deinit(struct analysis *analysis);

MUST_USE struct error *analysis_add(struct analysis *analysis, const struct slice *slice);

/* Once, into an empty table, which the profile and the sources must outlive. */
MUST_USE struct error *analysis_tabulate(struct analysis *analysis, struct table *table);

/* The cells that name a function. */
struct function_cells {
    const char *name, *label, *module, *module_path, *symbol;
};

struct function_cells function_cells(const struct code *code, uint32_t index);

/* For a `struct row` with a `struct function_cells function`. */
/* clang-format off */
#define FUNCTION_COLUMNS(name_spare, module_heading)                                               \
    {"function", NULL, CELL(FUNCTION, function.name)},                                             \
    {NULL, "function", CELL(FUNCTION, function.label), .spare = (name_spare)},                     \
    {"module", module_heading, CELL(TEXT, function.module), .spare = 4},                           \
    {"module_path", NULL, CELL(PATH, function.module_path)},                                       \
    {"symbol", NULL, CELL(TEXT, function.symbol)}
/* clang-format on */

#endif
