/* Writes the cube. web/model/types.js says what each key holds. */
#include "analysis/figures.h"
#include "base/scope.h"
#include "page/cube.h"

#define LANE_DIGITS 6
#define WHOLE_DIGITS 9

static const char *const part_keys[PART_COUNT] = {
    [PART_COMPUTE] = "compute", [PART_MPI] = "mpi",         [PART_OPENMP] = "openmp",
    [PART_KERNEL] = "kernel",   [PART_BLOCKED] = "blocked", [PART_RUNQUEUE] = "runqueue",
    [PART_IO] = "io",
};

struct writing {
    const struct cube *cube;
    struct cells whole, cells, moments;
    struct u32_vector twig_paths; /* the page's number of a path that has the twig, or 0 */
    double scale;
};

static void writing_deinit(struct writing *writing)
{
    cells_deinit(&writing->whole);
    cells_deinit(&writing->cells);
    cells_deinit(&writing->moments);
    u32_vector_deinit(&writing->twig_paths);
}

static json_t *row_value(const struct cells *cells, size_t row, int digits)
{
    struct cells own = cells_of_row(cells, (uint32_t)row);
    return cells_value(&own, digits);
}

/* Derived metrics have no cells, but keep their places in the list. */
static json_t *events_value(const struct measures *measures)
{
    json_t *names = json_array();
    vector_for_each (measure, &measures->list)
        value_append(&names, text_value(measure->metric ? NULL : measure->name));
    return names;
}

static json_t *lane_value(const struct writing *writing, size_t row, size_t group)
{
    const struct cube *cube = writing->cube;
    const struct measures *measures = &cube->profile->measures;
    const struct lane *lane = &cube->lanes.items[row];
    struct cells moments = cells_of_row(&writing->moments, (uint32_t)row);
    json_t *value = json_object(), *parts = json_object(), *events = json_array();
    for (int part = 0; part < PART_COUNT; part++)
        value_set(&parts, part_keys[part], real_value(lane->parts[part]));
    for (size_t i = 0; i < measures->list.count; i++)
        value_append(&events,
                     rounded_value(measures->list.items[i].metric
                                       ? NAN
                                       : figure_of_reading(measures, &lane->readings, i).value));
    value_set(&value, "group", json_integer((json_int_t)group));
    value_set(&value, "first", json_integer(lane->first));
    value_set(&value, "last", json_integer(lane->last));
    value_set(&value, "threads", integer_value(lane->threads));
    value_set(&value, "thread_s", real_value(lane->thread_s));
    value_set(&value, "parts", parts);
    value_set(&value, "events", events);
    value_set(&value, "sampled", json_boolean(!lane->unsampled));
    value_set(&value, "samples", rounded_value(lane->samples));
    value_set(&value, "cells", row_value(&writing->cells, row, LANE_DIGITS));
    value_set(&value, "track", track_value(&lane->track, &moments, &cube->bins, lane->threads));
    return value;
}

static json_t *seconds_value(double seconds)
{
    double unit = unit_for(seconds, LANE_DIGITS);
    return real_value(unit > 0 ? round(seconds / unit) * unit : 0);
}

static json_t *outliers_value(const struct writing *writing, const struct outliers *outliers)
{
    json_t *list = json_array();
    for (size_t i = 0; (double)i < (double)outliers->count * writing->scale; i++) {
        const struct outlier *outlier = &outliers->items[i];
        if (!writing->twig_paths.items[outlier->twig])
            continue;
        value_append(&list, json_integer(writing->twig_paths.items[outlier->twig]));
        value_append(&list, seconds_value(outlier->extremes.min));
        value_append(&list, json_integer(outlier->extremes.min_rank));
        value_append(&list, seconds_value(outlier->extremes.max));
        value_append(&list, json_integer(outlier->extremes.max_rank));
    }
    return list;
}

static json_t *group_value(const struct writing *writing, size_t index)
{
    const struct group *group = &writing->cube->groups[index];
    const struct host_list *hosts = &writing->cube->profile->rank_hosts;
    json_t *value = json_object(), *extremes = json_object();
    value_set(&extremes, "time", extremes_value(&group->time));
    for (int part = 0; part < PART_COUNT; part++)
        value_set(&extremes, part_keys[part], extremes_value(&group->parts[part]));
    value_set(&value, "first", json_integer(group->first));
    value_set(&value, "last", json_integer(group->last));
    value_set(&value, "ranks", json_integer(group->time.ranks));
    value_set(&value, "host", short_text_value(host_of(hosts, group->first)));
    value_set(&value, "last_host", short_text_value(host_of(hosts, group->last)));
    value_set(&value, "hosts", json_integer((json_int_t)group->hosts));
    value_set(&value, "wall_s", real_value(group->wall_s));
    value_set(&value, "max_rss_bytes", integer_value(group->max_rss_bytes));
    value_set(&value, "extremes", extremes);
    value_set(&value, "uneven", outliers_value(writing, &group->outliers));
    value_set(&value, "cells", row_value(&writing->cells, MOST_LANES + index, LANE_DIGITS));
    return value;
}

struct error *cube_write(const struct cube *cube, const struct u32_vector *numbers,
                         const struct u32_vector *kept, double scale, json_t **page)
{
    AUTO(writing) struct writing writing = {.cube = cube, .scale = scale};
    size_t most = (size_t)(scale * MOST_CELLS);
    TRY(cells_renumber(&writing.whole, &cube->whole, numbers, SIZE_MAX));
    TRY(cells_renumber(&writing.cells, &cube->cells, numbers, most));
    TRY(cells_renumber(&writing.moments, &cube->moments, numbers, most));
    TRY(u32_vector_resize(&writing.twig_paths, cube->uneven.twigs.count));
    for (size_t path = 0; path < cube->uneven.by_path.count; path++)
        if (kept->items[path])
            writing.twig_paths.items[cube->uneven.by_path.items[path]] = numbers->items[path];

    json_t *groups = json_array(), *lanes = json_array();
    for (size_t i = 0; i < cube->blocks.count; i++) {
        for (size_t row = i * cube->group_lanes; row < (i + 1) * cube->group_lanes; row++)
            if (cube->lanes.items[row].threads > 0)
                value_append(&lanes, lane_value(&writing, row, json_array_size(groups)));
        if (cube->groups[i].time.ranks)
            value_append(&groups, group_value(&writing, i));
    }
    value_set(page, "events", events_value(&cube->profile->measures));
    value_set(page, "cells", row_value(&writing.whole, 0, WHOLE_DIGITS));
    value_set(page, "groups", groups);
    value_set(page, "lanes", lanes);
    value_set(page, "edges", bins_value(&cube->bins));
    value_set(page, "memory", memory_value(&cube->memory, &cube->bins));
    return NULL;
}
