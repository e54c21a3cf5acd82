#include "export/timeline/otf2_archive.h"

#define ROOT OTF2_UNDEFINED_CALLING_CONTEXT

static uint32_t depth_of(const struct archive *archive, uint32_t context)
{
    return context == ROOT ? 0 : archive->contexts.items[context].value;
}

struct error *context_extend(struct archive *archive, struct region_key region, uint32_t place,
                             uint32_t *context)
{
    struct otf2_regions_entry *known;
    TRY(otf2_regions_insert(&archive->regions, region, &known));
    struct context_key key = {*context, (uint32_t)(known - archive->regions.items), place};
    struct otf2_contexts_entry *entry;
    TRY(otf2_contexts_insert(&archive->contexts, key, &entry));
    entry->value = depth_of(archive, *context) + 1;
    *context = (uint32_t)(entry - archive->contexts.items);
    return NULL;
}

struct error *context_graft(struct archive *archive, uint32_t stands_for, uint32_t path,
                            uint32_t *context)
{
    const struct code *code = archive->stage->code;
    struct u32_vector *steps = &archive->steps, *known = &archive->other_steps;
    TRY(stage_unroll(archive->stage, path, steps));
    TRY(stage_unroll(archive->stage, stands_for, known));
    size_t at = 0;
    while (at < MIN(steps->count, known->count) && code_place(code, steps->items[at])->function ==
                                                       code_place(code, known->items[at])->function)
        at++;
    for (; at < steps->count; at++) {
        const struct place *place = code_place(code, steps->items[at]);
        bool has_line = place->file && place->line;
        TRY(context_extend(archive, (struct region_key){REGION_FUNCTION, place->function},
                           has_line ? code->paths.items[steps->items[at]].key.place : TRACE_NONE,
                           context));
    }
    return NULL;
}

uint32_t context_distance(const struct archive *archive, uint32_t before, uint32_t context)
{
    const struct otf2_contexts_entry *all = archive->contexts.items;
    uint32_t distance = 1;
    while (depth_of(archive, before) > depth_of(archive, context))
        before = all[before].key.parent;
    for (; depth_of(archive, context) > depth_of(archive, before); distance++)
        context = all[context].key.parent;
    /* A function that has moved to another line is not new. */
    for (; context != ROOT && (all[context].key.parent != all[before].key.parent ||
                               all[context].key.region != all[before].key.region);
         distance++) {
        context = all[context].key.parent;
        before = all[before].key.parent;
    }
    return distance;
}
