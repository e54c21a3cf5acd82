#include "record/paths/paths.h"

#include <assert.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "record/follow.h"
#include "record/openmp_code.h"
#include "record/paths/state.h"
#include "record/regions/samples.h"

/* A wrong step can find a few old return addresses before it finds garbage. */
#define DOUBTED_FRAMES 3

static_assert(PATH_MAX_FRAMES <= WALK_MAX_FRAMES, "a path becomes a walk");

static struct error *create(const struct preload *preload, struct paths **paths)
{
    struct stat status;
    if (!preload->paths_memory)
        return error_new("%s", preload->paths.failure);
    if (fstat(preload->paths.fd, &status))
        return error_from_errno("cannot read the probe's memory");
    if (!(*paths = calloc(1, sizeof **paths)))
        return error_no_memory();
    struct paths_memory *memory = (*paths)->memory = preload->paths_memory;
    const size_t room = (size_t)status.st_size - offsetof(struct paths_memory, words);
    (*paths)->word_limit = (uint32_t)MIN(room / sizeof *memory->words, PATH_MAX_WORDS);
    (*paths)->cpu = arch_cpu_here();
    memory->word_limit = (*paths)->word_limit;
    memory->signature = (*paths)->cpu.signature;
    memory->recorder = getpid();
    return NULL;
}

/* At once, since the user may rather end the job than have it run for nothing. */
static void warn_of_lack(struct recording *recording, const struct preload *preload)
{
    const char *io = preload->io.failure, *heap = preload->heap.failure;
    if ((io || heap) && strcmp(io ? io : heap, PRELOAD_WRONG_ORDER) != 0)
        notice_warn(recording->notices, TOPIC_PATHS, "%s not recorded: %s",
                    io && heap ? "file I/O and the heap are"
                    : io       ? "file I/O is"
                               : "the heap is",
                    io ? io : heap);
}

struct paths *paths_begin(struct recording *recording, const struct preload *preload)
{
    if (!recording)
        return NULL;
    warn_of_lack(recording, preload);
    if (!preload->paths.is_wanted)
        return NULL;
    AUTO_ERROR struct error *error = create(preload, &recording->paths);
    if (error)
        notice_warn(recording->notices, TOPIC_PATHS,
                    "I/O and allocations are counted without their callers: %s", error->message);
    return recording->paths;
}

void paths_end(struct paths *paths)
{
    if (!paths)
        return;
    paths->memory->recorder = 0;
    published_sites_deinit(&paths->sites);
    published_rules_deinit(&paths->rules);
    for (size_t i = 0; i < COUNT_OF(paths->strangers); i++)
        address_space_deinit(&paths->strangers[i].space);
    u32_vector_deinit(&paths->nodes);
    free(paths);
}

static void warn_of_cuts(struct recording *recording)
{
    const uint32_t news = recording->paths->memory->news;
    if (news & PATH_CROWDED)
        notice_warn(recording->notices, TOPIC_PATHS,
                    "I/O and allocations have more call paths than there is room for; all are "
                    "counted, but later paths keep their innermost frames only, or none");
    else if (news & PATH_UNANSWERED)
        notice_warn(recording->notices, TOPIC_PATHS,
                    "the recorder was stopped, too slow or out of reach when the program needed "
                    "it; all I/O and allocations are counted, but some without their callers");
}

static void read_walk(const struct paths *paths, struct path_record record, struct walk *walk)
{
    walk->count = walk->late_count = 0;
    walk->complete = false;
    if (record.count > PATH_MAX_FRAMES || record.first > paths->word_limit - record.count)
        return;
    for (; walk->count < record.count; walk->count++) {
        const uint16_t number = paths->memory->words[record.first + walk->count];
        if (number == PATH_NO_SITE || number > paths->sites.count)
            return;
        const struct published_key *key = &paths->sites.items[number - 1].key;
        struct site site = key->site;
        /* As in a sample: nothing called the trampoline, so the address before it is not its own.
         */
        site.address +=
            !key->interrupted && code_rule(site.code, site.address)->kind == RULE_SIGNAL;
        walk->frames[walk->count] = (struct walk_frame){.site = site};
    }
    walk->complete = record.ending == PATH_COMPLETE && walk->count;
    if (record.ending != PATH_ASTRAY)
        return;
    for (size_t i = MAX(walk->count, DOUBTED_FRAMES + 1) - DOUBTED_FRAMES; i < walk->count; i++)
        if (site_edge(walk->frames[i].site, walk->frames[i - 1].site) == EDGE_MISMATCH)
            walk_cut(walk, i);
}

static struct error *add_node(struct recording *recording, struct path_record record,
                              uint32_t *node)
{
    struct paths *paths = recording->paths;
    struct walk *walk = &recording->walk;
    read_walk(paths, record, walk);
    if (record.setting.opener) {
        TRY(openmp_lanes_refresh(&recording->openmp));
        TRY(openmp_graft(recording, follow_process(recording, (pid_t)record.pid),
                         record.setting.opener));
    }
    const size_t before = recording->rank.nodes.count;
    const size_t most = paths->nodes_added < PATHS_MAX_NODES           ? PATH_MAX_FRAMES
                        : paths->nodes_added < PATHS_MAX_NODES / 2 * 3 ? PATH_FEW_FRAMES
                                                                       : 0;
    if (walk->count > most) {
        walk_cut(walk, most);
        paths_tell(paths->memory, PATH_CROWDED);
    }
    TRY(regions_add_path(recording, walk, record.setting.context, node));
    paths->nodes_added += recording->rank.nodes.count - before;
    return NULL;
}

struct error *paths_resolve(struct recording *recording, uint32_t id, uint32_t *node)
{
    struct paths *paths = recording->paths;
    if (!paths) {
        walk_cut(&recording->walk, 0);
        return call_tree_add(&recording->tree, &recording->walk, node);
    }
    if (id >= PATH_MAX_IDS)
        id = PATH_NONE;
    if (id >= paths->nodes.count)
        TRY(u32_vector_resize(&paths->nodes, id + 1));
    if (!paths->nodes.items[id]) {
        const struct path_record record = id ? paths->memory->records[id] : (struct path_record){0};
        TRY(add_node(recording, record, &paths->nodes.items[id]));
        warn_of_cuts(recording);
    }
    *node = paths->nodes.items[id];
    return NULL;
}

void paths_catch_up(struct recording *recording)
{
    struct paths *paths = recording->paths;
    if (!paths || !recording->openmp.header)
        return;
    const uint32_t last = paths->memory->last_id;
    for (uint32_t node; paths->last_seen < MIN(last, PATH_MAX_IDS - 1);) {
        const struct path_record *record = &paths->memory->records[++paths->last_seen];
        /* One that is still being written is left for whoever asks for it. */
        if (__atomic_load_n(&record->hash, __ATOMIC_ACQUIRE) && record->setting.opener)
            error_free(paths_resolve(recording, paths->last_seen, &node));
    }
}
