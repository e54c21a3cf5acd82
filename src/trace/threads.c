/* A rank's threads: those of its rank file by their numbers, and then any that only the trace has,
 * since that of a killed job is the newer. */
#include "base/scope.h"
#include "base/sort.h"
#include "trace/builder.h"

#define LONGEST_SAMPLE_US ((1U << 28) - 1)

struct thread_id {
    uint64_t pid, tid;
};

DEFINE_MAP(threads_by_id, struct thread_id, uint32_t);

static struct error *add_thread(struct trace_rank *rank, struct profile *profile, enum role role,
                                const char *name)
{
    struct trace_thread thread = {.number = (uint32_t)rank->threads.count, .role = role};
    thread.is_selected =
        rank->is_selected && spans_admit(&profile->selection->threads, thread.number);
    TRY(text_pool_intern(&profile->code.texts, name, &thread.name));
    return trace_threads_push(&rank->threads, thread);
}

static enum role role_by_process(const struct slice *slice, uint64_t pid)
{
    return slice->cast.count && slice->cast.items[0].thread->pid == pid ? ROLE_WORKER
                                                                        : ROLE_OTHER_PROCESS;
}

static void renumber(struct trace_rank *rank, const struct u32_vector *numbers)
{
    vector_for_each (operation, &rank->operations) {
        operation->started.thread = numbers->items[operation->started.thread];
        if (operation->ended.call != TRACE_NONE)
            operation->ended.thread = numbers->items[operation->ended.thread];
    }
    vector_for_each (thread, &rank->threads)
        vector_for_each (region, &thread->events.regions)
            if (region->opener != TRACE_NONE)
                region->opener = numbers->items[region->opener];
}

struct error *threads_take(struct trace_rank *rank, struct rank_trace *file,
                           const struct slice *slice, struct profile *profile)
{
    AUTO(threads_by_id) struct threads_by_id free_threads = {0};
    AUTO(u32_vector) struct u32_vector numbers = {0};
    struct threads_by_id_entry *entry;
    vector_for_each (member, &slice->cast) {
        const struct rank_thread *recorded = member->thread;
        TRY(threads_by_id_insert(&free_threads, (struct thread_id){recorded->pid, recorded->tid},
                                 &entry));
        entry->value = (uint32_t)rank->threads.count;
        TRY(add_thread(rank, profile, member->role, recorded->name));
        rank->threads.items[entry->value].events =
            (struct traced_thread){.pid = recorded->pid, .tid = recorded->tid};
    }

    TRY(u32_vector_reserve(&numbers, file->threads.count));
    vector_for_each (events, &file->threads) {
        entry = threads_by_id_find(&free_threads, (struct thread_id){events->pid, events->tid});
        uint32_t number = entry ? entry->value : TRACE_NONE;
        if (number == TRACE_NONE) {
            number = (uint32_t)rank->threads.count;
            TRY(add_thread(rank, profile, role_by_process(slice, events->pid), ""));
        } else {
            entry->value = TRACE_NONE;
        }
        TRY(u32_vector_push(&numbers, number));
        struct trace_thread *thread = &rank->threads.items[number];
        thread->events = *events;
        *events = (struct traced_thread){0};
        /* The rank file can date from before its first call. */
        if (role_is_helper(thread->role) &&
            (thread->events.calls.count || thread->events.regions.count))
            thread->role = role_by_process(slice, thread->events.pid);
    }
    rank->operations = file->operations;
    file->operations = (struct traced_operations){0};
    renumber(rank, &numbers);
    return NULL;
}

static uint64_t sample_time(const void *sample)
{
    return ((const struct traced_sample *)sample)->time;
}

static struct error *add_moments(struct trace_thread *thread, uint64_t began,
                                 const struct slice *slice, const struct code *code)
{
    struct traced_samples *samples = &thread->events.samples;
    vector_for_each (moment, &slice->cast.items[thread->number].thread->moments) {
        struct cost cost = {.path = slice->paths.items[moment->node]};
        slice_place_cost(slice, code, thread->role, (int)moment->metric, &cost);
        struct traced_sample sample = {
            .time = began + MIN(moment->time_ms, TRACE_LATEST / MILLISECOND) * MILLISECOND,
            .node = cost.path,
            .metric = moment->metric & 15};
        /* In a run of days, a moment stands for more than a sample can. */
        uint64_t rest = MIN(moment->value_us, (uint64_t)LONGEST_SAMPLE_US << 10);
        do {
            sample.value_us = MIN(rest, LONGEST_SAMPLE_US) & LONGEST_SAMPLE_US;
            TRY(traced_samples_push(samples, sample));
        } while ((rest -= sample.value_us));
    }
    return vector_sort_by_key(samples, sample_time);
}

struct error *threads_add_moments(struct trace_rank *rank, const struct slice *slice,
                                  const struct code *code)
{
    vector_for_each (thread, &rank->threads)
        TRY(add_moments(thread, rank->began, slice, code));
    return NULL;
}

static void widen(struct trace_thread *thread, uint64_t from, uint64_t to)
{
    thread->began = MIN(thread->began, from);
    thread->ended = MAX(thread->ended, to);
}

void threads_set_lifetimes(struct trace_rank *rank, const struct slice *slice)
{
    const struct rank_info *info = &slice->rank.info;
    vector_for_each (thread, &rank->threads) {
        thread->began = rank->until;
        thread->ended = 0;
        if (thread->number < slice->cast.count) {
            const struct rank_thread *recorded = slice->cast.items[thread->number].thread;
            bool lived_on = info->ending == RANK_UNFINISHED && recorded->end_ns >= info->wall_ns;
            thread->began = MIN(rank->began + recorded->start_ns, rank->until);
            thread->ended =
                lived_on ? rank->until : MIN(rank->began + recorded->end_ns, rank->until);
        }
        vector_for_each (call, &thread->events.calls)
            widen(thread, call->entered, call->left);
        vector_for_each (region, &thread->events.regions)
            widen(thread, region->entered, region->left);
        vector_for_each (wait, &thread->events.waits)
            widen(thread, wait->entered, wait->left);
        vector_for_each (sample, &thread->events.samples)
            widen(thread, sample->time, sample->time);
        thread->ended = MAX(thread->ended, thread->began);
    }
}
