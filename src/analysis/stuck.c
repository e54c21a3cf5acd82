/* Where was each rank last seen, whom does it wait for, and is that a deadlock? */
#include <math.h>
#include <time.h>

#include "analysis/analysis.h"
#include "analysis/stuck_scene.h"
#include "base/scope.h"

#define SPANS_FOR_PEOPLE 5
#define RECENT_S 3600

struct row {
    const char *few_ranks, *few_awaited;
    const char *ranks, *state, *call, *waiting_for, *doubt, *ending;
    const char *function, *label, *file, *location, *caller_file, *caller_location;
    double line, caller_line, seconds, longest_s, age_s, whole_age_s, deadlock;
};

static const struct column columns[] = {
    {"ranks", NULL, CELL(RANKS, ranks)},
    {NULL, "ranks", CELL(TEXT, few_ranks)},
    {"state", "state", CELL(TEXT, state), .keep_whole = true},
    {"call", "call", CELL(TEXT, call), .keep_whole = true},
    {"seconds", "seconds", CELL(SECONDS, seconds)},
    {"waiting_for", NULL, CELL(RANKS, waiting_for)},
    {NULL, "waits for", CELL(TEXT, few_awaited)},
    {"deadlock", NULL, CELL(FLAG, deadlock)},
    {"file", NULL, CELL(PATH, file)},
    {"line", NULL, CELL(ID, line)},
    {NULL, "line", CELL(PATH, location)},
    {"function", NULL, CELL(FUNCTION, function)},
    {NULL, "function", CELL(FUNCTION, label), .spare = 1},
    {"caller_file", NULL, CELL(PATH, caller_file)},
    {"caller_line", NULL, CELL(ID, caller_line)},
    {NULL, "called from", CELL(PATH, caller_location), .spare = 2},
    {"longest_s", NULL, CELL(SECONDS, longest_s)},
    {"age_s", NULL, CELL(SECONDS, age_s)},
    {NULL, "age", CELL(COUNT, whole_age_s), .spare = 3, .hide_zeroes = true},
    {"ending", NULL, CELL(TEXT, ending)},
    {"doubt", NULL, CELL(TEXT, doubt)},
    {0},
};

static const char *const state_names[] = {
    [ACTIVITY_CRASHED] = "crashed",
    [ACTIVITY_DEADLOCKED] = "deadlocked",
    [ACTIVITY_EXITED] = "exited",
    [ACTIVITY_KILLED] = "killed",
    [ACTIVITY_FINALIZED] = "finalized",
    [ACTIVITY_COMPUTING] = "computing",
    [ACTIVITY_SLEEPING] = "sleeping",
    [ACTIVITY_POLLING] = "polling",
    [ACTIVITY_TRANSFERRING] = "transferring",
    [ACTIVITY_IN_MPI] = "in MPI",
    [ACTIVITY_UNSEEN] = "unknown",
    [ACTIVITY_WAITING] = "waiting",
    [ACTIVITY_BEHIND_DEADLOCK] = "held up",
};

DEFINE_MAP(groups, struct spot, struct u32_vector);

static void group_list_deinit(struct groups *groups)
{
    vector_for_each (group, groups)
        u32_vector_deinit(&group->value);
    groups_deinit(groups);
}

static void deinit(void *state)
{
    scene_deinit(state);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    return scene_add(analysis->state, analysis->question.profile, slice);
}

static struct error *ranks_cells(struct table *table, const struct u32_vector *ranks,
                                 const char **all, const char **few)
{
    AUTO(spans) struct spans spans = {0};
    AUTO_FREE char *text = NULL;
    vector_for_each (rank, ranks)
        TRY(spans_add(&spans, *rank));
    TRY(spans_format(&spans, SIZE_MAX, &text));
    TRY(text_pool_intern(&table->texts, text, all));
    TRY(spans_format(&spans, SPANS_FOR_PEOPLE, &text));
    if (spans.count > SPANS_FOR_PEOPLE)
        return table_print(table, few, "%s (%zu)", text, ranks->count);
    return spans.count ? text_pool_intern(&table->texts, text, few) : NULL;
}

static struct error *place_cells(struct table *table, const struct place *place, const char **file,
                                 double *line, const char **location)
{
    *file = place->file;
    *line = place->line ? (double)place->line : NAN;
    return place->file && place->line
               ? table_print(table, location, "%s:%u", basename(place->file), place->line)
               : NULL;
}

static struct error *find_awaited(struct scene *scene, const struct u32_vector *ranks,
                                  struct u32_vector *awaited)
{
    TRY(wait_graph_reach(&scene->graph, ranks, TO_AWAITED, (uint32_t)scene->ranks.count, false,
                         awaited));
    /* "Any source" includes the receiver, which tells nothing while there are others. */
    if (ranks->count > 1 || awaited->count < 2)
        return NULL;
    size_t kept = 0;
    vector_for_each (rank, awaited)
        if (*rank != ranks->items[0])
            awaited->items[kept++] = *rank;
    awaited->count = kept;
    return NULL;
}

static struct error *add_row(struct scene *scene, const struct code *code,
                             const struct groups_entry *group, struct table *table)
{
    const struct spot *spot = &group->key;
    const struct place *place = &code->places.items[spot->place].key;
    bool doubtful = spot->outlook == OUTLOOK_DOUBTFUL;
    struct row row = {.state = state_names[spot->activity],
                      .call = spot->call,
                      .seconds = NAN,
                      .longest_s = NAN,
                      .age_s = NAN,
                      .deadlock = doubtful ? NAN : (double)(spot->outlook == OUTLOOK_STUCK)};
    vector_for_each (rank, &group->value) {
        const struct sighting *sighting = &scene->ranks.items[*rank];
        row.seconds = fmin(row.seconds, sighting_seconds(sighting));
        row.longest_s = fmax(row.longest_s, sighting_seconds(sighting));
        row.age_s = fmax(row.age_s, scene->newest - sighting->seen);
        if (!row.ending)
            row.ending = sighting->ending;
        if (doubtful && !row.doubt)
            row.doubt = sighting->doubt;
    }
    row.whole_age_s = floor(row.age_s);
    if (spot->place >= PATH_STAND_IN_COUNT) {
        row.function = code_function(code, place->function)->name;
        row.label = code_function(code, place->function)->label;
    }
    TRY(place_cells(table, place, &row.file, &row.line, &row.location));
    TRY(place_cells(table, &code->places.items[spot->caller].key, &row.caller_file,
                    &row.caller_line, &row.caller_location));
    AUTO(u32_vector) struct u32_vector awaited = {0};
    TRY(find_awaited(scene, &group->value, &awaited));
    TRY(ranks_cells(table, &group->value, &row.ranks, &row.few_ranks));
    TRY(ranks_cells(table, &awaited, &row.waiting_for, &row.few_awaited));
    return table_add(table, &row, sizeof row, 0);
}

static struct error *add_rows(struct scene *scene, const struct profile *profile,
                              struct table *table)
{
    AUTO(group_list) struct groups groups = {0};
    for (uint32_t rank = 0; rank < scene->ranks.count; rank++) {
        struct groups_entry *group;
        if (!spans_admit(&profile->selection->ranks, rank))
            continue;
        TRY(groups_insert(&groups, scene->ranks.items[rank].spot, &group));
        TRY(u32_vector_push(&group->value, rank));
    }
    if (!groups.count)
        return error_new("--rank selects nothing: the launch has ranks 0 to %zu",
                         scene->ranks.count - 1);
    for (enum activity activity = 0; activity < COUNT_OF(state_names); activity++)
        vector_for_each (group, &groups)
            if (group->key.activity == activity)
                TRY(add_row(scene, &profile->code, group, table));
    return NULL;
}

static struct error *add_caption(const struct scene *scene, const struct profile *profile,
                                 struct table *table)
{
    char saved[TIMESTAMP_SIZE];
    double newest = fmax(seconds_of(profile->launch->started_unix_ns) + scene->newest, 0);
    double ago = (double)time(NULL) - floor(newest), spread = floor(scene->newest - scene->oldest);
    timestamp_format((uint64_t)fmin(newest, UINT32_MAX) * SECOND, saved);
    TRY(table_print(table, &table->caption, "As of %.10s %.8s", saved, saved + 11));
    if (profile->quality.unfinished.count && ago >= 0 && ago < RECENT_S)
        TRY(table_print(table, &table->caption, "%s, %.0f s ago", table->caption, ago));
    return spread > 0
               ? table_print(table, &table->caption, "%s; some pictures are up to %.0f s older",
                             table->caption, spread)
               : NULL;
}

static bool ended_normally(const struct scene *scene)
{
    vector_for_each (sighting, &scene->ranks)
        if (sighting->spot.activity != ACTIVITY_EXITED || sighting->failed)
            return false;
    return true;
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct scene *scene = analysis->state;
    struct profile *profile = analysis->question.profile;
    if (ended_normally(scene)) {
        table->if_empty = "The job ended normally: no rank is stuck.";
        return NULL;
    }
    AUTO_FREE char *headline = NULL;
    TRY(scene_judge(scene, profile->hosts.count == 1));
    TRY(scene_headline(scene, &profile->code, &headline));
    TRY(text_pool_intern(&table->texts, headline, &table->headline));
    if (scene->any_counted && profile->quality.mpi.reasons.count)
        table->note = "Ranks whose calls were not counted are at their last sampled place.";
    TRY(add_caption(scene, profile, table));
    return add_rows(scene, profile, table);
}

const struct view stuck_view = {
    .columns = columns,
    .every_rank = true,
    .state_size = sizeof(struct scene),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
