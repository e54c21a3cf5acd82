#include "analysis/diff/side.h"

#include "base/scope.h"
#include "profile/io_calls.h"

#define TIMELINE_RANKS 64 /* whose moments are enough to show when a row runs */

struct error *side_open(struct side *side, const struct launch *launch,
                        const struct selection *selection, const struct text_vector *folders,
                        enum detail detail)
{
    *side = (struct side){.detail = detail, .sources = {.folders = folders, .pack = launch->pack}};
    return profile_open(&side->profile, launch, selection,
                        (struct needs){.timeline = detail != DETAIL_PATHS});
}

void side_deinit(struct side *side)
{
    amounts_deinit(&side->functions);
    amounts_deinit(&side->details);
    numbers_deinit(&side->rank_compute_s);
    path_set_deinit(&side->programs);
    sources_deinit(&side->sources);
    profile_deinit(&side->profile);
}

static uint32_t function_key(const struct code *code, uint32_t path)
{
    return code_place(code, path)->function;
}

static uint32_t line_key(const struct code *code, uint32_t path)
{
    uint32_t user_path = code_traits(code, path)->user_path;
    return user_path == PATH_ROOT ? code->paths.items[path].key.place | NO_LINE
                                  : code->paths.items[user_path].key.place;
}

static struct error *add_cost(struct amounts *amounts, uint32_t key, const struct cost *cost)
{
    struct amounts_entry *entry;
    TRY(amounts_insert(amounts, key, &entry));
    amount_add_cost(&entry->value, cost);
    return NULL;
}

/* As it would be without --io and --heap, which the other launch may lack. The probes' own work
 * becomes a function that no line of the program has called. */
static struct error *make_comparable(struct code *code, struct cost *cost)
{
    if (cost->part == PART_IO)
        cost->part = code_call_of(code, cost->path) ? PART_MPI : cost->plain_part;
    const struct module *module = code_module(code, function_key(code, cost->path));
    const uint32_t step = module && module->probe ? cost->path : io_overhead_step(code, cost->path);
    if (step == PATH_ROOT)
        return NULL;
    cost->path = PATH_ROOT;
    return code_append(code, code->paths.items[step].key.place, &cost->path);
}

static bool is_serial(const struct slice *slice, const struct cost *cost)
{
    return slice->threads.items[cost->thread].role == ROLE_MAIN &&
           (!cost->tag || tag_is(cost->tag, OPENMP_PRELUDE)) && cost->part != PART_OPENMP &&
           cost->part != PART_RUNQUEUE;
}

/* Serial code costs the same on any number of threads. What grows is the workers' idle time, so it
 * goes under the paths that the main thread was on, and is as certain as they are. */
static struct error *add_paths(struct side *side, const struct slice *slice)
{
    double serial_s = 0, idle_s = 0, unborn_s = 0;
    vector_for_each (cost, &slice->costs) {
        serial_s += is_serial(slice, cost) ? cost->seconds : 0;
        idle_s += cost->path == PATH_IDLE ? cost->seconds : 0;
    }
    bool shift = slice->openmp_timed && serial_s > 0;
    if (shift)
        unborn_s = fmax(slice->wall_s * slice->thread_count - slice->thread_s, 0);
    double moved_s = shift ? fmin(idle_s + unborn_s, serial_s * (slice->thread_count - 1)) : 0;
    double kept = idle_s > 0 ? 1 - fmax(moved_s - unborn_s, 0) / idle_s : 1;

    vector_for_each (cost, &slice->costs) {
        struct cost own = *cost;
        TRY(make_comparable(&side->profile.code, &own));
        struct cost idle = own;
        own.seconds *= cost->path == PATH_IDLE ? kept : 1;
        TRY(add_cost(&side->details, own.path, &own));
        if (moved_s <= 0 || !is_serial(slice, cost))
            continue;
        idle.seconds *= moved_s / serial_s;
        idle.stratum.seconds *= moved_s / serial_s;
        TRY(code_append(&side->profile.code, PATH_IDLE, &idle.path));
        TRY(add_cost(&side->details, idle.path, &idle));
    }
    return NULL;
}

DEFINE_MAP(moment_counts, uint32_t, double);

/* `all` can be NULL. */
static struct error *add_moments(struct amounts *amounts, struct amount *all,
                                 uint32_t (*key_of)(const struct code *, uint32_t),
                                 const struct profile *profile, const struct slice *slice,
                                 const struct slice_thread *thread)
{
    const struct code *code = &profile->code;
    AUTO(moment_counts) struct moment_counts counts = {0};
    double from = profile->selection->timed ? profile->selection->window.from - slice->offset_s : 0;
    const double to =
        profile->selection->timed ? profile->selection->window.to - slice->offset_s : INFINITY;
    const double span_s = slice_is_partial(slice)
                              ? fmin(to, seconds_of(slice->rank.info.wall_ns)) - fmax(from, 0)
                              : slice->wall_s;
    const struct amounts_entry *last = NULL;
    double total = 0;
    vector_for_each (moment, &thread->recorded->moments) {
        double at = ((double)moment->time_ms / 1e3 - fmax(from, 0)) / span_s;
        if (moment->metric != RANK_USER || !(at >= 0 && at < 1))
            continue;
        uint32_t path =
            slice_shown_path(slice, code, slice->paths.items[moment->node], thread->role);
        struct amounts_entry *entry = amounts_find(amounts, key_of(code, path));
        bool arrived = entry != last;
        last = entry;
        total++;
        if (!entry)
            continue;
        struct moment_counts_entry *count;
        TRY(moment_counts_insert(&counts, (uint32_t)(entry - amounts->items), &count));
        count->value++;
        entry->value.visits += arrived;
        entry->value.moments[(int)(at * AMOUNT_STRETCHES)]++;
        if (all)
            all->moments[(int)(at * AMOUNT_STRETCHES)]++;
    }
    vector_for_each (count, &counts)
        amounts->items[count->key].value.shuffled_visits +=
            count->value * (1 - count->value / total);
    return NULL;
}

static struct error *add_thread(struct side *side, const struct slice *slice,
                                const struct slice_thread *thread)
{
    struct profile *profile = &side->profile;
    const char *program;
    struct path_set_entry *entry;
    TRY(text_pool_intern(&profile->code.texts, thread->recorded->program, &program));
    TRY(path_set_insert(&side->programs, program, &entry));
    size_t stride = (profile->wanted.count / TIMELINE_RANKS) | 1;
    if ((profile->files_done - 1) % stride)
        return NULL;
    TRY(add_moments(&side->functions, &side->all, function_key, profile, slice, thread));
    if (side->detail == DETAIL_LINES)
        TRY(add_moments(&side->details, NULL, line_key, profile, slice, thread));
    return NULL;
}

struct error *side_add(struct side *side, const struct slice *slice)
{
    const struct code *code = side_code(side);
    vector_for_each (recorded, &slice->costs) {
        struct cost cost = *recorded;
        TRY(make_comparable(&side->profile.code, &cost));
        amount_add_cost(&side->all, &cost);
        TRY(add_cost(&side->functions, function_key(code, cost.path), &cost));
        if (side->detail == DETAIL_LINES)
            TRY(add_cost(&side->details, line_key(code, cost.path), &cost));
    }
    if (side->detail == DETAIL_PATHS)
        TRY(add_paths(side, slice));
    vector_for_each (thread, &slice->threads)
        if (!role_is_helper(thread->role))
            TRY(add_thread(side, slice, thread));
    side->has_io |= slice->rank.io.probe != RANK_IO_ABSENT;
    side->has_heap |= slice->rank.heap.probe != RANK_HEAP_ABSENT;
    side->failed_ranks += slice->rank.info.ending == RANK_EXITED && slice->rank.info.status;
    const struct selection *selection = side->profile.selection;
    side->outlasts_window |=
        selection->timed &&
        slice->offset_s + seconds_of(slice->rank.info.wall_ns) > selection->window.to;
    TRY(numbers_resize(&side->rank_compute_s, (size_t)slice->number + 1));
    side->rank_compute_s.items[slice->number] = slice->parts[PART_COMPUTE];
    return NULL;
}

struct error *side_conclude(struct side *side)
{
    TRY(profile_conclude(&side->profile));
    return code_label(&side->profile.code);
}

bool side_is_program(const struct side *side, const struct module *module)
{
    vector_for_each (program, &side->programs)
        if (!strcmp(program->key, module->symbols->path))
            return true;
    return false;
}

bool side_has_build(const struct side *side, const struct module *module)
{
    vector_for_each (other, &side_code(side)->modules)
        if (*module->id && !strcmp(other->value.id, module->id))
            return true;
    return false;
}
