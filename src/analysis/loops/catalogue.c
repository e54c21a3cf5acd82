#include "analysis/loops/catalogue.h"

#include "base/scope.h"

void catalogue_deinit(struct catalogue *catalogue)
{
    vector_for_each (routine, &catalogue->routines)
        loop_map_deinit(&routine->value.map);
    charted_routines_deinit(&catalogue->routines);
    source_loops_deinit(&catalogue->loops);
    versions_deinit(&catalogue->versions);
    loops_by_key_deinit(&catalogue->keys);
}

/* Where no instruction has an outer loop's own line, it seems to start with its first inner loop.
 * It is not a version of that one if it also holds a later loop. */
static bool borrows_first_line(const struct loop_map *map, uint32_t index)
{
    const struct loop_span *own = &map->spans.items[index];
    uint32_t first_ends = UINT32_MAX, last_starts = 0;
    const struct loops *loops = &map->routine->loops;
    for (uint32_t i = index + 1; i < loops->count && !loops->items[index].innermost; i++) {
        const struct loop_span *span = &map->spans.items[i];
        if (span->copy != own->copy || span->file != own->file ||
            !routine_in_loop(map->routine, loops->items[i].header, index))
            continue;
        last_starts = MAX(last_starts, span->first_line);
        if (span->first_line == own->first_line)
            first_ends = MIN(first_ends, span->last_line);
    }
    return last_starts > first_ends;
}

/* Sets `version->loop`, to a new one if no other version is of the same loop. */
static struct error *join(struct catalogue *catalogue, struct code *code, uint32_t module,
                          struct version *version, enum line_role first_role)
{
    const struct loop_span *span = &version->span;
    struct loop_key keys[] = {{span->function, span->file, span->first_line, first_role},
                              {span->function, span->file, span->main_line, LINE_MAIN}};
    size_t count = !span->file ? 0 : version->shape->innermost && span->main_line ? 2 : 1;
    version->loop = (uint32_t)catalogue->loops.count;
    for (size_t i = count; i-- > 0;) {
        const struct loops_by_key_entry *known = loops_by_key_find(&catalogue->keys, keys[i]);
        if (known)
            version->loop = known->value;
    }
    for (size_t i = 0; i < count; i++) {
        struct loops_by_key_entry *entry;
        if (loops_by_key_find(&catalogue->keys, keys[i]))
            continue;
        TRY(loops_by_key_insert(&catalogue->keys, keys[i], &entry));
        entry->value = version->loop;
    }
    if (version->loop < catalogue->loops.count)
        return NULL;
    struct source_loop loop = {0};
    TRY(code_add_function(code, module, span->function, &loop.function));
    return source_loops_push(&catalogue->loops, loop);
}

static struct error *chart(struct catalogue *catalogue, struct code *code, uint32_t module,
                           const struct routine *routine, struct charted *charted)
{
    charted->first_version = (uint32_t)catalogue->versions.count;
    TRY(loop_map_init(&charted->map, code->symbolizer, code->modules.items[module].value.symbols,
                      routine));
    for (size_t i = 0; i < routine->loops.count; i++) {
        const struct loop *shape = &routine->loops.items[i];
        struct version version = {
            .routine = routine,
            .shape = shape,
            .span = charted->map.spans.items[i],
            .outer = shape->parent == NO_LOOP ? NO_LOOP : charted->first_version + shape->parent,
        };
        TRY(join(catalogue, code, module, &version,
                 borrows_first_line(&charted->map, (uint32_t)i) ? LINE_BORROWED : LINE_FIRST));
        TRY(versions_push(&catalogue->versions, version));
    }
    return NULL;
}

/* Of the straight code around an instruction. */
static enum pace pace_near(const struct routine *routine, uint32_t instruction)
{
    const struct operation *operations = routine->operations.items;
    uint32_t first = instruction, last = instruction;
    while (first && operations[first - 1].flow == FLOW_NEXT)
        first--;
    while (last + 1 < routine->operations.count && operations[last].flow == FLOW_NEXT)
        last++;
    struct mix mix = routine_mix(routine, first, last, routine->loop_of.items[instruction]);
    return mix.flops ? pace_of(&mix) : PACE_NEITHER;
}

struct error *catalogue_place(struct catalogue *catalogue, struct code *code, uint32_t module,
                              const struct routine *routine, uint64_t address,
                              struct placing *placing)
{
    struct charted_routines_entry *entry;
    TRY(charted_routines_insert(&catalogue->routines, routine, &entry));
    struct charted *charted = &entry->value;
    if (!charted->map.routine)
        TRY(chart(catalogue, code, module, routine, charted));

    uint32_t instruction = listing_index(routine->listing, address);
    uint32_t around = routine->loop_of.items[instruction];
    uint32_t owner = loop_map_owner(&charted->map, instruction);
    *placing = (struct placing){.version = NO_LOOP};
    if (owner == NO_LOOP)
        return NULL;
    const struct version *versions = &catalogue->versions.items[charted->first_version];
    if (around != NO_LOOP && versions[around].loop == versions[owner].loop)
        owner = around;
    placing->version = charted->first_version + owner;
    placing->remainder = owner != around;
    /* A loop around other versions of itself only steers them. */
    bool steering = false;
    for (uint32_t i = owner + 1; i < routine->loops.count && !versions[owner].shape->innermost; i++)
        steering |= versions[i].shape->parent == owner && versions[i].loop == versions[owner].loop;
    placing->pace = placing->remainder || steering ? pace_near(routine, instruction)
                                                   : pace_of(&versions[owner].shape->mix);
    return NULL;
}

static const struct version *outer_of(const struct catalogue *catalogue,
                                      const struct version *version)
{
    return version->outer == NO_LOOP ? NULL : &catalogue->versions.items[version->outer];
}

uint32_t catalogue_depth(const struct catalogue *catalogue, const struct version *version)
{
    uint32_t depth = 1;
    for (const struct version *outer; (outer = outer_of(catalogue, version)); version = outer)
        depth += outer->loop != version->loop;
    return depth;
}

static unsigned width_order(const struct version *version)
{
    return version->shape->mix.scalable ? UINT16_MAX : version->shape->mix.vector_bits;
}

static bool is_hotter(const struct source_loop *loop, const struct version *a,
                      const struct version *b)
{
    enum pace pace =
        loop->pace_s[PACE_SCALAR] > loop->pace_s[PACE_VECTOR] ? PACE_SCALAR : PACE_VECTOR;
    int order = COMPARE(pace_of(&a->shape->mix) == pace, pace_of(&b->shape->mix) == pace);
    if (!order)
        order = COMPARE(a->inside_s, b->inside_s);
    return (order ? order : COMPARE(width_order(a), width_order(b))) > 0;
}

struct error *catalogue_conclude(struct catalogue *catalogue)
{
    AUTO(u32_vector) struct u32_vector last_added = {0}; /* by loop: a version, plus 1 */
    TRY(u32_vector_resize(&last_added, catalogue->loops.count));
    vector_for_each (version, &catalogue->versions) {
        struct source_loop *loop = &catalogue->loops.items[version->loop];
        if (!loop->versions++ || is_hotter(loop, version, loop->hottest))
            loop->hottest = version;
        if (!loop->widest || width_order(version) > width_order(loop->widest))
            loop->widest = version;
        if (!loop->first_line || version->span.first_line < loop->first_line)
            loop->first_line = version->span.first_line;
        loop->last_line = MAX(loop->last_line, version->span.last_line);

        uint32_t stamp = (uint32_t)(version - catalogue->versions.items) + 1;
        for (const struct version *at = version; at; at = outer_of(catalogue, at)) {
            if (last_added.items[at->loop] != stamp)
                catalogue->loops.items[at->loop].total_s += version->seconds;
            last_added.items[at->loop] = stamp;
        }
    }
    return NULL;
}

struct error *source_loop_locate(const struct source_loop *loop, struct table *table,
                                 const char **cell)
{
    *cell = NULL;
    if (!loop->hottest->span.file)
        return NULL;
    TRY(table_print(table, cell, "%s:%u", basename(loop->hottest->span.file), loop->first_line));
    return loop->last_line > loop->first_line
               ? table_print(table, cell, "%s-%u", *cell, loop->last_line)
               : NULL;
}
