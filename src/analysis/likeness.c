#include "analysis/likeness.h"

#include <math.h>

#include "analysis/rank_seconds.h"
#include "base/scope.h"

#define MOST_PLAIN_ROWS 128
#define NOTABLE 0.1    /* of the median's time, or of its memory */
#define MOST_DEGREES 4 /* each twice as far from the median as the one before */
#define MOST_NAMED 3   /* in a group, for each to get a row */
#define SPANS_IN_A_CELL 3

enum {
    TRAIT_MEMORY = PART_COUNT,
    TRAIT_TIME,
    TRAIT_COUNT
};

struct row {
    const char *ranks, *host, *role, *threads, *difference;
    double count, wall_s, traits[TRAIT_COUNT];
};

static const struct column columns[] = {
    {NULL, "ranks", CELL(TEXT, ranks)},
    {NULL, "host", CELL(TEXT, host), .spare = 1},
    {NULL, "thread", CELL(TEXT, threads), .spare = 6},
    {NULL, "role", CELL(TEXT, role)},
    {NULL, "count", CELL(COUNT, count)},
    {NULL, "wall", CELL(SECONDS, wall_s), .spare = 7},
    {NULL, "compute", CELL(SECONDS, traits[PART_COMPUTE])},
    {NULL, "MPI", CELL(SECONDS, traits[PART_MPI]), .hide_zeroes = true},
    {NULL, "OpenMP", CELL(SECONDS, traits[PART_OPENMP]), .hide_zeroes = true},
    {NULL, "I/O", CELL(SECONDS, traits[PART_IO]), .hide_zeroes = true},
    {NULL, "kernel", CELL(SECONDS, traits[PART_KERNEL]), .spare = 4},
    {NULL, "blocked", CELL(SECONDS, traits[PART_BLOCKED]), .spare = 3},
    {NULL, "no CPU", CELL(SECONDS, traits[PART_RUNQUEUE]), .spare = 2},
    {NULL, "memory", CELL(BYTES, traits[TRAIT_MEMORY]), .spare = 5},
    {NULL, "stands out by", CELL(TEXT, difference)},
    {0},
};

/* How far, and in what, a member is from the median. A degree of 0 is near it. */
struct oddity {
    const char *role;
    int32_t trait, degree;
};

struct medians {
    double traits[TRAIT_COUNT];
};

DEFINE_VECTOR(values, double);
DEFINE_MAP(medians_by_role, const char *, struct medians);
DEFINE_MAP(groups, struct oddity, struct members);

static void group_list_deinit(struct groups *groups)
{
    vector_for_each (group, groups)
        members_deinit(&group->value);
    groups_deinit(groups);
}

bool likeness_is_wanted(const struct analysis *analysis, size_t rows)
{
    return analysis->question.at_a_glance && rows > MOST_PLAIN_ROWS;
}

/* A host's seconds are taken per rank, since the last one of a job is often not full. */
static double trait_of(const struct member *member, int trait)
{
    const struct usage *usage = member->usage;
    if (trait == TRAIT_MEMORY)
        return usage->max_rss_bytes;
    return (trait < PART_COUNT ? usage->parts[trait] : usage->thread_s) /
           (member->ranks ? (double)spans_size(member->ranks) : 1);
}

static int compare_values(const void *one, const void *other)
{
    return COMPARE(*(const double *)one, *(const double *)other);
}

static struct error *find_medians(const struct members *members, const char *role,
                                  struct medians *medians)
{
    AUTO(values) struct values values = {0};
    for (int trait = 0; trait < TRAIT_COUNT; trait++) {
        values.count = 0;
        vector_for_each (member, members)
            if (member->role == role && !isnan(trait_of(member, trait)))
                TRY(values_push(&values, trait_of(member, trait)));
        values_sort(&values, compare_values);
        medians->traits[trait] = values.count ? values.items[(values.count - 1) / 2] : NAN;
    }
    return NULL;
}

/* More of one part means less of another. The one that grew says most, unless it is waiting. */
static struct oddity oddity_of(const struct member *member, const struct medians *medians)
{
    struct oddity oddity = {.role = member->role};
    double farthest = 0, most = 0;
    for (int trait = 0; trait < TRAIT_TIME; trait++) {
        double scale = medians->traits[trait == TRAIT_MEMORY ? trait : TRAIT_TIME];
        double distance = (trait_of(member, trait) - medians->traits[trait]) / scale;
        double weight = trait == PART_MPI || trait == PART_OPENMP ? 2 : distance < 0 ? 3 : 4;
        if (fabs(distance) >= NOTABLE && weight * fabs(distance) > most) {
            most = weight * fabs(distance);
            farthest = distance;
            oddity.trait = trait;
        }
    }
    if (farthest != 0)
        oddity.degree =
            (int32_t)copysign(fmin(1 + log2(fabs(farthest) / NOTABLE), MOST_DEGREES), farthest);
    return oddity;
}

static struct error *form_groups(const struct members *members, struct groups *groups)
{
    AUTO(medians_by_role) struct medians_by_role roles = {0};
    vector_for_each (member, members) {
        size_t known = roles.count;
        struct medians_by_role_entry *role;
        struct groups_entry *group;
        TRY(medians_by_role_insert(&roles, member->role, &role));
        if (roles.count > known)
            TRY(find_medians(members, member->role, &role->value));
        TRY(groups_insert(groups, oddity_of(member, &role->value), &group));
        TRY(members_push(&group->value, *member));
    }
    return NULL;
}

static struct error *list_cell(struct table *table, const struct spans *numbers, const char **cell)
{
    AUTO(spans) struct spans tidy = {0};
    AUTO_FREE char *text = NULL;
    TRY(spans_unite(&tidy, numbers));
    TRY(spans_format(&tidy, SPANS_IN_A_CELL, &text));
    return tidy.count ? text_pool_intern(&table->texts, text, cell) : NULL;
}

static struct error *add_row(struct table *table, struct oddity oddity, const struct member *first,
                             size_t count)
{
    static const char *const names[TRAIT_TIME] = {
        [PART_COMPUTE] = "compute", [PART_MPI] = "MPI",         [PART_OPENMP] = "OpenMP",
        [PART_KERNEL] = "kernel",   [PART_BLOCKED] = "blocked", [PART_RUNQUEUE] = "no CPU",
        [PART_IO] = "I/O",          [TRAIT_MEMORY] = "memory"};
    struct row row = {.role = oddity.role, .host = first->usage->host, .count = (double)count};
    AUTO(spans) struct spans ranks = {0}, threads = {0};
    for (const struct member *member = first; member < first + count; member++) {
        uint32_t rank = (uint32_t)member->usage->rank, thread = (uint32_t)member->thread;
        for (int trait = 0; trait < TRAIT_COUNT; trait++)
            row.traits[trait] += trait_of(member, trait) / row.count;
        row.wall_s += member->usage->wall_s / row.count;
        row.host = member->usage->host == row.host ? row.host : NULL;
        TRY(spans_push(&ranks, (struct span){rank, rank}));
        for (size_t i = 0; member->ranks && i < member->ranks->count; i++)
            TRY(spans_push(&ranks, member->ranks->items[i]));
        if (member->role)
            TRY(spans_push(&threads, (struct span){thread, thread}));
    }
    TRY(list_cell(table, &ranks, &row.ranks));
    TRY(list_cell(table, &threads, &row.threads));
    if (oddity.degree)
        TRY(table_print(table, &row.difference, "%s %s", oddity.degree > 0 ? "more" : "less",
                        names[oddity.trait]));
    return table_add(table, &row, sizeof row, 0);
}

/* The usual ones, and then the farthest from them. */
static int compare_groups(const void *one, const void *other)
{
    const struct groups_entry *a = one, *b = other;
    int order = COMPARE(a->key.degree != 0, b->key.degree != 0);
    if (!order)
        order = COMPARE(abs(b->key.degree), abs(a->key.degree));
    if (!order)
        order = COMPARE(a->value.items->thread, b->value.items->thread);
    return order ? order : COMPARE(a->value.items->usage, b->value.items->usage);
}

/* A narrow table keeps what makes a group stand out, and the names of hosts. */
static struct error *choose_columns(const struct groups *groups, bool of_hosts, struct table *table)
{
    table->own_columns.count = table->second_grid.count = 0;
    table->rate_basis = NULL;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        struct column column = columns[i];
        if (of_hosts && column.offset == offsetof(struct row, host))
            column.spare = 0;
        vector_for_each (group, groups)
            if (group->key.degree && column.offset == offsetof(struct row, traits) +
                                                          (size_t)group->key.trait * sizeof(double))
                column.spare = 0;
        TRY(columns_push(&table->own_columns, column));
    }
    table->columns = table->own_columns.items;
    return NULL;
}

struct error *likeness_tabulate(const struct members *members, const char *noun,
                                struct table *table)
{
    AUTO(group_list) struct groups groups = {0};
    TRY(form_groups(members, &groups));
    if (groups.count)
        qsort(groups.items, groups.count, sizeof *groups.items, compare_groups);
    bool of_hosts = members->count && members->items->ranks;
    TRY(choose_columns(&groups, of_hosts, table));
    TRY(table_print(table, &table->caption, "Groups of alike %s: the mean seconds of one%s", noun,
                    of_hosts ? " rank" : ""));
    TRY(table_print(table, &table->note,
                    "%zu %s; --top 0 lists them all, and --sort COLUMN --top N the extremes.",
                    members->count, noun));
    vector_for_each (group, &groups) {
        const struct members *own = &group->value;
        size_t size = group->key.degree && own->count <= MOST_NAMED ? 1 : own->count;
        for (size_t first = 0; first < own->count; first += size)
            TRY(add_row(table, group->key, own->items + first, size));
    }
    return NULL;
}
