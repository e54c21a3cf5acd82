/* Which files are read and written, and how? */
#include "analysis/io/families.h"
#include "analysis/io/sums.h"
#include "base/scope.h"

#define MOST_FILES 100000 /* in a report; also the most families */
#define MOST_PLAIN_ROWS 12

struct row {
    struct io_cells io;
    const char *path, *shown;
    double files;
};

static const struct column columns[] = {
    {"path", NULL, CELL(PATH, path)},
    IO_TIME_COLUMNS,
    IO_AMOUNT_COLUMNS,
    IO_SHOWN_SIZE_COLUMNS(1, 7),
    IO_OPERATION_COLUMNS,
    IO_DETAIL_COLUMNS,
    IO_SIZE_COLUMNS("read_", io.read),
    IO_SIZE_COLUMNS("write_", io.written),
    {NULL, "files", CELL(COUNT, files), .spare = 2},
    {NULL, "file", CELL(PATH, shown), .roomy = true},
    {0},
};

/* A file, or a family of them. */
struct group {
    struct io_sum sum;
    struct file_family names;
    double files; /* in a family; NAN if some were beyond the limit */
};

DEFINE_MAP(groups, uint64_t, struct group);

struct state {
    struct io_overview totals;
    struct groups files, families; /* the second only for people */
    bool is_full;
};

/* Where a rank's file goes: indexes, plus 1. */
struct destination {
    size_t file, family;
};

DEFINE_VECTOR(destinations, struct destination);

static void group_list_deinit(struct groups *groups)
{
    vector_for_each (group, groups)
        family_deinit(&group->value.names);
    groups_deinit(groups);
}

static void deinit(void *memory)
{
    struct state *state = memory;
    io_overview_deinit(&state->totals);
    group_list_deinit(&state->files);
    group_list_deinit(&state->families);
}

static bool has_room(const struct groups *groups, uint64_t key)
{
    return groups->count < MOST_FILES || groups_find(groups, key);
}

static struct error *join(struct groups *groups, uint64_t (*key_of)(const char *), const char *path,
                          size_t *index)
{
    struct groups_entry *group;
    uint64_t key = key_of(path);
    if (*path == '/' && !has_room(groups, key))
        key = key_of(path = io_file_name(NULL, IO_FILE_OTHER));
    TRY(groups_insert(groups, key, &group));
    *index = (size_t)(group - groups->items) + 1;
    return family_add(&group->value.names, path);
}

static struct error *find_destination(struct analysis *analysis, const char *path,
                                      struct destination *to)
{
    struct state *state = analysis->state;
    const bool is_named = *path == '/', fits = has_room(&state->files, path_key(path));
    const size_t known = state->files.count;
    state->is_full |= is_named && !fits;
    TRY(join(&state->files, path_key, path, &to->file));
    if (!analysis->question.at_a_glance)
        return NULL;
    TRY(join(&state->families, family_key, path, &to->family));
    state->families.items[to->family - 1].value.files +=
        is_named && fits ? (double)(state->files.count - known) : NAN;
    return NULL;
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    const struct rank_io *io = &slice->rank.io;
    AUTO(io_pieces) struct io_pieces pieces = {0};
    AUTO(destinations) struct destinations destinations = {0};
    TRY(io_overview_add(&state->totals, analysis, slice, &pieces));
    TRY(destinations_resize(&destinations, IO_FILE_FIRST_NAMED + io->files.count));
    vector_for_each (piece, &pieces) {
        struct destination *to = &destinations.items[piece->calls->file];
        if (piece->owner == IO_OF_MPI)
            continue;
        if (!to->file)
            TRY(find_destination(analysis, io_file_name(io, piece->calls->file), to));
        io_sum_add(&state->files.items[to->file - 1].value.sum, slice->number, piece);
        if (to->family)
            io_sum_add(&state->families.items[to->family - 1].value.sum, slice->number, piece);
    }
    return NULL;
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    const struct state *state = analysis->state;
    struct profile *profile = analysis->question.profile;
    const bool by_family = analysis->question.at_a_glance && state->files.count > MOST_PLAIN_ROWS &&
                           state->families.count < state->files.count;
    AUTO_FREE char *text = NULL;
    vector_for_each (group, by_family ? &state->families : &state->files) {
        struct row row = {.io = io_cells(&group->value.sum, &analysis->whole),
                          .files = by_family ? group->value.files : NAN};
        TRY(family_describe(&group->value.names, &text));
        TRY(text_pool_intern(&table->texts, text, &row.path));
        row.shown = io_short_path(profile, row.path);
        TRY(table_add(table, &row, sizeof row, 0));
    }
    table->note = by_family ? "A * stands for numbers; --top N lists single files, and --io-sites "
                              "the lines."
                            : NULL;
    if (state->is_full && (!by_family || state->families.count > MOST_FILES)) {
        TRY(text_set(&text,
                     "a report lists the first %d files, and the rest as [other files]; select "
                     "fewer ranks with --rank",
                     MOST_FILES));
        TRY(quality_warn(&profile->quality, text));
    }
    return io_overview_describe(&state->totals, analysis, table);
}

const struct view io_view = {
    .columns = columns,
    .caption = "Files: time per rank; bytes and calls (reads and writes) are sums over the ranks",
    .order = "time_s",
    .ranked = true,
    .no_samples = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
