/* How did each thread spend its time? The only view that shows helpers. */
#include <math.h>

#include "analysis/likeness.h"
#include "base/scope.h"

struct row {
    struct usage usage;
    double thread, pid, tid, start_s;
    const char *role, *name, *program, *cpus;
    bool helper;
};

static const struct column columns[] = {
    {"rank", "rank", CELL(ID, usage.rank)},
    {"thread", "thread", CELL(ID, thread)},
    {"role", "role", CELL(TEXT, role)},
    {"name", "name", CELL(TEXT, name), .spare = 3},
    {"host", NULL, CELL(TEXT, usage.host)},
    {"pid", NULL, CELL(ID, pid)},
    {"tid", "tid", CELL(ID, tid), .spare = 9},
    {"program", NULL, CELL(PATH, program)},
    {"cpus", "CPUs", CELL(TEXT, cpus), .spare = 6},
    {"threads", NULL, CELL(COUNT, usage.threads)},
    {"start_s", NULL, CELL(SECONDS, start_s)},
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
    struct text_pool *texts = &analysis->question.profile->code.texts;
    vector_for_each (thread, &slice->threads) {
        const struct rank_thread *recorded = thread->recorded;
        struct row row = {.thread = thread->number,
                          .pid = (double)recorded->pid,
                          .tid = (double)recorded->tid,
                          .start_s = seconds_of(recorded->start_ns),
                          .role = role_name(thread->role),
                          .helper = role_is_helper(thread->role)};
        TRY(usage_of_rank(analysis, slice, &row.usage));
        row.usage.threads = 1;
        row.usage.wall_s = thread->wall_s;
        row.usage.thread_s = thread->thread_s;
        row.usage.mpi_runqueue_s = thread->mpi_runqueue_s;
        row.usage.openmp = thread->openmp;
        row.usage.max_rss_bytes = NAN;
        usage_set_parts(&row.usage, thread->parts, slice);
        TRY(text_pool_intern(texts, recorded->name, &row.name));
        TRY(text_pool_intern(texts, recorded->program, &row.program));
        TRY(text_pool_intern(texts, recorded->cpus, &row.cpus));
        TRY(rows_push(rows, row));
        TRY(readings_add(&rows->items[rows->count - 1].usage.readings, &thread->readings));
    }
    return NULL;
}

static struct error *tabulate_groups(const struct rows *rows, struct table *table)
{
    AUTO(members) struct members members = {0};
    vector_for_each (row, rows)
        TRY(members_push(&members, (struct member){&row->usage, NULL, row->role, row->thread}));
    return likeness_tabulate(&members, "threads", table);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct rows *rows = analysis->state;
    if (likeness_is_wanted(analysis, rows->count))
        return tabulate_groups(rows, table);
    vector_for_each (row, rows) {
        usage_finish(&row->usage, &analysis->whole);
        if (row->helper)
            row->usage.share = row->usage.share_error = row->usage.compute_share = NAN;
        TRY(usage_add_row(analysis, table, &row->usage, sizeof *row));
    }
    return NULL;
}

const struct view threads_view = {
    .columns = columns,
    .caption = "Threads: seconds of each one's life; helpers count in no other view",
    .figures = FIGURES_EXACT,
    .state_size = sizeof(struct rows),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
