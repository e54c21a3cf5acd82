#include "record/drain.h"

#include "record/counting.h"
#include "record/follow.h"
#include "record/openmp_code.h"
#include "record/openmp_tags.h"
#include "record/regions/pauses.h"
#include "record/regions/regions.h"
#include "record/regions/samples.h"
#include "record/thread.h"
#include "record/turns.h"

/* The longest that breaks may drag out a step, since the probe's logs fill up too. */
#define MOST_LEISURE (200 * MILLISECOND)
#define TIME_TO_GET_A_CPU (20 * MILLISECOND)

/* In a pause, one sample in so many is unwound, to keep the thread's last known place fresh. */
#define PAUSED_SAMPLES_PER_PATH 64

static struct error *find_node(struct recording *recording, struct thread *thread,
                               const struct sample *sample, struct openmp_moment moment,
                               uint64_t time_ns, uint32_t *node)
{
    *node = RANK_ROOT_NODE;
    /* Within exec and exit there is no user stack to read. */
    bool has_stack = !sample->in_kernel || (sample->stack.left && thread->process->program);
    if (!sample->registers.known || !has_stack)
        return NULL;
    for (bool again = true; again;) {
        uint64_t age_ns = subtract_or_zero(epoch_elapsed(&recording->epoch), time_ns);
        TRY(stack_reader_sample(&thread->stacks, sample, age_ns,
                                ring_plan_max_copy(&thread->sampler.plan), &recording->walk));
        TRY(recording_mend_maps(recording, thread, &again));
    }
    if (sample->exact && !recording->walk.complete)
        walk_cut(&recording->walk, MIN(recording->walk.count, 1));
    TRY(openmp_graft(recording, thread->process, moment.place.path));
    /* Exec reports the new program's mappings before it sets its registers. */
    if (!recording->walk.count && sample->in_kernel)
        return NULL;
    return regions_add_path(recording, &recording->walk,
                            regions_context_at(recording, thread, moment, time_ns), node);
}

static struct error *on_sample(struct recording *recording, struct thread *thread,
                               const struct sample *sample, uint64_t time_ns)
{
    thread->sampled_ns = time_ns;
    recording->rank.info.copied_bytes += sample->stack.left;
    struct gauge *gauge;
    if (gauges_find(&thread->gauges, sample->id, &gauge) && !gauge)
        return NULL;
    const bool is_paused = pauses_hold(recording, time_ns);
    uint32_t node = RANK_ROOT_NODE;
    struct openmp_moment moment;
    TRY(openmp_moment_of(recording, thread, time_ns, &moment));
    if (!is_paused || (!gauge && ++thread->regions.paused_samples % PAUSED_SAMPLES_PER_PATH == 0))
        TRY(find_node(recording, thread, sample, moment, time_ns, &node));
    if (gauge)
        return counting_add_sample(recording, thread, gauge, sample, node, is_paused);
    ++*(sample->in_kernel ? &thread->account.kernel_samples : &thread->account.user_samples);
    const enum rank_metric metric = sample->in_kernel ? RANK_KERNEL : RANK_USER;
    const uint64_t period_ns = recording->sampling.period_ns;
    pauses_witness(&thread->regions.sieve.witnesses[metric], period_ns, is_paused);
    if (is_paused)
        return recording_pass_over(recording, thread, node, metric, time_ns, period_ns);
    TRY(recording_add(recording, thread, node, metric, time_ns, period_ns));
    return openmp_tag(recording, thread, moment, node, metric, period_ns);
}

static struct error *on_map(struct recording *recording, struct process *process,
                            const struct perf_record *record)
{
    struct mapping mapping = {.start = record->map.start,
                              .end = record->map.start + record->map.size,
                              .offset = record->map.offset,
                              .inode = record->map.inode};
    TRY(modules_get(&recording->modules, process->pid, record->map.name, mapping.inode,
                    &mapping.module));
    if (!process->program && mapping.module->path[0] == '/')
        TRY(text_set(&process->program, "%s", mapping.module->path));
    return address_space_map(&process->space, mapping);
}

static void on_exec(struct thread *thread)
{
    struct process *process = thread->process;
    free(process->program);
    process->program = NULL;
    address_space_deinit(&process->space);
    if (thread->tid != process->pid)
        thread_take_over(thread);
    stack_reader_deinit(&thread->stacks);
    stack_reader_init(&thread->stacks, thread->tid, &process->space, thread->stacks.memory,
                      thread->stacks.shortcuts);
}

static void on_loss(struct thread *thread)
{
    thread->account.lossy = true;
    thread->process->missed_children = thread->process->missed_maps = true;
}

static void on_throttle(struct thread *thread, const struct perf_record *record, uint64_t time_ns)
{
    struct gauge *gauge;
    if (!gauges_find(&thread->gauges, record->throttle.id, &gauge))
        on_loss(thread);
    else if (gauge)
        gauge_throttle(gauge, record->throttle.begins, time_ns);
}

static struct error *on_record(struct recording *recording, struct thread *thread,
                               const struct perf_record *record, uint64_t time_ns)
{
    switch (record->kind) {
    case RECORD_SAMPLE:
        return on_sample(recording, thread, &record->sample, time_ns);
    case RECORD_MAP:
        return on_map(recording, thread->process, record);
    case RECORD_START:
        return follow_started(recording, thread->process, record->started.pid, record->started.tid,
                              time_ns);
    case RECORD_EXEC:
        on_exec(thread);
        break;
    case RECORD_END:
        thread->ended = true;
        thread->end_ns = time_ns;
        break;
    case RECORD_LOST:
        on_loss(thread);
        break;
    case RECORD_THROTTLE:
        on_throttle(thread, record, time_ns);
        break;
    case RECORD_OTHER:
        break;
    }
    return NULL;
}

struct source {
    struct thread *thread; /* NULL if all rings are empty */
    struct ring *ring;
    uint64_t time;
};

static struct source oldest_record(const struct recording *recording)
{
    struct source found = {0};
    vector_for_each (thread, &recording->threads) {
        struct ring *rings[] = {&(*thread)->sampler.ring, &(*thread)->gauges.ring};
        uint64_t time;
        for (size_t i = 0; i < COUNT_OF(rings); i++)
            if (ring_peek(rings[i], &time) && (!found.thread || time < found.time))
                found = (struct source){*thread, rings[i], time};
    }
    return found;
}

/* How long breaks may keep the rings waiting. */
struct leisure {
    uint64_t from_now_ns;
    uint64_t behind_ns; /* the record at hand, for rings that get room only as we go on */
};

static void leisure_limit(uint64_t *limit_ns, uint64_t span_ns)
{
    *limit_ns = MIN(*limit_ns, span_ns - MIN(span_ns / 4, TIME_TO_GET_A_CPU));
}

static struct leisure refresh_rings(struct recording *recording)
{
    struct leisure leisure = {MOST_LEISURE, UINT64_MAX / 2};
    vector_for_each (thread, &recording->threads) {
        struct sampler *sampler = &(*thread)->sampler;
        const size_t size = sampler->ring.size, room = ring_refresh(&sampler->ring);
        /* The kernel tells of dropped records too, but only with the next one that fits. */
        if (sampler->fd >= 0 && room < sampler->plan.copy_size + SAMPLER_RECORD_MARGIN)
            on_loss(*thread);
        ring_refresh(&(*thread)->gauges.ring);
        if (room == size && !(*thread)->is_muted)
            continue;
        if (sampler_has_rung(sampler)) /* a new thread goes unsampled until the step is done */
            leisure.from_now_ns = 0;
        else if (room > size / 2)
            leisure_limit(&leisure.from_now_ns,
                          sampler_span_ns(sampler, &recording->sampling, room));
        else
            leisure_limit(&leisure.behind_ns, sampler_span_ns(sampler, &recording->sampling, size));
    }
    return leisure;
}

struct error *drain_rings(struct recording *recording)
{
    const struct epoch *epoch = &recording->epoch;
    const struct leisure leisure = refresh_rings(recording);
    const uint64_t now = epoch_elapsed(epoch), latest = now + leisure.from_now_ns;
    live_memory_next_round(&recording->memory);
    TRY(openmp_lanes_refresh(&recording->openmp));
    TRY(regions_refresh(recording));
    /* In order of time, since one thread's sample can need another's mapping. */
    for (struct source next; (next = oldest_record(recording)).thread; ring_pop(next.ring)) {
        const uint64_t time_ns = subtract_or_zero(next.time, epoch->perf_ns);
        turns_hurry_at(epoch->monotonic_ns + MIN(time_ns + leisure.behind_ns, latest));
        turns_check();
        struct perf_record record;
        perf_record_parse(ring_front(next.ring, recording->spare), &record);
        /* A counter's next sample shows how much it lost. */
        if (record.kind != RECORD_LOST || next.ring == &next.thread->sampler.ring)
            TRY(on_record(recording, next.thread, &record, time_ns));
    }
    turns_hurry_at(epoch->monotonic_ns + MIN(now + leisure.behind_ns, latest));
    vector_for_each (thread, &recording->threads)
        gauges_drained(&(*thread)->gauges);
    return NULL;
}
