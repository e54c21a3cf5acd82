/* Copies the probe's names and contexts into the rank, as they are needed. */
#include "record/regions/regions.h"

static struct error *add_outside(struct rank_contexts *contexts)
{
    return contexts->count ? NULL : rank_contexts_resize(contexts, 1);
}

/* It has no text of its own yet if the thread that adds it has lost the CPU. */
static struct error *copy_name(const struct regions_tables *tables, uint32_t name,
                               struct rank_region *region)
{
    const struct regions_name *live = &tables->names[name];
    region->traits = live->traits;
    region->stray_ends = live->stray_ends;
    region->cut_short = live->cut_short;
    if (name == REGIONS_OTHER_NAME || !live->is_written)
        return text_set(&region->name, RANK_OTHER_REGION);
    return text_set(&region->name, "%.*s", (int)sizeof live->text - 1, live->text);
}

static struct error *number_name(struct recording *recording, uint32_t name, uint32_t *number)
{
    struct regions *regions = recording->regions;
    struct rank_region_list *list = &recording->rank.regions.list;
    struct region_numbers_entry *entry = region_numbers_find(&regions->names, name);
    if (!entry) {
        struct rank_region region = {0};
        TRY(rank_region_list_reserve(list, list->count + 1));
        TRY(region_numbers_insert(&regions->names, name, &entry));
        TRY(copy_name(regions->tables, name, &region));
        entry->value = (uint32_t)list->count;
        list->items[list->count++] = region;
    }
    *number = entry->value;
    return NULL;
}

struct error *regions_number(struct recording *recording, uint32_t context, uint32_t *number)
{
    struct regions *regions = recording->regions;
    struct rank_contexts *contexts = &recording->rank.regions.contexts;
    uint32_t missing[2 * REGIONS_MAX_DEPTH], nests[COUNT_OF(missing)];
    size_t count = 0;
    *number = RANK_OUTSIDE_REGIONS;
    if (!regions || !regions->tables)
        return NULL;
    struct region_numbers_entry *entry = NULL;
    for (; context && !(entry = region_numbers_find(&regions->contexts, context)); count++) {
        if (context >= REGIONS_CONTEXTS || count == COUNT_OF(missing))
            return NULL;
        missing[count] = context;
        nests[count] = regions->tables->nests[context];
        if (regions_name_in(nests[count]) > REGIONS_OTHER_NAME)
            return NULL;
        context = regions_parent_in(nests[count]);
    }
    *number = entry ? entry->value : RANK_OUTSIDE_REGIONS;
    while (count--) {
        struct rank_context added = {.parent = *number};
        TRY(add_outside(contexts));
        TRY(number_name(recording, regions_name_in(nests[count]), &added.region));
        TRY(rank_contexts_push(contexts, added));
        TRY(region_numbers_insert(&regions->contexts, missing[count], &entry));
        entry->value = *number = (uint32_t)contexts->count - 1;
    }
    return NULL;
}

struct error *regions_settle_names(struct recording *recording)
{
    struct regions *regions = recording->regions;
    struct rank_regions *stored = &recording->rank.regions;
    const struct regions_tables *tables = regions->tables;
    uint32_t number;
    TRY(add_outside(&stored->contexts));
    /* A name that was only ever ended has no context. */
    for (uint32_t name = 0; name < REGIONS_OTHER_NAME; name++)
        if (tables->hashes[name])
            TRY(number_name(recording, name, &number));
    if (tables->overflows)
        TRY(number_name(recording, REGIONS_OTHER_NAME, &number));
    vector_for_each (entry, &regions->names)
        TRY(copy_name(tables, entry->key, &stored->list.items[entry->value]));
    stored->overflows |= tables->overflows;
    return NULL;
}
