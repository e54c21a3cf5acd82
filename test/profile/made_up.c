#include "made_up.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "format/folder.h"
#include "format/writer.h"
#include "made_up_symbols.h"

static char *folder;
static struct rank rank;
static struct {
    struct launch launch;
    struct profile profile;
    struct sources sources;
    struct analysis analysis;
    struct table table;
} answer;

static void forget_answer(void)
{
    table_deinit(&answer.table);
    analysis_deinit(&answer.analysis);
    sources_deinit(&answer.sources);
    profile_deinit(&answer.profile);
    launch_deinit(&answer.launch);
}

int made_up_begin(UNUSED_OK void **state)
{
    const char *temporary = getenv("TMPDIR");
    assert_ok(text_set(&folder, "%s/rankprof-XXXXXX", temporary ? temporary : "/tmp"));
    return !mkdtemp(folder) || chdir(folder) || mkdir(FOLDER_DEFAULT, 0700);
}

static int remove_entry(const char *path, UNUSED_OK const struct stat *status, UNUSED_OK int type,
                        UNUSED_OK struct FTW *walk)
{
    return remove(path);
}

int made_up_end(UNUSED_OK void **state)
{
    AUTO_FREE char *used = TAKE(folder);
    forget_answer();
    rank_deinit(&rank);
    made_up_symbols_reset();
    return chdir("/") || nftw(used, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

uint64_t ns_of(double seconds)
{
    return (uint64_t)llround(seconds * 1e9);
}

struct rank *start_rank(uint32_t number, uint32_t ranks, double wall)
{
    assert_ok(rank_init(&rank));
    rank.info = (struct rank_info){.rank = number,
                                   .ranks = ranks,
                                   .started_unix_ns = MADE_UP_START,
                                   .wall_ns = ns_of(wall),
                                   .ending = RANK_EXITED,
                                   .period_ns = MADE_UP_PERIOD};
    return &rank;
}

struct rank *current_rank(void)
{
    return &rank;
}

struct rank_thread *last_thread(void)
{
    return &rank.threads.items[rank.threads.count - 1];
}

struct rank_thread *start_thread(uint64_t pid, uint64_t tid, double start, double end)
{
    struct rank_thread thread = {
        .pid = pid, .tid = tid, .start_ns = ns_of(start), .end_ns = ns_of(end)};
    assert_ok(rank_counts_resize(&thread.counts, rank.counters.count));
    assert_ok(rank_threads_push(&rank.threads, thread));
    return last_thread();
}

void spend(int state, double seconds)
{
    last_thread()->ledger.ns[state] += ns_of(seconds);
}

/* Modules and nodes are repeated freely: the profile has to merge them anyway. */
uint32_t frame_at(const char *frame)
{
    if (!strcmp(frame, "?"))
        return RANK_UNKNOWN_FRAME;
    AUTO_FREE char *path = strndup(frame, strcspn(frame, "!"));
    uint64_t address = made_up_address(frame + strlen(path) + 1);
    for (uint32_t i = RANK_UNKNOWN_FRAME + 1; i < rank.frames.count; i++)
        if (rank.frames.items[i].address == address &&
            !strcmp(rank.modules.items[rank.frames.items[i].module].path, path))
            return i;
    assert_ok(
        rank_frames_push(&rank.frames, (struct rank_frame){(uint32_t)rank.modules.count, address}));
    assert_ok(rank_modules_push(&rank.modules, (struct rank_module){TAKE(path), strdup("ab")}));
    return (uint32_t)rank.frames.count - 1;
}

uint32_t node_at(const char *path)
{
    AUTO_FREE char *copy = strdup(path);
    uint32_t node = RANK_ROOT_NODE;
    for (char *rest = *path ? copy : NULL, *text; (text = strsep(&rest, ";"));) {
        assert_ok(rank_nodes_push(&rank.nodes, (struct rank_node){node, frame_at(text)}));
        node = (uint32_t)rank.nodes.count - 1;
    }
    return node;
}

uint32_t site_at(const char *function, const char *frame)
{
    uint32_t at = frame_at(frame);
    rank.mpi.probe = RANK_PROBE_COUNTED;
    for (uint32_t i = 0; i < rank.mpi.sites.count; i++)
        if (rank.mpi.sites.items[i].frame == at &&
            !strcmp(rank.mpi.sites.items[i].function, function))
            return i;
    assert_ok(
        rank_sites_push(&rank.mpi.sites, (struct rank_site){strdup(function), CALL_OTHER, at}));
    return (uint32_t)rank.mpi.sites.count - 1;
}

struct rank_calls *calls(const char *function, const char *frame, uint64_t count, double seconds)
{
    struct rank_call_list *list = &last_thread()->mpi.calls;
    uint64_t ns = ns_of(seconds);
    assert_ok(rank_call_list_push(list, (struct rank_calls){.site = site_at(function, frame),
                                                            .calls = count,
                                                            .ns = ns,
                                                            .min_ns = ns / count,
                                                            .max_ns = ns / count}));
    return &list->items[list->count - 1];
}

void sample(enum rank_metric metric, const char *path, uint64_t samples)
{
    struct rank_weight weight = {node_at(path), metric, samples, samples * MADE_UP_PERIOD};
    assert_ok(rank_weights_push(&last_thread()->weights, weight));
}

void moment(enum rank_metric metric, const char *path, double time, double value)
{
    struct rank_moment made = {ns_of(time) / MILLISECOND, ns_of(value) / MICROSECOND, node_at(path),
                               metric};
    assert_ok(rank_moments_push(&last_thread()->moments, made));
}

void mark(double time, double user, double blocked)
{
    struct rank_mark made = {ns_of(time),
                             {{[RANK_USER] = ns_of(user), [RANK_BLOCKED] = ns_of(blocked)}}};
    assert_ok(rank_marks_push(&last_thread()->marks, made));
}

void failed_event(const char *name, const char *role, const char *problem)
{
    struct rank_event made = {
        .name = strdup(name), .role = strdup(role), .problem = strdup(problem)};
    assert_ok(rank_events_push(&rank.events, made));
}

void event(const char *name, const char *role, const char *terms)
{
    failed_event(name, role, "");
    for (char *end; *terms; terms = end) {
        struct rank_term term = {.counter = (uint32_t)strtoul(terms, &end, 10)};
        term.weight = (int32_t)strtol(end + 1, &end, 10);
        assert_ok(rank_terms_push(&rank.events.items[rank.events.count - 1].terms, term));
        assert_ok(rank_counters_resize(&rank.counters, MAX(rank.counters.count, term.counter + 1)));
    }
}

void count(uint32_t counter, uint64_t value, double enabled, double running)
{
    last_thread()->counts.items[counter] =
        (struct rank_count){value, ns_of(enabled), ns_of(running)};
}

void hit(uint32_t counter, const char *path, uint64_t samples, uint64_t period)
{
    struct rank_hit made = {node_at(path), counter, samples, samples * period,
                            (double)samples * (double)period * (double)period};
    assert_ok(rank_hits_push(&last_thread()->hits, made));
}

void save_rank(const char *launch)
{
    AUTO_FREE char *path = NULL;
    assert_ok(text_set(&path, FOLDER_DEFAULT "/%s", launch));
    mkdir(path, 0700);
    assert_ok(text_set(&path, "%s/" FOLDER_RANK_FORMAT, path, (unsigned)rank.info.rank));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    struct rank_writer writer = {.fd = fd};
    assert_ok(rank_writer_finish(&writer, &rank));
    rank_deinit(&rank);
}

struct table *ask(const struct view *view, const struct selection *selection, const char *argument)
{
    return ask_with(view, selection, (struct question){.argument = argument});
}

struct table *ask_with(const struct view *view, const struct selection *selection,
                       struct question question)
{
    static const struct selection everything;
    static const struct text_vector no_folders;
    forget_answer();
    answer.sources.folders = &no_folders;
    assert_ok(launch_find(FOLDER_DEFAULT, &answer.launch));
    assert_ok(profile_open(&answer.profile, &answer.launch, selection ? selection : &everything,
                           view_needs_of(view, &answer.launch, question.no_trace)));
    question.profile = &answer.profile;
    question.sources = &answer.sources;
    assert_ok(analysis_init(&answer.analysis, view, question));
    for (const struct slice *slice;;) {
        assert_ok(profile_next(&answer.profile, &slice));
        if (!slice)
            break;
        assert_ok(analysis_add(&answer.analysis, slice));
    }
    assert_ok(profile_conclude(&answer.profile));
    assert_ok(analysis_tabulate(&answer.analysis, &answer.table));
    return &answer.table;
}

const struct profile *answer_profile(void)
{
    return &answer.profile;
}

const struct quality *answer_quality(void)
{
    return &answer.profile.quality;
}

bool warned_of(const char *words)
{
    vector_for_each (warning, &answer.profile.quality.warnings)
        if (strstr(*warning, words))
            return true;
    return false;
}

static const struct column *column_named(const struct table *table, size_t row, const char *key)
{
    const struct column *column = column_find(table->columns, key);
    REQUIRE(column && row < table->rows.count, "no %s in row %zu", key, row);
    return column;
}

double number_at(const struct table *table, size_t row, const char *key)
{
    return table_number(table, row, column_named(table, row, key));
}

const char *text_at(const struct table *table, size_t row, const char *key)
{
    return table_text(table, row, column_named(table, row, key));
}

size_t row_with(const struct table *table, const char *key, const char *text)
{
    for (size_t row = 0;; row++) {
        REQUIRE(row < table->rows.count, "no row has %s %s", key, text);
        const char *cell = text_at(table, row, key);
        if (cell && !strcmp(cell, text))
            return row;
    }
}
