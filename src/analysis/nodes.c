/* How did the ranks of each host spend their time? */
#include <math.h>

#include "analysis/likeness.h"
#include "base/scope.h"

struct row {
    struct usage usage;
    double ranks;
    const char *rank_list;
};

static const struct column columns[] = {
    {"host", "host", CELL(TEXT, usage.host)},
    {"rank", NULL, CELL(ID, usage.rank)},
    {"ranks", NULL, CELL(COUNT, ranks)},
    {"rank_list", "ranks", CELL(TEXT, rank_list)},
    {"threads", "threads", CELL(COUNT, usage.threads), .spare = 5},
    USAGE_COLUMNS,
    {0},
};

struct host {
    struct usage usage;
    struct spans ranks;
};

DEFINE_MAP(hosts, const char *, struct host);

static void deinit(void *state)
{
    struct hosts *hosts = state;
    vector_for_each (host, hosts) {
        spans_deinit(&host->value.ranks);
        readings_deinit(&host->value.usage.readings);
    }
    hosts_deinit(hosts);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct usage rank;
    struct hosts_entry *host;
    TRY(usage_of_rank(analysis, slice, &rank));
    TRY(hosts_insert(analysis->state, rank.host, &host));
    struct usage *sum = &host->value.usage;
    if (!sum->host) {
        *sum = rank;
    } else {
        sum->threads += rank.threads;
        sum->thread_s += rank.thread_s;
        sum->mpi_runqueue_s += rank.mpi_runqueue_s;
        openmp_time_add(&sum->openmp, &rank.openmp);
        sum->wall_s = fmax(sum->wall_s, rank.wall_s);
        sum->max_rss_bytes = fmax(sum->max_rss_bytes, rank.max_rss_bytes);
        for (int part = 0; part < PART_COUNT; part++)
            sum->parts[part] += rank.parts[part];
    }
    TRY(readings_add(&sum->readings, &slice->readings));
    return spans_add(&host->value.ranks, slice->number);
}

static struct error *tabulate_groups(const struct hosts *hosts, struct table *table)
{
    AUTO(members) struct members members = {0};
    vector_for_each (host, hosts)
        TRY(members_push(
            &members, (struct member){.usage = &host->value.usage, .ranks = &host->value.ranks}));
    return likeness_tabulate(&members, "hosts", table);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct hosts *hosts = analysis->state;
    AUTO_FREE char *list = NULL;
    if (likeness_is_wanted(analysis, hosts->count))
        return tabulate_groups(hosts, table);
    vector_for_each (host, hosts) {
        struct row row = {.usage = host->value.usage,
                          .ranks = (double)spans_size(&host->value.ranks)};
        usage_finish(&row.usage, &analysis->whole);
        TRY(spans_format(&host->value.ranks, SIZE_MAX, &list));
        TRY(text_pool_intern(&table->texts, list, &row.rank_list));
        TRY(usage_add_row(analysis, table, &row.usage, sizeof row));
    }
    return NULL;
}

const struct view nodes_view = {
    .columns = columns,
    .caption = "Hosts: seconds summed over their threads; memory of the largest rank",
    .figures = FIGURES_EXACT,
    .state_size = sizeof(struct hosts),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
