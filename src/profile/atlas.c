#include "profile/atlas.h"

#define NOT_KNOWN UINT32_MAX
#define UNKNOWN_FRAME_SITE (UINT32_MAX - 1)
#define NO_KEY UINT64_MAX
#define ADDRESS_BITS 44
#define LOOK_AHEAD 16
#define NEAR 3
#define MOST_FRESH 4096 /* beyond that it is worth waiting for the readers */

static void pages_deinit(struct atlas_pages *pages)
{
    atlas_modules_deinit(&pages->modules);
    atlas_pairs_deinit(&pages->sites);
    atlas_pairs_deinit(&pages->steps);
}

void atlas_deinit(struct atlas *atlas)
{
    pages_deinit(&atlas->known);
    pages_deinit(&atlas->fresh);
}

void bearings_deinit(struct bearings *bearings)
{
    u32_vector_deinit(&bearings->modules);
    u32_vector_deinit(&bearings->sites);
    u32_vector_deinit(&bearings->paths);
}

static uint64_t module_key(const struct rank_module *module)
{
    return scramble(hash_bytes(module->path, strlen(module->path))) ^
           hash_bytes(module->id, strlen(module->id));
}

/* The few addresses that do not fit, as in generated code, stay out of the atlas. */
static uint64_t site_key(const struct bearings *bearings, const struct rank_frame *frame)
{
    uint64_t module = bearings->modules.items[frame->module];
    return module >> (64 - ADDRESS_BITS) || frame->address >> ADDRESS_BITS
               ? NO_KEY
               : module << ADDRESS_BITS | frame->address;
}

static uint64_t step_key(const struct bearings *bearings, const struct rank_node *node)
{
    return (uint64_t)bearings->paths.items[node->parent] << 32 | bearings->sites.items[node->frame];
}

/* Ranks list their frames and nodes in much the same order, so the entry is often the one at
 * `*last` or the next, which spares a wait for memory. */
static inline uint32_t value_near(const struct atlas_pairs *pairs, uint64_t key, size_t *last)
{
    for (size_t at = *last; at < MIN(*last + NEAR, pairs->count); at++)
        if (pairs->items[at].key == key)
            return pairs->items[*last = at].value;
    const struct atlas_pairs_entry *entry = atlas_pairs_find(pairs, key);
    if (!entry)
        return NOT_KNOWN;
    return pairs->items[*last = (size_t)(entry - pairs->items)].value;
}

static void look_up(const struct atlas_pages *known, const struct rank *rank,
                    struct bearings *bearings)
{
    for (size_t i = 0; i < rank->modules.count; i++) {
        const struct rank_module *module = &rank->modules.items[i];
        const struct atlas_modules_entry *entry =
            atlas_modules_find(&known->modules, module_key(module));
        bool same = entry && !strcmp(entry->value.path, module->path) &&
                    !strcmp(entry->value.id, module->id);
        bearings->modules.items[i] = same ? entry->value.index : NOT_KNOWN;
    }
    const struct rank_frame *frames = rank->frames.items;
    size_t site = 0, step = 0;
    bearings->sites.items[RANK_UNKNOWN_FRAME] = UNKNOWN_FRAME_SITE;
    for (size_t i = RANK_UNKNOWN_FRAME + 1; i < rank->frames.count; i++) {
        uint64_t ahead = site_key(bearings, &frames[MIN(i + LOOK_AHEAD, rank->frames.count - 1)]);
        map_index_prefetch(&known->sites.index, &ahead, sizeof ahead);
        bearings->sites.items[i] = value_near(&known->sites, site_key(bearings, &frames[i]), &site);
    }
    for (size_t i = RANK_ROOT_NODE + 1; i < rank->nodes.count; i++)
        bearings->paths.items[i] =
            value_near(&known->steps, step_key(bearings, &rank->nodes.items[i]), &step);
}

struct error *atlas_look_up(struct atlas *atlas, const struct rank *rank, struct bearings *bearings)
{
    TRY(u32_vector_resize(&bearings->modules, rank->modules.count));
    TRY(u32_vector_resize(&bearings->sites, rank->frames.count));
    TRY(u32_vector_resize(&bearings->paths, rank->nodes.count));
    pthread_rwlock_rdlock(&atlas->lock);
    look_up(&atlas->known, rank, bearings);
    pthread_rwlock_unlock(&atlas->lock);
    return NULL;
}

static struct error *pairs_set(struct atlas_pairs *pairs, uint64_t key, uint32_t value)
{
    struct atlas_pairs_entry *entry;
    TRY(atlas_pairs_insert(pairs, key, &entry));
    entry->value = value;
    return NULL;
}

static struct error *modules_set(struct atlas_modules *modules, uint64_t key,
                                 struct atlas_module module)
{
    struct atlas_modules_entry *entry;
    TRY(atlas_modules_insert(modules, key, &entry));
    entry->value = module;
    return NULL;
}

/* Modules that no frame lies in stay out, so that they cause neither warnings nor long names. */
static struct error *add_frame(struct atlas *atlas, struct code *code, const struct rank *rank,
                               size_t index, struct bearings *bearings)
{
    const struct rank_frame *frame = &rank->frames.items[index];
    uint32_t *module = &bearings->modules.items[frame->module], site;
    if (*module == NOT_KNOWN) {
        const struct rank_module *recorded = &rank->modules.items[frame->module];
        TRY(code_add_module(code, rank, frame->module, module));
        struct atlas_module found = {.index = *module};
        TRY(text_pool_intern(&code->texts, recorded->path, &found.path));
        TRY(text_pool_intern(&code->texts, recorded->id, &found.id));
        TRY(modules_set(&atlas->fresh.modules, module_key(recorded), found));
    }
    TRY(code_add_site(code, *module, frame->address, &site));
    site = bearings->sites.items[index] = code->sites.items[site].value.twin;
    uint64_t key = site_key(bearings, frame);
    return key == NO_KEY ? NULL : pairs_set(&atlas->fresh.sites, key, site);
}

static struct error *add_node(struct atlas *atlas, struct code *code, const struct rank_node *node,
                              const struct bearings *bearings, uint32_t *path)
{
    uint64_t key = step_key(bearings, node);
    if ((*path = value_near(&atlas->known.steps, key, &(size_t){0})) != NOT_KNOWN)
        return NULL;
    *path = bearings->paths.items[node->parent];
    TRY(node->frame == RANK_UNKNOWN_FRAME
            ? code_enter(code, PATH_UNKNOWN, path)
            : code_enter_site(code, bearings->sites.items[node->frame], path));
    return pairs_set(&atlas->fresh.steps, key, *path);
}

static struct error *pages_add(struct atlas_pages *to, const struct atlas_pages *from)
{
    vector_for_each (entry, &from->modules)
        TRY(modules_set(&to->modules, entry->key, entry->value));
    vector_for_each (entry, &from->sites)
        TRY(pairs_set(&to->sites, entry->key, entry->value));
    vector_for_each (entry, &from->steps)
        TRY(pairs_set(&to->steps, entry->key, entry->value));
    return NULL;
}

static struct error *publish(struct atlas *atlas)
{
    size_t fresh = atlas->fresh.sites.count + atlas->fresh.steps.count;
    if (!fresh || (fresh < MOST_FRESH ? pthread_rwlock_trywrlock(&atlas->lock)
                                      : pthread_rwlock_wrlock(&atlas->lock)))
        return NULL;
    struct error *error = pages_add(&atlas->known, &atlas->fresh);
    pthread_rwlock_unlock(&atlas->lock);
    pages_deinit(&atlas->fresh);
    return error;
}

struct error *atlas_complete(struct atlas *atlas, struct code *code, const struct rank *rank,
                             struct bearings *bearings)
{
    code_note_libraries(code, rank);
    for (size_t i = 0; i < rank->frames.count; i++)
        if (bearings->sites.items[i] == NOT_KNOWN)
            TRY(add_frame(atlas, code, rank, i, bearings));
    for (size_t i = 0; i < rank->nodes.count; i++)
        if (bearings->paths.items[i] == NOT_KNOWN)
            TRY(add_node(atlas, code, &rank->nodes.items[i], bearings, &bearings->paths.items[i]));
    return publish(atlas);
}
