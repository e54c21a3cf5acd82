#include "format/decode.h"

#include "base/scope.h"
#include "format/heap_chunk.h"
#include "format/io_chunk.h"
#include "format/meetings_chunk.h"
#include "format/mpi_chunk.h"
#include "format/openmp_chunk.h"
#include "format/regions_chunk.h"

static struct error *get_list(struct cursor *restrict in, struct text_vector *list)
{
    TRY(text_vector_resize(list, get_count(in, 1)));
    vector_for_each (text, list)
        TRY(get_string(in, text));
    return NULL;
}

static struct error *decode_info(struct cursor *restrict in, struct rank *rank)
{
    struct rank_info *info = &rank->info;
#define GET_NUMBER(field) info->field = cursor_varint(in);
#define GET_STRING(field) TRY(get_string(in, &info->field));
#define GET_LIST(field) TRY(get_list(in, &info->field));
    INFO_NUMBERS(GET_NUMBER)
    INFO_STRINGS(GET_STRING)
    INFO_LISTS(GET_LIST)
    if (in->left) {
        INFO_LATER_NUMBERS(GET_NUMBER)
    }
    if (in->left) {
        INFO_COST_NUMBERS(GET_NUMBER)
    }
    if (in->left) {
        INFO_TRACE_NUMBERS(GET_NUMBER)
    }
    if (info->ending > RANK_SIGNALLED || info->rank >= RANK_MAX_RANKS ||
        info->ranks > RANK_MAX_RANKS || (info->ranks && info->rank >= info->ranks))
        cursor_fail(in);
    return NULL;
}

static struct error *decode_threads(struct cursor *restrict in, struct rank *rank)
{
    TRY(rank_threads_resize(&rank->threads, get_count(in, 8 + RANK_STATE_COUNT)));
    vector_for_each (thread, &rank->threads) {
        thread->pid = cursor_varint(in);
        thread->tid = cursor_varint(in);
        thread->parent_pid = cursor_varint(in);
        thread->start_ns = cursor_varint(in);
        thread->end_ns = cursor_varint(in);
        TRY(get_string(in, &thread->name));
        TRY(get_string(in, &thread->program));
        TRY(get_string(in, &thread->cpus));
        for (int state = 0; state < RANK_STATE_COUNT; state++)
            thread->ledger.ns[state] = cursor_varint(in);
        if (thread->end_ns < thread->start_ns)
            cursor_fail(in);
    }
    if (in->left)
        vector_for_each (thread, &rank->threads)
            thread->timeslices = cursor_varint(in);
    return NULL;
}

static struct error *decode_modules(struct cursor *restrict in, struct rank *rank)
{
    TRY(rank_modules_resize(&rank->modules, get_count(in, 2)));
    vector_for_each (module, &rank->modules) {
        TRY(get_string(in, &module->path));
        TRY(get_string(in, &module->id));
        /* The id becomes a file name. */
        if (module->id[strspn(module->id, "0123456789abcdef-")])
            cursor_fail(in);
    }
    return NULL;
}

static struct error *decode_tree(struct cursor *restrict in, struct rank *rank)
{
    struct rank_frames *frames = &rank->frames;
    struct rank_nodes *nodes = &rank->nodes;
    uint64_t address = 0, frame = 0;

    TRY(rank_frames_resize(frames, 1 + get_count(in, 2)));
    for (size_t i = 1; i < frames->count; i++)
        frames->items[i].module = get_index(in, rank->modules.count);
    for (size_t i = 1; i < frames->count; i++)
        frames->items[i].address = get_step(in, &address);

    TRY(rank_nodes_resize(nodes, 1 + get_count(in, 2)));
    AUTO(u32_vector) struct u32_vector depths = {0};
    TRY(u32_vector_resize(&depths, nodes->count));
    for (size_t i = 1; i < nodes->count; i++) {
        uint32_t parent = (uint32_t)i - 1 - get_index(in, i);
        nodes->items[i].parent = parent;
        depths.items[i] = checked_index(in, depths.items[parent] + 1, RANK_MAX_DEPTH + 1);
    }
    for (size_t i = 1; i < nodes->count; i++)
        nodes->items[i].frame = checked_index(in, get_step(in, &frame), frames->count);
    return NULL;
}

static struct error *decode_weights(struct cursor *restrict in, struct rank *rank)
{
    vector_for_each (thread, &rank->threads) {
        uint64_t node = 0;
        TRY(rank_weights_resize(&thread->weights, get_count(in, 4)));
        vector_for_each (weight, &thread->weights)
            weight->node = checked_index(in, get_step(in, &node), rank->nodes.count);
        vector_for_each (weight, &thread->weights)
            weight->metric = get_index(in, RANK_METRIC_COUNT);
        vector_for_each (weight, &thread->weights)
            weight->samples = cursor_varint(in);
        vector_for_each (weight, &thread->weights) {
            uint64_t usual = weight->samples * rank->info.period_ns;
            weight->value = get_step(in, &usual);
        }
    }
    return NULL;
}

static struct error *decode_timeline(struct cursor *restrict in, struct rank *rank)
{
    vector_for_each (thread, &rank->threads) {
        struct rank_mark last = {0};
        TRY(rank_marks_resize(&thread->marks, get_count(in, 1 + RANK_STATE_COUNT)));
        vector_for_each (mark, &thread->marks) {
            mark->time_ns = get_step(in, &last.time_ns);
            for (int state = 0; state < RANK_STATE_COUNT; state++)
                mark->ledger.ns[state] = get_step(in, &last.ledger.ns[state]);
        }

        uint64_t time = 0, value = 0;
        TRY(rank_moments_resize(&thread->moments, get_count(in, 4)));
        vector_for_each (moment, &thread->moments)
            moment->time_ms = get_step(in, &time);
        vector_for_each (moment, &thread->moments)
            moment->value_us = get_step(in, &value);
        vector_for_each (moment, &thread->moments)
            moment->node = get_index(in, rank->nodes.count);
        vector_for_each (moment, &thread->moments)
            moment->metric = get_index(in, RANK_METRIC_COUNT);
    }
    return NULL;
}

static struct error *decode_memory(struct cursor *restrict in, struct rank *rank)
{
    struct rank_memory_point last = {0};
    TRY(rank_memory_resize(&rank->memory, get_count(in, 2)));
    vector_for_each (point, &rank->memory) {
        point->time_ms = get_step(in, &last.time_ms);
        point->rss_bytes = get_step(in, &last.rss_bytes);
    }
    return NULL;
}

static struct error *decode_hits(struct cursor *restrict in, const struct rank *rank,
                                 struct rank_hits *hits)
{
    uint64_t node = 0;
    TRY(rank_hits_resize(hits, get_count(in, 5)));
    vector_for_each (hit, hits)
        hit->node = checked_index(in, get_step(in, &node), rank->nodes.count);
    vector_for_each (hit, hits)
        hit->counter = get_index(in, rank->counters.count);
    vector_for_each (hit, hits)
        hit->samples = cursor_varint(in);
    vector_for_each (hit, hits)
        hit->value = cursor_varint(in);
    vector_for_each (hit, hits) {
        double root = (double)cursor_varint(in);
        hit->squares = root * root;
    }
    return NULL;
}

static struct error *decode_events(struct cursor *restrict in, struct rank *rank)
{
    TRY(rank_counters_resize(&rank->counters, get_index(in, RANK_MAX_COUNTERS + 1)));
    vector_for_each (counter, &rank->counters) {
        TRY(get_string(in, &counter->name));
        counter->missed = cursor_varint(in);
    }
    TRY(rank_events_resize(&rank->events, get_index(in, RANK_MAX_EVENTS + 1)));
    vector_for_each (event, &rank->events) {
        TRY(get_string(in, &event->name));
        TRY(get_string(in, &event->role));
        TRY(get_string(in, &event->problem));
        TRY(rank_terms_resize(&event->terms, get_index(in, RANK_MAX_COUNTERS + 1)));
        vector_for_each (term, &event->terms) {
            term->counter = get_index(in, rank->counters.count);
            term->weight = get_signed(in);
        }
    }
    vector_for_each (thread, &rank->threads) {
        if (in->failed)
            break;
        TRY(rank_counts_resize(&thread->counts, rank->counters.count));
        vector_for_each (count, &thread->counts) {
            count->value = cursor_varint(in);
            count->enabled_ns = cursor_varint(in);
            count->running_ns = cursor_varint(in);
        }
        TRY(decode_hits(in, rank, &thread->hits));
    }
    return NULL;
}

struct error *chunk_decode(enum chunk chunk, struct cursor *in, struct rank *rank)
{
    static struct error *(*const decoders[CHUNK_COUNT])(struct cursor *, struct rank *) = {
        [CHUNK_INFO] = decode_info,       [CHUNK_THREADS] = decode_threads,
        [CHUNK_MODULES] = decode_modules, [CHUNK_TREE] = decode_tree,
        [CHUNK_WEIGHTS] = decode_weights, [CHUNK_TIMELINE] = decode_timeline,
        [CHUNK_MEMORY] = decode_memory,   [CHUNK_EVENTS] = decode_events,
        [CHUNK_MPI] = decode_mpi,         [CHUNK_MEETINGS] = decode_meetings,
        [CHUNK_OPENMP] = decode_openmp,   [CHUNK_HEAP] = decode_heap,
        [CHUNK_IO] = decode_io,           [CHUNK_REGIONS] = decode_regions,
        [CHUNK_PAUSES] = decode_pauses,
    };
    return decoders[chunk](in, rank);
}
