/* How did each rank spend its time? */
#include "analysis/likeness.h"
#include "base/scope.h"

struct row {
    struct usage usage;
    const char *cpus;
};

static const struct column columns[] = {
    {"rank", "rank", CELL(ID, usage.rank)},
    {"host", "host", CELL(TEXT, usage.host), .spare = 5},
    {"cpus", "CPUs", CELL(TEXT, cpus), .spare = 8},
    {"threads", "threads", CELL(COUNT, usage.threads), .spare = 3},
    USAGE_COLUMNS,
    {0},
};

DEFINE_VECTOR(rows, struct row);

static void deinit(void *state)
{
    struct rows *rows = state;
    vector_for_each (row, rows)
        readings_deinit(&row->usage.readings);
    rows_deinit(rows);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct rows *rows = analysis->state;
    struct row row;
    TRY(usage_of_rank(analysis, slice, &row.usage));
    TRY(text_pool_intern(&analysis->question.profile->code.texts, slice->rank.info.cpus,
                         &row.cpus));
    TRY(rows_push(rows, row));
    return readings_add(&rows->items[rows->count - 1].usage.readings, &slice->readings);
}

static struct error *tabulate_groups(const struct rows *rows, struct table *table)
{
    AUTO(members) struct members members = {0};
    vector_for_each (row, rows)
        TRY(members_push(&members, (struct member){.usage = &row->usage}));
    return likeness_tabulate(&members, "ranks", table);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct rows *rows = analysis->state;
    if (likeness_is_wanted(analysis, rows->count))
        return tabulate_groups(rows, table);
    vector_for_each (row, rows) {
        usage_finish(&row->usage, &analysis->whole);
        TRY(usage_add_row(analysis, table, &row->usage, sizeof *row));
    }
    return NULL;
}

const struct view ranks_view = {
    .columns = columns,
    .caption = "Ranks: seconds summed over each one's threads",
    .figures = FIGURES_EXACT,
    .state_size = sizeof(struct rows),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
