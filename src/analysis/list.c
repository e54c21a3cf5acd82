#include "analysis/list.h"

#include <math.h>

#include "base/scope.h"
#include "profile/profile.h"

struct row {
    const char *launch, *path, *label, *started, *minute, *command, *state;
    double ranks, ranks_present, wall_s, partial;
};

const struct column list_columns[] = {
    {"launch", "launch", CELL(PATH, launch), .keep_whole = true},
    {"label", "label", CELL(TEXT, label)},
    {"started", NULL, CELL(TEXT, started)},
    {NULL, "started", CELL(TEXT, minute), .keep_whole = true},
    {"ranks", "ranks", CELL(COUNT, ranks)},
    {"ranks_present", NULL, CELL(COUNT, ranks_present)},
    {"wall_s", "wall", CELL(SECONDS, wall_s)},
    {"state", "state", CELL(TEXT, state)},
    {"partial", NULL, CELL(FLAG, partial)},
    {"command", "command", CELL(TEXT, command)},
    {"path", NULL, CELL(PATH, path)},
    {0},
};

static const char *state_of(const struct launch_survey *survey)
{
    if (survey->unfinished)
        return "unfinished";
    if (survey->signalled)
        return "killed";
    if (survey->readable < survey->expected)
        return "incomplete";
    return survey->failed ? "failed" : "done";
}

static struct error *describe(const struct launch *launch, struct table *table, struct row *row)
{
    const struct rank_info *info = &launch->first.info;
    struct launch_survey survey = launch_survey(launch);
    row->label = *info->label ? info->label : NULL;
    row->ranks = (double)survey.expected;
    row->ranks_present = (double)survey.readable;
    row->wall_s = seconds_of(survey.longest_wall_ns);
    row->state = state_of(&survey);
    row->partial = survey.unfinished || survey.signalled || survey.readable < survey.expected;

    char started[TIMESTAMP_SIZE];
    AUTO_FREE char *command = NULL;
    timestamp_format(survey.started_unix_ns, started);
    TRY(table_print(table, &row->started, "%s", started));
    TRY(table_print(table, &row->minute, "%.10s %.5s", started, started + 11));
    TRY(command_format(&info->command, &command));
    return text_pool_intern(&table->texts, command, &row->command);
}

struct error *list_tabulate(const struct launches *launches, struct table *table,
                            struct text_vector *warnings)
{
    table->columns = list_columns;
    vector_for_each (launch, launches) {
        struct row row = {.launch = launch->name,
                          .path = launch->path,
                          .state = "unreadable",
                          .ranks = NAN,
                          .wall_s = NAN,
                          .partial = true};
        TRY(launch->damage ? text_list_add(warnings, "%s", launch->damage->message)
                           : describe(launch, table, &row));
        TRY(table_add(table, &row, sizeof row, 0));
    }
    return NULL;
}
