/*
 * A loop's instructions come from many places: inlined callees, declarations, code that was moved
 * in. The branches that end an iteration come from the loop's statement, so they say which function
 * it is in and where it starts.
 */
#include "analysis/loops/span.h"

#include "base/scope.h"
#include "profile/origin.h"

/* What is known of a loop's line. */
struct weight {
    uint32_t solid; /* instructions that a compiler seldom gives a wrong line */
    uint32_t work;  /* of the loop's own instructions */
};

DEFINE_MAP(line_weights, uint32_t, struct weight);

void loop_map_deinit(struct loop_map *map)
{
    loop_spans_deinit(&map->spans);
    trail_deinit(&map->trail);
}

/* Whether it decides if the loop goes on. */
static bool steers(const struct routine *routine, uint32_t instruction, uint32_t loop)
{
    const struct operation *operation = &routine->operations.items[instruction];
    uint32_t to;
    if (operation->flow != FLOW_BRANCH)
        return false;
    bool stays = listing_starts_at(routine->listing, operation->target, &to);
    bool repeats = stays && to == routine->loops.items[loop].header;
    /* A loop with several entries is found as a nest, and its way back can lie in an inner part. */
    if (routine->loop_of.items[instruction] != loop)
        return repeats && routine_in_loop(routine, instruction, loop);
    return !stays || repeats || !routine_in_loop(routine, to, loop) ||
           instruction + 1 == routine->operations.count ||
           !routine_in_loop(routine, instruction + 1, loop);
}

/* Copies between registers, reloads and jumps get whatever line is at hand. */
static bool is_solid(const struct operation *operation)
{
    return operation->work != WORK_COPY && operation->work != WORK_PADDING &&
           operation->flow != FLOW_JUMP && (!operation->local || operation->work == WORK_FLOAT);
}

static bool holds_most(const struct loop_map *map, uint32_t index, uint32_t copy)
{
    const struct routine *routine = map->routine;
    const struct loop *loop = &routine->loops.items[index];
    size_t all = 0, held = 0;
    for (uint32_t i = loop->first; i <= loop->last; i++) {
        if (routine_in_loop(routine, i, index) && is_solid(&routine->operations.items[i])) {
            all++;
            held += trail_mark_in(&map->trail, i, copy).copy == copy;
        }
    }
    return 3 * held >= 2 * all;
}

static bool is_system(struct mark mark)
{
    return !mark.line || origin_is_system_source(mark.file);
}

/* The least deeply inlined branch that steers, and of those the first in the source. */
static struct mark find_statement(const struct loop_map *map, uint32_t index)
{
    const struct loop *loop = &map->routine->loops.items[index];
    const struct copies_entry *copies = map->trail.copies.items;
    struct mark best = map->trail.marks.items[loop->header];
    uint64_t best_order = UINT64_MAX;
    for (uint32_t i = loop->first; i <= loop->last; i++) {
        struct mark mark = map->trail.marks.items[i];
        uint64_t order = (uint64_t)copies[mark.copy].value << 32 | (mark.line - 1);
        if (order < best_order && steers(map->routine, i, index)) {
            best = mark;
            best_order = order;
        }
    }
    while (copies[best.copy].value && !holds_most(map, index, best.copy))
        best = copies[best.copy].key.call;
    /* What the user can edit of std::transform is its call. */
    struct mark user = best;
    while (user.copy != NO_COPY && is_system(user) && (user.line || user.copy != best.copy))
        user = copies[user.copy].key.call;
    return user.copy == NO_COPY ? best : user;
}

static struct error *weigh_lines(const struct loop_map *map, uint32_t index, struct mark statement,
                                 struct line_weights *lines)
{
    const struct routine *routine = map->routine;
    const struct loop *loop = &routine->loops.items[index];
    for (uint32_t i = loop->first; i <= loop->last; i++) {
        const struct operation *operation = &routine->operations.items[i];
        struct mark mark = trail_mark_in(&map->trail, i, statement.copy);
        if (!mark.line || mark.file != statement.file || !routine_in_loop(routine, i, index))
            continue;
        struct line_weights_entry *line;
        TRY(line_weights_insert(lines, mark.line, &line));
        line->value.solid += is_solid(operation);
        if (routine->loop_of.items[i] == index && is_solid(operation))
            line->value.work +=
                (uint32_t)((operation->flops > 0) + operation->stores + operation->loads);
    }
    return NULL;
}

static void set_lines(const struct line_weights *lines, uint32_t statement, struct loop_span *span)
{
    uint32_t lowest = UINT32_MAX, working = statement, all = 0, before = 0, most_work = 0;
    span->last_line = statement;
    vector_for_each (line, lines) {
        struct weight weight = line->value;
        /* Some compilers give what they add the line of the function's head. */
        bool head = line->key == span->function->line && line->key != statement;
        if (!weight.solid || (head && lines->count > 1))
            continue;
        lowest = MIN(lowest, line->key);
        span->last_line = MAX(span->last_line, line->key);
        if (weight.work)
            working = MIN(working, line->key);
        all += weight.solid;
        before += line->key < statement ? weight.solid : 0;
        if (weight.work > most_work || (weight.work == most_work && line->key > span->main_line)) {
            most_work = weight.work;
            span->main_line = line->key;
        }
    }
    /* A little from earlier lines was moved in. With much, or with work, the test has the line of
     * the loop's end, as in gcc's OpenMP SIMD loops. */
    span->first_line = statement && 2 * before <= all ? working : lowest;
    if (!span->last_line)
        *span = (struct loop_span){.function = span->function};
}

static struct error *find_span(const struct loop_map *map, uint32_t index, struct loop_span *span)
{
    AUTO(line_weights) struct line_weights lines = {0};
    struct mark statement = find_statement(map, index);
    *span = (struct loop_span){.function = map->trail.copies.items[statement.copy].key.function,
                               .file = statement.file,
                               .copy = statement.copy};
    TRY(weigh_lines(map, index, statement, &lines));
    set_lines(&lines, statement.line, span);
    return NULL;
}

struct error *loop_map_init(struct loop_map *map, struct symbolizer *symbolizer,
                            struct symbol_module *module, const struct routine *routine)
{
    *map = (struct loop_map){.routine = routine};
    if (!routine->loops.count)
        return NULL;
    AUTO(symbol_places) struct symbol_places places = {0};
    TRY(symbolizer_look_up(symbolizer, module, routine->listing->start, &places));
    TRY(loop_spans_resize(&map->spans, routine->loops.count));
    if (module->has_lines)
        TRY(trail_init(&map->trail, symbolizer, module, routine->listing));
    for (uint32_t i = 0; i < routine->loops.count; i++) {
        map->spans.items[i].function = places.items[0].function;
        if (module->has_lines)
            TRY(find_span(map, i, &map->spans.items[i]));
    }
    return NULL;
}

static bool covers(const struct loop_map *map, const struct loop_span *span, uint32_t instruction)
{
    if (!span->file)
        return false;
    struct mark mark = trail_mark_in(&map->trail, instruction, span->copy);
    return mark.file == span->file && span->first_line <= mark.line && mark.line <= span->last_line;
}

uint32_t loop_map_owner(const struct loop_map *map, uint32_t instruction)
{
    const struct routine *routine = map->routine;
    uint32_t owner = routine->loop_of.items[instruction];
    /* Inner loops come later. NO_LOOP + 1 is the first. */
    for (uint32_t i = owner + 1; i < routine->loops.count; i++)
        if (routine->loops.items[i].parent == owner &&
            covers(map, &map->spans.items[i], instruction))
            owner = i;
    return owner;
}
