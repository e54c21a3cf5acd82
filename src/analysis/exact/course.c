#include "analysis/exact/course.h"

#include "analysis/meetings.h"
#include "base/sort.h"

struct error *course_add(struct course *course, struct profile *profile, const struct slice *slice)
{
    TRY(trace_add(&course->trace, profile, slice));
    for (uint32_t number = 0; number < slice->cast.count; number++) {
        struct unseen_by_thread_entry *entry;
        TRY(unseen_by_thread_insert(&course->unseen, (struct thread_key){slice->number, number},
                                    &entry));
        entry->value = thread_unseen(slice->cast.items[number].thread);
    }
    return NULL;
}

void course_deinit(struct course *course)
{
    vector_for_each (strand, &course->strands) {
        links_deinit(&strand->links);
        stalls_deinit(&strand->stalls);
        traced_samples_deinit(&strand->work);
    }
    strands_deinit(&course->strands);
    stations_deinit(&course->stations);
    u32_vector_deinit(&course->site_stations);
    u32_vector_deinit(&course->construct_stations);
    u32_vector_deinit(&course->first_strands);
    u64_vector_deinit(&course->levels);
    unseen_by_thread_deinit(&course->unseen);
    trace_deinit(&course->trace);
    *course = (struct course){0};
}

#define DEFINE_SEARCH(function, list, end)                                                         \
    size_t function(const struct list *all, uint64_t time)                                         \
    {                                                                                              \
        size_t low = 0;                                                                            \
        for (size_t high = all->count; low < high;) {                                              \
            const size_t middle = (low + high) / 2;                                                \
            if (all->items[middle].end <= time)                                                    \
                low = middle + 1;                                                                  \
            else                                                                                   \
                high = middle;                                                                     \
        }                                                                                          \
        return low;                                                                                \
    }

DEFINE_SEARCH(calls_after, traced_calls, left)
DEFINE_SEARCH(stalls_after, stalls, to)
DEFINE_SEARCH(samples_after, traced_samples, time)

static struct error *add_station(struct course *course, struct station_key key,
                                 struct station station, struct u32_vector *indexes)
{
    struct stations_entry *entry;
    TRY(stations_insert(&course->stations, key, &entry));
    entry->value = station;
    return indexes ? u32_vector_push(indexes, (uint32_t)(entry - course->stations.items)) : NULL;
}

/* As construct_site: what shares a region's call is at the first line of its body. */
static uint32_t construct_path(const struct trace *trace, const struct code *code,
                               const struct trace_construct *construct)
{
    const struct trace_construct *region = construct;
    vector_for_each (other, &trace->constructs)
        if (region->kind != CONSTRUCT_REGION && other->kind == CONSTRUCT_REGION &&
            other->path == construct->path)
            region = other;
    if (region->kind != CONSTRUCT_REGION || region->body < PATH_STAND_IN_COUNT)
        return code_site_step(code, construct->path);
    uint32_t path = region->body;
    while (code_caller(code, path) != PATH_ROOT)
        path = code_caller(code, path);
    return path;
}

static enum call_habit habit_of(const char *name)
{
    if (text_starts_with(name, "MPI_Test") || text_starts_with(name, "MPI_Request_get_status") ||
        !strcmp(name, "MPI_Improbe"))
        return HABIT_TESTS;
    if (text_starts_with(name, "MPI_Wait"))
        return HABIT_WAITS;
    if (!strcmp(name, "MPI_Iprobe"))
        return HABIT_PEEKS;
    return strcmp(name, "MPI_Probe") ? HABIT_NONE : HABIT_PROBES;
}

static struct error *find_stations(struct course *course, const struct code *code)
{
    TRY(add_station(course, (struct station_key){0}, (struct station){.name = "idle"}, NULL));
    vector_for_each (site, &course->trace.sites) {
        const uint32_t path = code_site_step(code, site->path);
        TRY(add_station(course,
                        (struct station_key){code->paths.items[path].key.place, site->function, 0},
                        (struct station){path, code_function(code, site->function)->name,
                                         call_communicates(site->kind), habit_of(site->name)},
                        &course->site_stations));
    }
    vector_for_each (construct, &course->trace.constructs) {
        const uint32_t path = construct_path(&course->trace, code, construct);
        const enum construct_kind kind = MAX(construct->kind, CONSTRUCT_BARRIER);
        TRY(add_station(course, (struct station_key){code->paths.items[path].key.place, 0, kind},
                        (struct station){.path = path, .name = construct_wait_name(kind)},
                        &course->construct_stations));
    }
    return NULL;
}

static struct error *add_strands(struct course *course, const struct trace_rank *rank)
{
    const uint32_t first = (uint32_t)course->strands.count;
    TRY(u32_vector_push(&course->first_strands, first));
    vector_for_each (thread, &rank->threads) {
        const struct unseen_by_thread_entry *unseen = unseen_by_thread_find(
            &course->unseen, (struct thread_key){rank->number, thread->number});
        course->has_regions |= thread->events.regions.count > 0;
        TRY(strands_push(&course->strands,
                         (struct strand){.rank = rank,
                                         .thread = thread,
                                         .first = first,
                                         .is_selected = rank->is_selected && thread->is_selected,
                                         .unseen = unseen ? unseen->value : (struct unseen){0}}));
    }
    for (uint32_t i = 0; i < rank->operations.count; i++) {
        const struct traced_operation *operation = &rank->operations.items[i];
        const struct call_index ends[] = {operation->started, operation->ended};
        for (uint32_t end = 0; end < 2 && rank->meetings.items[i] != TRACE_NONE; end++)
            if (ends[end].call != TRACE_NONE)
                TRY(links_push(&course->strands.items[first + ends[end].thread].links,
                               (struct link){2 * ends[end].call + end, i}));
    }
    return NULL;
}

static uint64_t moment_of(const void *link)
{
    return ((const struct link *)link)->moment;
}

static uint64_t start_of(const void *stall)
{
    return ((const struct stall *)stall)->from;
}

/* A worker that runs tasks can call MPI while it counts as idle, or as waiting for them. */
static struct error *order_stalls(struct stalls *stalls)
{
    size_t kept = 0;
    TRY(vector_sort_by_key(stalls, start_of));
    vector_for_each (stall, stalls) {
        struct stall *before = kept ? &stalls->items[kept - 1] : NULL;
        if (before && before->to > stall->from) {
            before->to = stall->from;
            kept -= before->to == before->from;
        }
        stalls->items[kept++] = *stall;
    }
    stalls->count = kept;
    return NULL;
}

static struct error *pick_work(struct strand *strand)
{
    const struct traced_calls *calls = &strand->thread->events.calls;
    const struct stalls *stalls = &strand->stalls;
    vector_for_each (sample, &strand->thread->events.samples) {
        const size_t call = calls_after(calls, sample->time);
        const size_t stall = stalls_after(stalls, sample->time);
        if ((call == calls->count || calls->items[call].entered > sample->time) &&
            (stall == stalls->count || stalls->items[stall].from > sample->time))
            TRY(traced_samples_push(&strand->work, *sample));
    }
    return NULL;
}

/* Nobody can tell what a call that never returned was waiting for, so its thread ends before it. */
static void drop_unreturned_calls(struct trace_rank *rank)
{
    vector_for_each (thread, &rank->threads) {
        const struct traced_calls *calls = &thread->events.calls;
        if (thread->events.ends_in_call && calls->count) {
            struct traced_call *last = &calls->items[calls->count - 1];
            thread->ended = last->left = last->entered;
        }
    }
}

struct error *course_chart(struct course *course, const struct code *code)
{
    course->from = course->trace.from;
    course->to = course_is_whole(course) ? course->trace.to : course->trace.whole_until;
    TRY(find_stations(course, code));
    vector_for_each (rank, &course->trace.ranks) {
        drop_unreturned_calls(rank);
        TRY(add_strands(course, rank));
    }
    vector_for_each (strand, &course->strands) {
        TRY(vector_sort_by_key(&strand->links, moment_of));
        course_join_polls(course, strand);
    }
    TRY(course_find_mpi_stalls(course));
    TRY(course_find_openmp_stalls(course));
    vector_for_each (strand, &course->strands) {
        TRY(order_stalls(&strand->stalls));
        TRY(pick_work(strand));
        TRY(course_unstall(course, strand));
    }
    return NULL;
}
