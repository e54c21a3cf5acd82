#include "page/cube.h"

#include "analysis/usage.h"
#include "base/scope.h"

#define MOST_LANE_BINS 25600
/* Folding paths will merge many cells, so more are kept until then. */
#define SPARE 4

void cube_deinit(struct cube *cube)
{
    spans_deinit(&cube->blocks);
    for (size_t i = 0; i < MOST_BLOCKS; i++)
        outliers_deinit(&cube->groups[i].outliers);
    vector_for_each (lane, &cube->lanes)
        readings_deinit(&lane->readings);
    lanes_deinit(&cube->lanes);
    cells_deinit(&cube->whole);
    cells_deinit(&cube->cells);
    cells_deinit(&cube->moments);
    uneven_deinit(&cube->uneven);
    cell_sums_deinit(&cube->open_whole);
    cell_sums_deinit(&cube->open_cells);
    cell_sums_deinit(&cube->open_moments);
    host_set_deinit(&cube->open_hosts);
    u32_vector_deinit(&cube->thread_lanes);
}

/* The first rank's threads decide between more lanes and more bins. */
static struct error *lay_out(struct cube *cube, const struct slice *first)
{
    const struct profile *profile = cube->profile;
    TRY(axis_divide(&cube->blocks, &profile->wanted, &profile->rank_hosts));
    size_t groups = cube->blocks.count, most = MOST_LANES / groups;
    size_t expected = MIN(MAX(first->thread_count, 2), most);
    bins_lay_out(&cube->bins, profile, MIN(MOST_LANE_BINS / (groups * expected), MOST_BINS));
    cube->group_lanes = MIN(MOST_LANE_BINS / cube->bins.count / groups, most);
    cube->open = axis_find(&cube->blocks, first->number);
    return lanes_resize(&cube->lanes, groups * cube->group_lanes);
}

static struct error *close_group(struct cube *cube)
{
    const struct code *code = &cube->profile->code;
    struct group *group = &cube->groups[cube->open];
    size_t most = (size_t)SPARE * MOST_CELLS / cube->blocks.count;
    group->hosts = cube->open_hosts.count;
    host_set_deinit(&cube->open_hosts);
    TRY(uneven_close(&cube->uneven, &group->outliers));
    TRY(cells_take(&cube->cells, &cube->open_cells, code, most));
    return cells_take(&cube->moments, &cube->open_moments, code, most);
}

static struct error *add_rank(struct cube *cube, const struct slice *slice)
{
    struct group *group = &cube->groups[cube->open];
    struct usage usage;
    struct host_set_entry *host;
    if (!group->time.ranks) {
        group->first = slice->number;
        group->max_rss_bytes = NAN;
        group->lane_threads = howmany(MAX(slice->thread_count, 2) - 1, cube->group_lanes - 1);
    }
    group->last = slice->number;
    group->wall_s = fmax(group->wall_s, slice->wall_s);
    group->max_rss_bytes = fmax(group->max_rss_bytes, slice->max_rss_bytes);
    usage_set_parts(&usage, slice->parts, slice);
    extremes_add(&group->time, slice->number, slice->thread_s);
    for (int part = 0; part < PART_COUNT; part++)
        extremes_add(&group->parts[part], slice->number, usage.parts[part]);
    memory_add(&cube->memory, &cube->bins, slice, cube->profile->selection);
    if (cube->blocks.items[cube->open].first != cube->blocks.items[cube->open].last)
        TRY(uneven_add(&cube->uneven, &cube->profile->code, slice));
    return host_set_insert(&cube->open_hosts, host_of(&cube->profile->rank_hosts, slice->number),
                           &host);
}

static struct error *add_thread(struct lane *lane, const struct slice *slice,
                                const struct slice_thread *thread)
{
    struct usage usage;
    usage_set_parts(&usage, thread->parts, slice);
    lane->first = lane->threads > 0 ? MIN(lane->first, thread->number) : thread->number;
    lane->last = MAX(lane->last, thread->number);
    lane->threads++;
    lane->thread_s += thread->thread_s;
    lane->unsampled |= !slice->sampled;
    for (int part = 0; part < PART_COUNT; part++)
        lane->parts[part] += usage.parts[part];
    return readings_add(&lane->readings, &thread->readings);
}

/* The first thread has a lane to itself, since it tends to be the one that calls MPI. */
static struct error *add_threads(struct cube *cube, const struct slice *slice)
{
    size_t each = cube->groups[cube->open].lane_threads, seen = 0;
    cube->thread_lanes.count = 0;
    vector_for_each (thread, &slice->threads) {
        size_t place = MIN(howmany(seen, each), cube->group_lanes - 1);
        uint32_t row = (uint32_t)(cube->open * cube->group_lanes + place);
        struct lane *lane = &cube->lanes.items[row];
        TRY(u32_vector_push(&cube->thread_lanes, row));
        if (role_is_helper(thread->role))
            continue;
        seen++;
        TRY(add_thread(lane, slice, thread));
        TRY(track_add(&lane->track, &cube->open_moments, row, &cube->bins, &cube->profile->code,
                      slice, thread));
    }
    return NULL;
}

static struct error *add_hits(struct cube *cube, const struct slice *slice)
{
    const struct measure_list *measures = &cube->profile->measures.list;
    uint32_t row = 0;
    vector_for_each (hit, &slice->hits) {
        const size_t count = hit->source->list.count;
        if (hit == slice->hits.items || hit->source != hit[-1].source) {
            row = (uint32_t)(MOST_LANES + cube->open);
            for (size_t i = 0; i < slice->threads.count; i++)
                if (hit->source == &slice->threads.items[i].readings)
                    row = cube->thread_lanes.items[i];
        }
        const struct factor *factors = slice_factors(slice, hit->counter);
        for (uint32_t i = 0; i < count; i++)
            if (hit->source->list.items[i].measured && !measures->items[i].metric &&
                factors[i].above != 0)
                TRY(cell_sums_add(&cube->open_cells,
                                  (struct cell_key){row, PART_COUNT + i, hit->path},
                                  factors[i].above * hit->count, 0));
    }
    return NULL;
}

static struct error *next_group(struct cube *cube, size_t next)
{
    vector_for_each (cell, &cube->open_cells)
        TRY(cell_sums_add(&cube->open_whole, (struct cell_key){0, cell->key.bucket, cell->key.path},
                          cell->value.value, 0));
    TRY(close_group(cube));
    cube->open = next;
    return NULL;
}

struct error *cube_add(struct cube *cube, const struct slice *slice)
{
    if (!cube->blocks.count)
        TRY(lay_out(cube, slice));
    size_t group = MIN(axis_find(&cube->blocks, slice->number), cube->blocks.count - 1);
    if (group > cube->open)
        TRY(next_group(cube, group));
    TRY(add_rank(cube, slice));
    TRY(add_threads(cube, slice));
    vector_for_each (cost, &slice->costs) {
        uint32_t row = cube->thread_lanes.items[cost->thread];
        cube->lanes.items[row].samples += cost->timer ? cost_samples(cost) : 0;
        TRY(cell_sums_add(&cube->open_cells, (struct cell_key){row, cost->part, cost->path},
                          cost->seconds, 0));
    }
    return add_hits(cube, slice);
}

struct error *cube_close(struct cube *cube)
{
    TRY(next_group(cube, cube->open));
    return cells_take(&cube->whole, &cube->open_whole, &cube->profile->code, SIZE_MAX);
}
