#include "probe/regions/tables.h"

#include <string.h>
#include <sys/mman.h>

#include "probe/hash.h"
#include "probe/regions/state.h"

#define NAME_SLOTS (1U << REGIONS_NAME_BITS)
#define CONTEXT_SLOTS (1U << REGIONS_CONTEXT_BITS)

struct regions_tables *_Atomic regions_tables;

bool regions_tables_attach(void)
{
    const size_t size = PROBE_PART_SIZE(struct regions_tables);
    if (regions_tables)
        return true;
    struct regions_tables *none = NULL, *mapped = regions_map(REGIONS_TABLES_AT, size);
    if (mapped && !atomic_compare_exchange_strong(&regions_tables, &none, mapped))
        munmap(mapped, size);
    return regions_tables;
}

struct region_name regions_read_name(const char *text, size_t most)
{
    struct region_name name = {.text = text ? text : ""};
    name.length = most == SIZE_MAX ? strlen(name.text) : strnlen(name.text, most);
    while (name.length && name.text[name.length - 1] == ' ')
        name.length--;
    if (UNLIKELY(name.length >= RANK_REGION_NAME_SIZE)) {
        name.length = RANK_REGION_NAME_SIZE - 1;
        name.is_cut = true;
    }
    uint64_t hash = name.length, part = 0;
    size_t at = 0;
    for (; at + sizeof part < name.length; at += sizeof part) {
        memcpy(&part, name.text + at, sizeof part);
        hash = hash_add(hash, part);
    }
    for (part = 0; at < name.length; at++)
        part = part << 8 | (unsigned char)name.text[at];
    name.hash = hash_add(hash, part);
    return name;
}

uint32_t regions_find_name(const struct region_name *name)
{
    struct regions_tables *tables = regions_tables;
    const unsigned first = hash_bits(name->hash, REGIONS_NAME_BITS);
    for (unsigned at = first; at < first + NAME_SLOTS; at++) {
        const uint32_t place = at % NAME_SLOTS;
        uint64_t found = atomic_load_explicit(&tables->hashes[place], memory_order_relaxed);
        if (UNLIKELY(!found) && tables->name_count >= REGIONS_MAX_NAMES)
            break;
        if (UNLIKELY(!found) &&
            atomic_compare_exchange_strong(&tables->hashes[place], &found, name->hash)) {
            tables->name_count++;
            memcpy(tables->names[place].text, name->text, name->length);
            tables->names[place].is_written = true;
            return place;
        }
        if (found == name->hash)
            return place;
    }
    regions_raise(&tables->overflows, REGIONS_TOO_MANY_NAMES);
    return REGIONS_OTHER_NAME;
}

/* Returns 0 if it is not there, and may not be added. */
static uint32_t find_nest(uint32_t parent, uint32_t name, bool may_add)
{
    struct regions_tables *tables = regions_tables;
    const uint32_t nest = regions_nest(parent, name);
    const unsigned first = hash_bits(nest, REGIONS_CONTEXT_BITS);
    for (unsigned at = first; at < first + CONTEXT_SLOTS; at++) {
        const uint32_t context = at % CONTEXT_SLOTS + 1;
        uint32_t found = atomic_load_explicit(&tables->nests[context], memory_order_relaxed);
        if (!found && !may_add)
            break;
        if (!found && atomic_compare_exchange_strong(&tables->nests[context], &found, nest)) {
            tables->nest_count += name != REGIONS_OTHER_NAME;
            return context;
        }
        if (found == nest)
            return context;
    }
    return 0;
}

static uint32_t nest_of(uint32_t context)
{
    return regions_tables->nests[context % REGIONS_CONTEXTS];
}

static uint32_t add_nest(uint32_t parent, uint32_t name)
{
    return find_nest(parent, name, regions_tables->nest_count < REGIONS_MAX_NESTS);
}

/* Takes the name out of the nest if it is there, so that recursion makes no ever deeper ones. */
static uint32_t add_context(uint32_t parent, uint32_t name)
{
    uint16_t inner[REGIONS_MAX_DEPTH];
    unsigned count = 0;
    uint32_t context = parent;
    for (; context && count < REGIONS_MAX_DEPTH; context = regions_parent_in(nest_of(context))) {
        if (regions_name_in(nest_of(context)) == name)
            break;
        inner[count++] = (uint16_t)regions_name_in(nest_of(context));
    }
    if (count == REGIONS_MAX_DEPTH) /* a worker's own regions add to its opener's */
        return 0;
    if (!context)
        return add_nest(parent, name);
    context = regions_parent_in(nest_of(context));
    while (count--)
        if (!(context = add_nest(context, inner[count])))
            return 0;
    return add_nest(context, name);
}

uint32_t regions_find_context(uint32_t parent, uint32_t name)
{
    uint32_t context = find_nest(parent, name, false);
    if (LIKELY(context))
        return context;
    if (name != REGIONS_OTHER_NAME) {
        if ((context = add_context(parent, name)))
            return context;
        regions_raise(&regions_tables->overflows, REGIONS_TOO_MANY_NESTS);
    }
    if (parent && regions_name_in(nest_of(parent)) == REGIONS_OTHER_NAME)
        return parent;
    context = find_nest(parent, REGIONS_OTHER_NAME, true);
    return context ? context : parent;
}
