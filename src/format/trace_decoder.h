/* Turns the chunks of a trace file into a `struct rank_trace`. */
#ifndef RANKPROF_FORMAT_TRACE_DECODER_H
#define RANKPROF_FORMAT_TRACE_DECODER_H

#include "base/map.h"
#include "format/trace_events.h"
#include "format/trace_writer.h"

struct operation_end {
    uint32_t name; /* of the stream that started it, if that is another */
    uint32_t outcome;
    uint64_t operation;
    struct call_index call;
    struct event_shape shape; /* of the outcome */
};
DEFINE_VECTOR(operation_ends, struct operation_end);

struct communicator_key {
    uint64_t id;
    uint64_t pid, key; /* tell apart those without an id */
};
DEFINE_MAP(communicator_index, struct communicator_key, bool); /* in the order of the trace's */
DEFINE_MAP(u32_map, uint32_t, uint32_t);

struct decoded_stream {
    uint32_t thread;
    struct u32_vector sites;
    uint64_t clock; /* of its calls */
    uint32_t sequence;
    struct span_coder spans;
    struct event_shape *slots;    /* NULL until needed; a communicator is its index plus 1 here */
    struct u32_map communicators; /* by their keys */
    struct traced_operations operations;
    struct operation_ends ends; /* that wait for their call */
};
DEFINE_VECTOR(decoded_streams, struct decoded_stream);

/* Start with an empty trace, which is borrowed, and zeroes. */
struct trace_decoder {
    struct rank_trace *trace;
    bool skips_events;
    struct u32_vector depths; /* of the nodes */
    struct decoded_streams streams;
    size_t calling_streams;
    struct u32_map stream_names;
    struct communicator_index communicators;
    struct operation_ends foreign_ends; /* their starts can come later in the file */
    uint64_t cut_at;                    /* the earliest end of a stream that was cut, plus 1 */
    struct buffer tails;                /* of the last mark, unless events have followed it */
    struct buffer earlier_tails;        /* those of the mark that events have followed */
};

void trace_decoder_deinit(struct trace_decoder *decoder);

/* In both, nonsense fails the cursor and leaves the trace sound. Errors are lack of memory. */
MUST_USE struct error *trace_decode_chunk(struct trace_decoder *decoder, enum trace_chunk chunk,
                                          struct cursor *in);
MUST_USE struct error *trace_decode_records(struct trace_decoder *decoder,
                                            struct decoded_stream *stream, struct cursor *in,
                                            bool is_tail);

/* Adds what was under way at the end, and puts the lists in order. */
MUST_USE struct error *trace_decoder_finish(struct trace_decoder *decoder);

/* trace_cut.c: for a trace that a limit has cut. The second needs the lists in order. */
MUST_USE struct error *trace_cut_add_open_regions(struct trace_decoder *decoder);
void trace_cut_drop_stray_waits(struct rank_trace *trace);

void operation_apply_end(struct traced_operation *operation, const struct operation_end *end);

#endif
