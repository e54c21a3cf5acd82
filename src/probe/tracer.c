/* The tracer's calls. */
#include "probe/tracer.h"

#include "probe/memory.h"
#include "probe/process.h"

#define MOST_REPEATS (1 << 30)
#define MOST_LOOP_BEAT_BITS 17 /* some 10 ms, since the recorder cannot see what is held back */

struct tracer *tracer_create(size_t lane)
{
    struct trace_mpi_ring *shared = trace_map(TRACE_RING_AT(lane), PROBE_PART_SIZE(*shared));
    struct tracer *tracer = shared ? memory_allocate(sizeof *tracer) : NULL;
    if (!tracer) {
        trace_stop(TRACE_STOP_NO_RING);
        return NULL;
    }
    tracer->shared = shared;
    tracer->name = (uint16_t)(lane + 1);
    tracer->wants_all = true;
    for (size_t i = 0; i < function_count; i++)
        tracer->wants_all &= trace_control->wants_function[i];
    ring_writer_init(&tracer->writer, &shared->ring, shared->bytes, TRACE_RING_SIZE);
    return tracer;
}

static void set_repeats(struct trace_mpi_ring *shared, uint64_t repeats, uint64_t ticks)
{
    atomic_store_explicit(&shared->repeat_ticks, ticks, memory_order_release);
    atomic_store_explicit(&shared->repeats, repeats, memory_order_release);
}

static inline void put_call(struct tracer *tracer, uint32_t site, uint64_t entered, uint64_t left)
{
    tracer->shared->calls++;
    ring_writer_advance(&tracer->writer,
                        event_put_call(tracer->writer.at, &tracer->coder, site - 1, entered, left));
}

static void put_repeats(struct tracer *tracer, uint64_t more, uint64_t ticks)
{
    tracer->coder.clock += ticks;
    if (more)
        ring_writer_advance(&tracer->writer,
                            event_put_repeats(tracer->writer.at, (uint32_t)more, ticks));
}

void tracer_end_loop(struct tracer *tracer)
{
    const uint64_t repeats = tracer->shared->repeats, ticks = tracer->shared->repeat_ticks;
    set_repeats(tracer->shared, 0, 0);
    put_repeats(tracer, repeats, ticks);
    for (const struct loop_site *it = tracer->loop; it < tracer->loop + tracer->loop_count; it++) {
        put_call(tracer, it->site, tracer->coder.clock, tracer->coder.clock + it->ticks);
        put_repeats(tracer, it->calls - 1, 0);
    }
    tracer->vain_site = 0;
    tracer->loop_count = 0;
    tracer->loop_ticks = 0;
}

/* Returns whether the vain test goes on with a tight loop, in which each is timed from the end of
 * the one before. */
static bool add_to_loop(struct tracer *tracer, uint32_t site, uint64_t entered, uint64_t left)
{
    struct trace_mpi_ring *shared = tracer->shared;
    const uint64_t repeats = atomic_load_explicit(&shared->repeats, memory_order_relaxed);
    const uint64_t ticks = atomic_load_explicit(&shared->repeat_ticks, memory_order_relaxed);
    if (entered != tracer->coder.clock + ticks + tracer->loop_ticks || left < entered ||
        repeats >= MOST_REPEATS || tracer->loop_ticks >> (MOST_LOOP_BEAT_BITS + probe_beat_bits()))
        return false;
    if (site == tracer->vain_site) {
        set_repeats(shared, repeats + 1, ticks + (left - entered));
        return true;
    }
    uint32_t at = 0;
    while (at < tracer->loop_count && tracer->loop[at].site != site)
        at++;
    if (at == TRACER_LOOP_SITES - 1)
        return false;
    if (at == tracer->loop_count)
        tracer->loop[tracer->loop_count++] = (struct loop_site){.site = site};
    tracer->loop[at].calls++;
    tracer->loop[at].ticks += left - entered;
    tracer->loop_ticks += left - entered;
    return true;
}

void tracer_end_call(struct tracer *tracer, uint32_t site, uint64_t entered, uint64_t left,
                     bool is_vain)
{
    if (tracer->vain_site) {
        if (is_vain && tracer->is_recording && add_to_loop(tracer, site, entered, left))
            return;
        tracer_end_loop(tracer);
    }
    if (LIKELY(tracer->is_recording)) {
        tracer->vain_site = is_vain ? (uint16_t)site : 0;
        tracer->shared->operations = tracer->coder.operations;
        put_call(tracer, site, entered, left);
    } else if (tracer->has_ends) {
        tracer->has_ends = false;
        ring_writer_advance(&tracer->writer, event_put_other(tracer->writer.at, EVENT_NO_CALL));
    }
    ring_writer_publish(&tracer->writer);
}
