#include "analysis/finding.h"

#include <ctype.h>

#include "base/scope.h"

struct row {
    struct finding it;
};

const struct column finding_columns[] = {
    {"kind", NULL, CELL(TEXT, it.kind)},
    {"finding", NULL, CELL(TEXT, it.text)},
    {"cost_s", NULL, CELL(SECONDS, it.cost_s)},
    {"share", NULL, CELL(SHARE, it.share)},
    {"share_error", NULL, CELL(SHARE, it.share_error)},
    {"advice", NULL, CELL(TEXT, it.advice)},
    {"in_verdict", NULL, CELL(FLAG, it.in_verdict)},
    {"explained_by", NULL, CELL(TEXT, it.explained_by)},
    {"wait_kind", NULL, CELL(TEXT, it.wait_kind)},
    {"call", NULL, CELL(TEXT, it.call)},
    {"function", NULL, CELL(FUNCTION, it.place.function)},
    {"file", NULL, CELL(PATH, it.place.file)},
    {"line", NULL, CELL(ID, it.place.line)},
    {"ranks", NULL, CELL(RANKS, it.ranks)},
    {"cause_function", NULL, CELL(FUNCTION, it.cause.function)},
    {"cause_file", NULL, CELL(PATH, it.cause.file)},
    {"cause_line", NULL, CELL(ID, it.cause.line)},
    {"cause_ranks", NULL, CELL(RANKS, it.cause_ranks)},
    {"cause_threads", NULL, CELL(RANKS, it.cause_threads)},
    {"cause_host", NULL, CELL(TEXT, it.host)},
    {"last_line", NULL, CELL(ID, it.last_line)},
    {"from_trace", NULL, CELL(FLAG, it.from_trace)},
    {NULL, "verdict", CELL(UNDER, it.sentences)},
    {0},
};

struct finding finding_of(const char *kind, double cost_s, const struct whole *whole)
{
    return (struct finding){.kind = kind,
                            .cost_s = cost_s,
                            .share = whole->thread_s > 0 ? fmin(cost_s / whole->thread_s, 1) : NAN,
                            .share_error = NAN,
                            .tier = TIER_SPECIFIC,
                            .place.line = NAN,
                            .last_line = NAN,
                            .cause.line = NAN};
}

struct error *cost_describe(double seconds, const struct whole *whole, char **text)
{
    double each = seconds / (double)whole->ranks;
    double percent = whole->thread_s > 0 ? 100 * fmin(seconds / whole->thread_s, 1) : 0;
    int decimals = each < 0.0995 ? 3 : each < 9.995 ? 2 : each < 99.95 ? 1 : 0;
    return text_set(text, "%.*f s (%.*f%%)", decimals, each, percent < 0.95 ? 1 : 0, percent);
}

struct error *finding_list(struct table *table, const struct spans *spans, const char **cell)
{
    AUTO_FREE char *list = NULL;
    TRY(spans_format(spans, SIZE_MAX, &list));
    return table_print(table, cell, "%s", list);
}

struct error *finding_name(struct table *table, const char *name, const char **cell)
{
    const char *suffix = strstr(name, SYMBOL_REGION_SUFFIX);
    return table_print(table, cell, "%.*s", (int)(suffix ? (size_t)(suffix - name) : strlen(name)),
                       name);
}

struct error *finding_add(struct table *table, struct finding finding, const char *cause)
{
    /* A file's name can hold what parts the sentences. */
    AUTO_FREE char *line = NULL;
    TRY(text_set(&line, "%s", cause ? cause : ""));
    for (char *end = line; (end = strchr(end, '\n'));)
        *end = ' ';
    TRY(table_print(table, &finding.sentences, "%s%s%s\n%c%s.", finding.text, cause ? "\n" : "",
                    line, toupper((unsigned char)*finding.advice), finding.advice + 1));
    if (cause)
        TRY(table_print(table, &finding.text, "%s, %s", finding.text, cause));
    finding.in_verdict = finding.tier > TIER_BACKGROUND;
    finding.order = finding.tier;
    return table_add(table, &finding, sizeof finding, 0);
}

struct error *finding_add_loss(struct table *table, const struct whole *whole,
                               struct finding finding, const char *what, const char *cause)
{
    AUTO_FREE char *cost = NULL;
    TRY(cost_describe(finding.cost_s, whole, &cost));
    TRY(table_print(table, &finding.text, "%s %s", cost, what));
    return finding_add(table, finding, cause);
}

struct error *findings_sort(struct table *table)
{
    TRY(table_sort(table, column_find(finding_columns, "cost_s")));
    return table_sort(table, &(struct column){CELL(REAL, it.order)});
}
