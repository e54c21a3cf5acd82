/*
 * Perfetto's own format: one sequence of packets with track events, whose names are interned,
 * deflated in batches. As JSON the same events would take over ten times the room.
 *
 * Like a buffer, it remembers a failure, and stream_flush reports it.
 */
#ifndef RANKPROF_EXPORT_TIMELINE_PERFETTO_STREAM_H
#define RANKPROF_EXPORT_TIMELINE_PERFETTO_STREAM_H

#include "base/buffer.h"
#include "export/timeline/stage.h"

enum event_type {
    EVENT_BEGIN = 1,
    EVENT_END,
    EVENT_INSTANT,
    EVENT_COUNTER,
};

enum category {
    CATEGORY_CREATOR = 1, /* has no events */
    CATEGORY_MPI,
    CATEGORY_OPENMP,
    CATEGORY_MESSAGE,
    CATEGORY_SAMPLE,
    CATEGORY_TRACE,
    CATEGORY_END,
};

enum argument {
    ARGUMENT_PEER = 1,
    ARGUMENT_TAG,
    ARGUMENT_BYTES,
    ARGUMENT_SENT,
    ARGUMENT_RECEIVED,
    ARGUMENT_ROOT,
    ARGUMENT_RANKS,
    ARGUMENT_CALLS,
    ARGUMENT_TEAM,
    ARGUMENT_CLIPPED,
    ARGUMENT_SAMPLES,
    ARGUMENT_SAMPLED_US,
    ARGUMENT_END,
};

DEFINE_MAP(stream_names, const char *, bool);
DEFINE_MAP(stream_places, struct place, bool);

/* Set the first two, and leave the rest zero. */
struct stream {
    FILE *file;
    const struct code *code;
    struct buffer batch, interned, deflated;
    struct stream_names names;
    struct stream_places places;
    struct error *error;
    size_t packet, event; /* where those under way began in the batch */
    uint64_t tracks, slices;
};

MUST_USE struct error *stream_start(struct stream *stream);
void stream_deinit(struct stream *stream);

/* Each gives the new track. The ids must be unique in the file. */
uint64_t stream_process(struct stream *stream, uint32_t pid, const char *name);
uint64_t stream_thread(struct stream *stream, uint32_t pid, uint32_t tid, const char *name);
uint64_t stream_byte_counter(struct stream *stream, uint64_t process, const char *name);

/* An event is an opening, any of the calls between, and a closing. */
void stream_event_open(struct stream *stream, uint64_t track, uint64_t time, enum event_type type);
/* The name is known by its address, and must last as long as the stream. */
void stream_event_name(struct stream *stream, enum category category, const char *name);
void stream_event_place(struct stream *stream, struct place place);
void stream_event_argument(struct stream *stream, enum argument argument, int64_t value);
void stream_event_flow(struct stream *stream, uint64_t id, bool ends);
void stream_event_value(struct stream *stream, uint64_t value);
MUST_USE struct error *stream_event_close(struct stream *stream);

MUST_USE struct error *stream_flush(struct stream *stream);

/* perfetto_samples.c: a thread's stacks, as slices that last while a frame stays on them. */
MUST_USE struct error *stream_samples(struct stream *stream, const struct stage *stage,
                                      const struct trace_thread *thread, uint64_t track);

#endif
