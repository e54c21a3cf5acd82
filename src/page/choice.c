/* Which call paths are worth their room in the page? */
#include "base/scope.h"
#include "page/paths.h"

#define PATH_BYTES 36      /* with its cell, and its part of the places and the stand-ins */
#define FUNCTION_BYTES 100 /* without its name */
#define LONGEST_NAME 600
/* What matters in one lane alone counts too, though less than what matters in all. */
#define NOTABLE_IN_LANE 0.01
#define LANE_WEIGHT 0.1

static size_t metric_of(const struct cell_sums_entry *cell)
{
    return cell->key.bucket < PART_COUNT ? 0 : cell->key.bucket - PART_COUNT + 1;
}

static void weigh(const struct cube *cube, double *weights)
{
    double totals[1 + MOST_MEASURES] = {0};
    vector_for_each (cell, &cube->whole)
        totals[metric_of(cell)] += fabs(cell->value.value);
    vector_for_each (cell, &cube->whole)
        if (cell->value.value != 0)
            weights[cell->key.path] += fabs(cell->value.value) / totals[metric_of(cell)];
    /* Some paths occur only here, since moments do not say what an OpenMP runtime waits for. */
    vector_for_each (cell, &cube->moments)
        if (totals[0] > 0)
            weights[cell->key.path] += LANE_WEIGHT * cell->value.value / totals[0];
    vector_for_each (cell, &cube->cells) {
        if (metric_of(cell))
            continue;
        double share = cell->value.value / cube->lanes.items[cell->key.row].thread_s;
        if (share >= NOTABLE_IN_LANE)
            weights[cell->key.path] += LANE_WEIGHT * share / (double)cube->blocks.count;
    }
    const struct code *code = &cube->profile->code;
    for (uint32_t path = (uint32_t)code->paths.count - 1; path != PATH_ROOT; path--)
        weights[code_caller(code, path)] += weights[path];
}

/* A caller weighs no less than what it calls, and has a lower index. */
static int compare_paths(const void *left, const void *right, void *context)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const double *weights = context;
    return weights[a] != weights[b] ? COMPARE(weights[b], weights[a]) : COMPARE(a, b);
}

static size_t name_bytes(const char *name)
{
    size_t length = strnlen(name, LONGEST_NAME), bytes = length;
    for (size_t i = 0; i < length; i++)
        bytes += name[i] == '<' ? strlen("u003c") : 0;
    return bytes;
}

struct error *paths_choose(struct paths *paths, const struct cube *cube, double bytes)
{
    const struct code *code = &cube->profile->code;
    AUTO(u32_vector) struct u32_vector queue = {0};
    AUTO(u32_vector) struct u32_vector named = {0};
    TRY(weights_resize(&paths->weights, code->paths.count));
    TRY(u32_vector_resize(&paths->kept, code->paths.count));
    TRY(u32_vector_resize(&named, code->functions.count));
    weigh(cube, paths->weights.items);
    for (uint32_t path = PATH_ROOT; path < code->paths.count; path++)
        if (path == PATH_ROOT || paths->weights.items[path] > 0)
            TRY(u32_vector_push(&queue, path));
    qsort_r(queue.items, queue.count, sizeof *queue.items, compare_paths, paths->weights.items);

    for (size_t i = 0; i < queue.count && bytes > 0; i++) {
        uint32_t index = code_place(code, queue.items[i])->function;
        const struct function *function = code_function(code, index);
        paths->kept.items[queue.items[i]] = true;
        bytes -= PATH_BYTES;
        if (named.items[index]++ || index == PATH_ROOT)
            continue;
        bytes -= (double)(FUNCTION_BYTES + name_bytes(function->name));
        if (strcmp(function->name, function->label) != 0)
            bytes -= (double)name_bytes(function->label);
    }
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        paths->kept.items[state_pathless(state)] = true;
    return NULL;
}
