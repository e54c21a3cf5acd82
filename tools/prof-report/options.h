/* prof-report's command line. */
#ifndef RANKPROF_PROF_REPORT_OPTIONS_H
#define RANKPROF_PROF_REPORT_OPTIONS_H

#include "analysis/analysis.h"

enum action {
    ACTION_REPORT,
    ACTION_LIST,
    ACTION_PACK,
    ACTION_HTML,
    ACTION_EXPORT,
    ACTION_DIFF,
    ACTION_HELP,
    ACTION_VERSION
};
enum format {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_FOLDED
};

enum scaling {
    SCALING_NONE,
    SCALING_STRONG,
    SCALING_WEAK
};

/* Its plain strings point into argv. */
struct options {
    int argc;
    char **argv;
    enum action action;
    enum format format;
    const struct view *view;
    const struct exporter *exporter; /* of ACTION_EXPORT */
    const char *view_option;         /* that chose it, without dashes; NULL for the summary */
    const char *argument;            /* the view's, or the file of --pack or --html */
    const char *profile;
    const char *new_profile; /* the second of --diff, or NULL */
    const char *output;      /* NULL for stdout */
    const char *sort;        /* or NULL */
    size_t top;              /* 0 if not given, SIZE_MAX for all */
    bool to_stdout;          /* "-o -" */
    bool per_rank, by_node, depth_given, no_cache, no_code, no_trace, with_asm, diff;
    enum scaling scaling;
    double fail_above; /* percent, or NAN */
    unsigned depth;
    struct selection selection;
    struct text_vector source_folders;
};

extern const char options_help[];

/* What the options ask of a view. */
struct question options_question(const struct options *options, struct profile *profile,
                                 struct sources *sources);

/* Fills zeroed options. Every error is one of usage. */
MUST_USE struct error *options_parse(struct options *options, int argc, char **argv);

/* The column that --sort means. An error is one of usage. */
MUST_USE struct error *options_find_sort(const struct options *options,
                                         const struct column *columns, const struct column **found);
void options_deinit(struct options *options);

/* The last step of options_parse. `format` is the value of --format, or NULL. */
MUST_USE struct error *options_settle(struct options *options, const char *format);

#endif
