#include "probe/paths/store.h"

#include <sys/syscall.h>
#include <unistd.h>

#define FRONT_PROBES 4
#define MOST_PROBES 256

static uint64_t hash_of(const struct climb *climb, struct path_setting setting)
{
    const uint64_t rest = (uint64_t)setting.context << 32 | climb->count << 16 | climb->ending;
    return hash_add(setting.opener ? hash_add(climb->hash, setting.opener) : climb->hash, rest);
}

/* The id that has this hash. If there is none, `fresh` becomes it, unless that is PATH_NONE. */
static uint32_t find_or_add(struct paths_memory *memory, uint64_t hash, uint32_t fresh)
{
    for (unsigned i = 0, at = (unsigned)(hash >> (64 - PATH_INDEX_BITS)); i < MOST_PROBES; i++) {
        _Atomic uint32_t *place = i < FRONT_PROBES
                                      ? &memory->front[(at + i) % (1U << PATH_FRONT_BITS)]
                                      : &memory->index[(at + i) % (1U << PATH_INDEX_BITS)];
        uint32_t id = atomic_load_explicit(place, memory_order_acquire);
        if (!id && (!fresh || atomic_compare_exchange_strong(place, &id, fresh)))
            return fresh;
        if (id < PATH_MAX_IDS && memory->records[id].hash == hash)
            return id;
    }
    return PATH_NONE;
}

/* As room runs short, new paths keep their innermost frames, and at last only their context. */
static uint32_t frames_allowed(const struct paths_memory *memory, uint32_t word_limit)
{
    const uint32_t ids = memory->last_id, words = memory->words_used;
    if (ids < PATH_MAX_IDS / 4 * 3 && words < word_limit / 4 * 3)
        return PATH_MAX_FRAMES;
    return ids < PATH_MAX_IDS / 16 * 15 && words < word_limit - PATH_MAX_FRAMES ? PATH_FEW_FRAMES
                                                                                : 0;
}

/* A second climb writes the sites in place: a signal handler's stack has no room to keep them. */
RARE static uint32_t add(struct climb *climb, struct path_setting setting, uint32_t word_limit)
{
    struct paths_memory *memory = climb->known->memory;
    const uint32_t allowed = frames_allowed(memory, word_limit);
    if (climb->count > allowed) {
        paths_tell(memory, PATH_CROWDED);
        climb->most = allowed;
        setting.opener = 0;
        climb_stack(climb);
        const uint32_t id = find_or_add(memory, hash_of(climb, setting), PATH_NONE);
        if (id)
            return id;
    }
    if (memory->last_id >= PATH_MAX_IDS)
        return PATH_NONE;
    /* With one to spare, it ends as it did before, and not for having reached its most. */
    if (climb->count < climb->most)
        climb->most = climb->count + 1;
    const uint32_t id = ++memory->last_id;
    const uint32_t first = climb->most ? atomic_fetch_add(&memory->words_used, climb->most) : 0;
    if (!id || id >= PATH_MAX_IDS || first > word_limit - climb->most)
        return PATH_NONE;
    climb->sites = &memory->words[first];
    climb_stack(climb);
    const uint64_t hash = hash_of(climb, setting);
    memory->records[id] = (struct path_record){0,
                                               first,
                                               setting,
                                               (uint32_t)syscall(SYS_getpid),
                                               (uint16_t)climb->count,
                                               (uint16_t)climb->ending};
    __atomic_store_n(&memory->records[id].hash, hash, __ATOMIC_RELEASE);
    return find_or_add(memory, hash, id);
}

uint32_t path_store(struct climb *climb, struct path_setting setting, uint32_t word_limit)
{
    climb->most = PATH_MAX_FRAMES;
    climb->sites = NULL;
    climb_stack(climb);
    const uint64_t hash = hash_of(climb, setting), id_bits = PATH_MAX_IDS - 1;
    /* The bits that give way to the id are those that chose its place, and a few more. */
    _Atomic uint64_t *recent = &climb->known->recent[(hash >> 1) % (1U << RECENT_BITS)];
    const uint64_t found = atomic_load_explicit(recent, memory_order_acquire);
    if (LIKELY((found ^ hash) <= id_bits))
        return (uint32_t)(found & id_bits);
    const uint32_t id = find_or_add(climb->known->memory, hash, PATH_NONE);
    if (!id)
        return add(climb, setting, word_limit);
    atomic_store_explicit(recent, (hash & ~id_bits) | id, memory_order_release);
    return id;
}
