/* Pairs the lines of two outlines. */
#include "analysis/diff/outline.h"
#include "base/scope.h"

/* The lengths of the longest common subsequences of all starts, or of all ends. */
static struct error *measure(const struct outline *old, const struct outline *new, bool ends,
                             uint16_t **lengths)
{
    size_t width = new->count + 1;
    if (!(*lengths = calloc((old->count + 1) * width, sizeof **lengths)))
        return error_no_memory();
    for (size_t i = 1; i <= old->count; i++) {
        for (size_t j = 1; j <= new->count; j++) {
            uint16_t *cell = *lengths + i * width + j, *above = cell - width;
            bool equal = old->items[ends ? old->count - i : i - 1].print ==
                         new->items[ends ? new->count - j : j - 1].print;
            *cell = equal ? (uint16_t)(above[-1] + 1) : MAX(*above, cell[-1]);
        }
    }
    return NULL;
}

/* One step of a longest common subsequence, and in how many ways it can be taken. */
struct step {
    size_t old, new, ways;
};

DEFINE_VECTOR(steps, struct step);

static struct error *find_steps(const struct outline *old, const struct outline *new,
                                struct steps *steps)
{
    AUTO_FREE uint16_t *starts = NULL;
    AUTO_FREE uint16_t *ends = NULL;
    size_t width = new->count + 1;
    TRY(measure(old, new, false, &starts));
    TRY(measure(old, new, true, &ends));
    TRY(steps_resize(steps, starts[old->count * width + new->count]));
    for (size_t i = 0; i < old->count; i++) {
        for (size_t j = 0; j < new->count; j++) {
            size_t before = starts[i * width + j];
            size_t after = ends[(old->count - 1 - i) * width + new->count - 1 - j];
            if (old->items[i].print == new->items[j].print && before + 1 + after == steps->count)
                steps->items[before] = (struct step){i, j, steps->items[before].ways + 1};
        }
    }
    return NULL;
}

static void join(struct outline_line *old, struct outline_line *new, bool edited)
{
    old->partner = new->line;
    new->partner = old->line;
    old->edited = new->edited = edited;
}

static bool in_step(const struct step *a, const struct step *b)
{
    return b->old - a->old == b->new - a->new && b->old - a->old <= 2;
}

/* One line in each, at the same distance from a pair on either side, or from the end. */
static void join_edited(struct outline *old, struct outline *new, const struct step *before,
                        const struct step *after)
{
    size_t i = before ? before->old + 1 : 0, j = before ? before->new + 1 : 0;
    if ((after ? after->old : old->count) != i + 1 || (after ? after->new : new->count) != j + 1)
        return;
    const struct step *around[] = {before, after};
    for (size_t k = 0; k < COUNT_OF(around); k++)
        if (around[k] && old->items[around[k]->old].partner + old->items[i].line !=
                             old->items[around[k]->old].line + new->items[j].line)
            return;
    join(&old->items[i], &new->items[j], true);
}

struct error *outlines_align(struct outline *old, struct outline *new)
{
    AUTO(steps) struct steps steps = {0};
    if (!old->count || !new->count || MAX(old->count, new->count) > OUTLINE_MOST_LINES)
        return NULL;
    TRY(find_steps(old, new, &steps));
    /* In a function that was rewritten, and alone among edits, lines are equal by chance. */
    if (2 * steps.count < MIN(old->count, new->count))
        return NULL;
    const struct step *last = NULL;
    vector_for_each (step, &steps) {
        bool supported = steps.count == 1 || (step > steps.items && in_step(step - 1, step)) ||
                         (step + 1 < steps.items + steps.count && in_step(step, step + 1));
        if (step->ways > 1 || !supported)
            continue;
        join(&old->items[step->old], &new->items[step->new], false);
        join_edited(old, new, last, step);
        last = step;
    }
    if (last)
        join_edited(old, new, last, NULL);
    return NULL;
}

struct outline_line outline_find(const struct outline *outline, uint32_t line)
{
    const struct outline_line *before = NULL;
    vector_for_each (after, outline) {
        if (after->line == line)
            return *after;
        if (after->line < line) {
            before = after;
            continue;
        }
        /* It has code only in another copy of the function. */
        if (before && before->partner && after->partner &&
            after->partner - before->partner == after->line - before->line)
            return (struct outline_line){.line = line,
                                         .partner = before->partner + line - before->line};
        break;
    }
    return (struct outline_line){.line = line};
}
