#include "record/openmp_code.h"

#include "probe/regions/shared.h"
#include "record/follow.h"

#define THREAD_START_FRAMES 2 /* clone and start_thread */

/* One batch of look-ups, for which the mappings are read anew once at most. */
struct locator {
    struct recording *recording;
    struct process *process; /* or NULL */
    bool reloaded;
};

/* Leaves the site without code if the address is in none. */
static struct error *locate(struct locator *locator, uint64_t address, struct site *site)
{
    struct process *process = locator->process;
    *site = (struct site){0};
    if (!process || address_space_locate(&process->space, address, site) || locator->reloaded)
        return NULL;
    locator->reloaded = true;
    TRY(address_space_reload(&process->space, &locator->recording->modules, process->pid));
    address_space_locate(&process->space, address, site);
    return NULL;
}

/* A call that the compiler made a jump seems to come from whatever ran the region's body. */
static struct error *frame_of_call(struct locator *locator, const struct openmp_lane *lane,
                                   uint64_t return_address, uint32_t *frame)
{
    struct site site = {0}, runtime, probe;
    TRY(locate(locator, lane->runtime_address, &runtime));
    TRY(locate(locator, lane->probe_address, &probe));
    if (return_address)
        TRY(locate(locator, return_address - 1, &site));
    const bool in_runtime = site.code && site.code == runtime.code && locator->process->program &&
                            strcmp(module_of(site)->path, locator->process->program) != 0;
    if (site.code && (in_runtime || site.code == probe.code))
        return NULL;
    return call_tree_frame(&locator->recording->tree, site, frame);
}

static struct error *add_construct(struct recording *recording, struct construct_key key,
                                   uint64_t lock, uint32_t *index)
{
    struct openmp_lanes *lanes = &recording->openmp;
    struct rank_constructs *constructs = &recording->rank.openmp.constructs;
    struct construct_keys_entry *entry;
    TRY(construct_keys_insert(&lanes->constructs, key, &entry));
    *index = (uint32_t)(entry - lanes->constructs.items);
    if (*index < constructs->count)
        return NULL;
    struct rank_construct construct = {.kind = key.kind, .frame = key.frame, .body = key.body};
    construct.region = key.kind == CONSTRUCT_REGION ? *index : key.region;
    if (lock) {
        struct lock_numbers_entry *number;
        TRY(lock_numbers_insert(&lanes->locks, lock, &number));
        construct.lock = (uint32_t)(number - lanes->locks.items) + 1;
    }
    return rank_constructs_push(constructs, construct);
}

static struct error *name_row(struct locator *locator, struct openmp_view *view, uint32_t *index)
{
    struct recording *recording = locator->recording;
    const struct openmp_row row = view->memory->rows[view->constructs.count];
    struct construct_key key = {.kind = row.kind < CONSTRUCT_KIND_COUNT ? row.kind : 0};
    if (row.region >= view->constructs.count) /* as the first row is */
        key.kind = CONSTRUCT_REGION;
    if (key.kind != CONSTRUCT_REGION) {
        const struct rank_construct *constructs = recording->rank.openmp.constructs.items;
        key.region = constructs[view->constructs.items[row.region]].region;
        key.frame = constructs[key.region].body ? constructs[key.region].body
                                                : constructs[key.region].frame;
    } else if (regions_address_in(row.body)) {
        struct site site;
        TRY(locate(locator, regions_address_in(row.body), &site));
        TRY(call_tree_frame(&recording->tree, site, &key.body));
        key.frame = key.body;
    }
    TRY(frame_of_call(locator, view->memory, row.address, &key.frame));
    return add_construct(recording, key, row.lock, index);
}

struct error *openmp_name_rows(struct recording *recording, struct openmp_view *view)
{
    const size_t claimed = view->memory->row_count;
    struct locator locator = {recording, .process = NULL};
    while (view->memory->pid && view->constructs.count < MIN(claimed, OPENMP_MAX_ROWS)) {
        uint32_t index;
        locator.process = follow_process(recording, (pid_t)view->memory->pid);
        TRY(name_row(&locator, view, &index));
        TRY(u32_vector_push(&view->constructs, index));
    }
    return NULL;
}

/* Appends a path's own frames to the sites, and tells the path that they hang below. */
static struct error *read_frames(struct locator *locator, uint32_t id, bool *complete,
                                 uint32_t *outer)
{
    struct openmp_lanes *lanes = &locator->recording->openmp;
    const size_t lane = (id - 1) / OPENMP_PATH_WORDS, at = (id - 1) % OPENMP_PATH_WORDS;
    *complete = false;
    *outer = 0;
    if (lane >= lanes->all.count || at + 2 > OPENMP_PATH_WORDS)
        return NULL;
    const uint64_t *words = &lanes->all.items[lane].memory->paths[at], count = words[1];
    if (count > MIN(OPENMP_MAX_FRAMES, OPENMP_PATH_WORDS - at - 2))
        return NULL;
    *outer = (uint32_t)words[0];
    for (size_t i = 0; i < count && !*complete; i++) {
        struct site site;
        TRY(locate(locator, words[2 + i] - 1, &site));
        if (!site.code)
            return NULL;
        TRY(site_vector_push(&lanes->sites, site));
        *complete =
            i >= THREAD_START_FRAMES && code_rule(site.code, site.address)->kind == RULE_ROOT;
    }
    return NULL;
}

static struct error *read_path(struct locator *locator, uint32_t id, struct opener_path *path)
{
    struct site_vector *sites = &locator->recording->openmp.sites;
    path->first = (uint32_t)sites->count;
    for (int depth = 0; id && depth < OPENMP_MAX_DEPTH * OPENMP_MAX_DEPTH; depth++) {
        TRY(read_frames(locator, id, &path->complete, &id));
        if (id && path->complete)
            sites->count -= THREAD_START_FRAMES;
        else if (id)
            TRY(site_vector_push(sites, (struct site){0}));
    }
    path->complete &= !id;
    path->count = (uint32_t)sites->count - path->first;
    return NULL;
}

static struct error *find_path(struct recording *recording, struct process *process, uint32_t path,
                               struct opener_path **found)
{
    struct openmp_lanes *lanes = &recording->openmp;
    struct opener_paths_entry *entry;
    const size_t known = lanes->paths.count;
    TRY(opener_paths_insert(&lanes->paths, path, &entry));
    if (lanes->paths.count > known)
        TRY(read_path(&(struct locator){recording, process, false}, path, &entry->value));
    *found = &entry->value;
    return NULL;
}

static void extend_walk(struct recording *recording, const struct opener_path *opener)
{
    struct walk *walk = &recording->walk;
    walk->complete = opener->complete && walk->count + opener->count <= WALK_MAX_FRAMES;
    for (size_t i = 0; i < opener->count && walk->count < WALK_MAX_FRAMES; i++)
        walk->frames[walk->count++] =
            (struct walk_frame){.site = recording->openmp.sites.items[opener->first + i]};
}

struct error *openmp_graft(struct recording *recording, struct process *process, uint32_t path)
{
    struct walk *walk = &recording->walk;
    struct opener_path *opener;
    if (!path || !walk->count)
        return NULL;
    TRY(find_path(recording, process, path, &opener));
    if (walk->complete && walk->count > THREAD_START_FRAMES)
        walk->count -= THREAD_START_FRAMES;
    else if (opener->count && walk->count < WALK_MAX_FRAMES)
        walk->frames[walk->count++] = (struct walk_frame){0};
    extend_walk(recording, opener);
    return NULL;
}

struct error *openmp_path_node(struct recording *recording, struct process *process, uint32_t path,
                               uint32_t *node)
{
    struct opener_path *opener;
    TRY(find_path(recording, process, path, &opener));
    if (opener->node == RANK_ROOT_NODE) {
        recording->walk.count = 0;
        extend_walk(recording, opener);
        TRY(call_tree_add(&recording->tree, &recording->walk, &opener->node));
    }
    *node = opener->node;
    return NULL;
}
