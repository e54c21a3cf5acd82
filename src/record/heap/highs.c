/* Lays the processes' heaps over time on one row of steps. */
#include "base/scope.h"
#include "record/heap/view.h"

DEFINE_MAP(ends_by_pid, uint64_t, uint64_t);

static struct error *find_ends(const struct rank *rank, struct ends_by_pid *ends, uint64_t *last_ns)
{
    vector_for_each (thread, &rank->threads) {
        struct ends_by_pid_entry *end;
        TRY(ends_by_pid_insert(ends, thread->pid, &end));
        end->value = MAX(end->value, thread->end_ns);
        *last_ns = MAX(*last_ns, thread->end_ns);
    }
    return NULL;
}

struct steps {
    struct u64_vector *highs;
    uint64_t origin; /* the ticks from the probe's start to the rank's */
    unsigned bits;
};

/* From the first tick to the last, which count from the probe's start. */
static void raise_steps(const struct steps *steps, uint64_t first, uint64_t last, uint64_t bytes)
{
    for (uint64_t i = subtract_or_zero(first, steps->origin) >> steps->bits;
         i <= subtract_or_zero(last, steps->origin) >> steps->bits && i < steps->highs->count; i++)
        steps->highs->items[i] = MAX(steps->highs->items[i], bytes);
}

static void add_process(const struct steps *steps, const struct heap_process *process,
                        uint64_t until)
{
    const unsigned bits = process->step_bits % 56;
    const uint64_t last = process->step % HEAP_STEPS;
    for (uint64_t i = 0; i <= last; i++)
        raise_steps(steps, i << bits, ((i + 1) << bits) - 1, process->highs[i]);
    if (until >= (last + 1) << bits)
        raise_steps(steps, (last + 1) << bits, until, process->live.bytes);
}

struct error *heap_settle_highs(struct recording *recording, double tick_ns)
{
    const struct heap_totals *totals = recording->heap;
    struct rank_heap *heap = &recording->rank.heap;
    AUTO(ends_by_pid) struct ends_by_pid ends = {0};
    uint64_t last_ns = heap->peak_ns;
    TRY(find_ends(&recording->rank, &ends, &last_ns));
    const uint64_t origin_ns = subtract_or_zero(recording->epoch.monotonic_ns, totals->first.ns);
    struct steps steps = {&heap->highs, (uint64_t)((double)origin_ns / tick_ns),
                          probe_beat_bits() + HEAP_FIRST_STEP_BITS};
    const uint64_t length = (uint64_t)((double)last_ns / tick_ns);
    while (length >> steps.bits >= HEAP_STEPS)
        steps.bits++;
    heap->step_ns = (uint64_t)((double)(UINT64_C(1) << steps.bits) * tick_ns);
    heap->highs.count = 0;
    TRY(u64_vector_resize(&heap->highs, (length >> steps.bits) + 1));

    /* Backwards, since an exec ends the earlier image of that process. */
    for (size_t i = heap_process_count(totals->memory); i-- > 0;) {
        const struct heap_process *process = &totals->memory->processes[i];
        struct ends_by_pid_entry *end = ends_by_pid_find(&ends, process->pid);
        uint64_t until = subtract_or_zero(process->exited, totals->first.ticks);
        if (!until && end)
            until = steps.origin + (uint64_t)((double)end->value / tick_ns);
        if (!(process->news & HEAP_BYPASSED))
            add_process(&steps, process, until);
        const uint64_t started = subtract_or_zero(process->started, totals->first.ticks);
        if (end)
            end->value = (uint64_t)MIN((double)subtract_or_zero(started, steps.origin) * tick_ns,
                                       (double)last_ns);
    }
    /* What lies above the peak is noise. */
    vector_for_each (high, &heap->highs)
        *high = MIN(*high, heap->peak.bytes);
    return NULL;
}
