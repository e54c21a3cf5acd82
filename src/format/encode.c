#include "format/encode.h"

#include <math.h>

#include "format/heap_chunk.h"
#include "format/io_chunk.h"
#include "format/meetings_chunk.h"
#include "format/mpi_chunk.h"
#include "format/openmp_chunk.h"
#include "format/regions_chunk.h"

static void put_list(struct buffer *out, const struct text_vector *list)
{
    buffer_add_varint(out, list->count);
    vector_for_each (text, list)
        buffer_add_string(out, *text);
}

static void encode_info(const struct rank *rank, struct buffer *out)
{
#define PUT_NUMBER(field) buffer_add_varint(out, rank->info.field);
#define PUT_STRING(field) buffer_add_string(out, rank->info.field);
#define PUT_LIST(field) put_list(out, &rank->info.field);
    INFO_NUMBERS(PUT_NUMBER)
    INFO_STRINGS(PUT_STRING)
    INFO_LISTS(PUT_LIST)
    INFO_LATER_NUMBERS(PUT_NUMBER)
    INFO_COST_NUMBERS(PUT_NUMBER)
    if (rank->info.is_traced) {
        INFO_TRACE_NUMBERS(PUT_NUMBER)
    }
}

static void encode_threads(const struct rank *rank, struct buffer *out)
{
    buffer_add_varint(out, rank->threads.count);
    vector_for_each (thread, &rank->threads) {
        buffer_add_varint(out, thread->pid);
        buffer_add_varint(out, thread->tid);
        buffer_add_varint(out, thread->parent_pid);
        buffer_add_varint(out, thread->start_ns);
        buffer_add_varint(out, thread->end_ns);
        buffer_add_string(out, thread->name);
        buffer_add_string(out, thread->program);
        buffer_add_string(out, thread->cpus);
        for (int state = 0; state < RANK_STATE_COUNT; state++)
            buffer_add_varint(out, thread->ledger.ns[state]);
    }
    vector_for_each (thread, &rank->threads)
        buffer_add_varint(out, thread->timeslices);
}

static void encode_modules(const struct rank *rank, struct buffer *out)
{
    buffer_add_varint(out, rank->modules.count);
    vector_for_each (module, &rank->modules) {
        buffer_add_string(out, module->path);
        buffer_add_string(out, module->id);
    }
}

/* Here and below, one field of all rows comes before the next field: like values compress best. */
static void encode_tree(const struct rank *rank, struct buffer *out)
{
    const struct rank_frames *frames = &rank->frames;
    const struct rank_nodes *nodes = &rank->nodes;
    uint64_t address = 0, frame = 0;

    buffer_add_varint(out, frames->count - 1);
    for (size_t i = 1; i < frames->count; i++)
        buffer_add_varint(out, frames->items[i].module);
    for (size_t i = 1; i < frames->count; i++)
        put_step(out, &address, frames->items[i].address);

    buffer_add_varint(out, nodes->count - 1);
    for (size_t i = 1; i < nodes->count; i++)
        buffer_add_varint(out, i - 1 - nodes->items[i].parent);
    for (size_t i = 1; i < nodes->count; i++)
        put_step(out, &frame, nodes->items[i].frame);
}

static void encode_weights(const struct rank *rank, struct buffer *out)
{
    vector_for_each (thread, &rank->threads) {
        uint64_t node = 0;
        buffer_add_varint(out, thread->weights.count);
        vector_for_each (weight, &thread->weights)
            put_step(out, &node, weight->node);
        vector_for_each (weight, &thread->weights)
            buffer_add_varint(out, weight->metric);
        vector_for_each (weight, &thread->weights)
            buffer_add_varint(out, weight->samples);
        vector_for_each (weight, &thread->weights) {
            uint64_t usual = weight->samples * rank->info.period_ns;
            put_step(out, &usual, weight->value);
        }
    }
}

static void encode_timeline(const struct rank *rank, struct buffer *out)
{
    vector_for_each (thread, &rank->threads) {
        struct rank_mark last = {0};
        buffer_add_varint(out, thread->marks.count);
        vector_for_each (mark, &thread->marks) {
            put_step(out, &last.time_ns, mark->time_ns);
            for (int state = 0; state < RANK_STATE_COUNT; state++)
                put_step(out, &last.ledger.ns[state], mark->ledger.ns[state]);
        }

        uint64_t time = 0, value = 0;
        buffer_add_varint(out, thread->moments.count);
        vector_for_each (moment, &thread->moments)
            put_step(out, &time, moment->time_ms);
        vector_for_each (moment, &thread->moments)
            put_step(out, &value, moment->value_us);
        vector_for_each (moment, &thread->moments)
            buffer_add_varint(out, moment->node);
        vector_for_each (moment, &thread->moments)
            buffer_add_varint(out, moment->metric);
    }
}

static void encode_memory(const struct rank *rank, struct buffer *out)
{
    struct rank_memory_point last = {0};
    buffer_add_varint(out, rank->memory.count);
    vector_for_each (point, &rank->memory) {
        put_step(out, &last.time_ms, point->time_ms);
        put_step(out, &last.rss_bytes, point->rss_bytes);
    }
}

static void encode_hits(const struct rank_hits *hits, struct buffer *out)
{
    uint64_t node = 0;
    buffer_add_varint(out, hits->count);
    vector_for_each (hit, hits)
        put_step(out, &node, hit->node);
    vector_for_each (hit, hits)
        buffer_add_varint(out, hit->counter);
    vector_for_each (hit, hits)
        buffer_add_varint(out, hit->samples);
    vector_for_each (hit, hits)
        buffer_add_varint(out, hit->value);
    vector_for_each (hit, hits)
        buffer_add_varint(out, (uint64_t)MIN(sqrt(hit->squares) + 0.5, 0x1p63));
}

static void encode_events(const struct rank *rank, struct buffer *out)
{
    if (!rank->events.count)
        return;
    buffer_add_varint(out, rank->counters.count);
    vector_for_each (counter, &rank->counters) {
        buffer_add_string(out, counter->name);
        buffer_add_varint(out, counter->missed);
    }
    buffer_add_varint(out, rank->events.count);
    vector_for_each (event, &rank->events) {
        buffer_add_string(out, event->name);
        buffer_add_string(out, event->role);
        buffer_add_string(out, event->problem);
        buffer_add_varint(out, event->terms.count);
        vector_for_each (term, &event->terms) {
            buffer_add_varint(out, term->counter);
            put_signed(out, term->weight);
        }
    }
    vector_for_each (thread, &rank->threads) {
        for (size_t i = 0; i < rank->counters.count; i++) {
            struct rank_count count =
                i < thread->counts.count ? thread->counts.items[i] : (struct rank_count){0};
            buffer_add_varint(out, count.value);
            buffer_add_varint(out, count.enabled_ns);
            buffer_add_varint(out, count.running_ns);
        }
        encode_hits(&thread->hits, out);
    }
}

void chunk_encode(enum chunk chunk, const struct rank *rank, struct buffer *out)
{
    static void (*const encoders[CHUNK_COUNT])(const struct rank *, struct buffer *) = {
        [CHUNK_INFO] = encode_info,       [CHUNK_THREADS] = encode_threads,
        [CHUNK_MODULES] = encode_modules, [CHUNK_TREE] = encode_tree,
        [CHUNK_WEIGHTS] = encode_weights, [CHUNK_TIMELINE] = encode_timeline,
        [CHUNK_MEMORY] = encode_memory,   [CHUNK_EVENTS] = encode_events,
        [CHUNK_MPI] = encode_mpi,         [CHUNK_MEETINGS] = encode_meetings,
        [CHUNK_OPENMP] = encode_openmp,   [CHUNK_HEAP] = encode_heap,
        [CHUNK_IO] = encode_io,           [CHUNK_REGIONS] = encode_regions,
        [CHUNK_PAUSES] = encode_pauses,
    };
    encoders[chunk](rank, out);
}
