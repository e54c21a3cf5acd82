/*
 * Writes a trace bit by bit. Events gather in streams, each of one thread, until trace_writer_batch
 * turns them into bytes for the file. An index must be in the names that that call is given.
 *
 * Running out of memory while events are added is reported by the next batch.
 */
#ifndef RANKPROF_FORMAT_TRACE_WRITER_H
#define RANKPROF_FORMAT_TRACE_WRITER_H

#include "format/rank_trace.h"
#include "format/trace_layout.h"
#include "format/trace_names.h"

/* What the decoder of samples, regions and waits remembers too. */
struct span_coder {
    uint64_t clock, value;
    uint32_t opener, team; /* the opener plus 1 */
};

struct trace_stream {
    uint32_t thread;
    uint32_t name;           /* by which other streams end its operations; 0 if none does */
    struct u32_vector sites; /* the rank's index for each number that its calls use; it grows */
    size_t sites_written;
    struct buffer events;
    struct buffer tail; /* what is under way; it counts only if no batch follows the next */
    struct span_coder coder;
};
DEFINE_VECTOR(trace_streams, struct trace_stream);

struct written_thread {
    uint64_t pid, tid;
    uint32_t stream; /* its own, for the trace_writer_add functions */
};
DEFINE_VECTOR(written_threads, struct written_thread);

/* All zeroes is a fresh one. */
struct trace_writer {
    struct written_threads threads;
    struct trace_streams streams;
    size_t threads_written, streams_written;
    struct names_written names;
    uint64_t counts[TRACE_COUNT_KINDS]; /* calls and operations are for the caller to keep */
};

/* The state of things at the end of a batch. */
struct trace_mark {
    struct trace_beacon beacon;
    uint64_t until;
    unsigned flags; /* enum trace_flag */
};

void trace_writer_deinit(struct trace_writer *writer);

/* Each adds one, and gives its index. */
MUST_USE struct error *trace_writer_new_thread(struct trace_writer *writer, uint64_t pid,
                                               uint64_t tid, uint32_t *thread);
MUST_USE struct error *trace_writer_new_stream(struct trace_writer *writer, uint32_t thread,
                                               uint32_t name, uint32_t *stream);

/* In any order; that of their ends is the shortest. One that `is_open` lasts until its `left` for
 * now: add it again for each batch, and at last when it has ended. Add a thread's open ones last.
 */
void trace_writer_add_sample(struct trace_writer *writer, uint32_t thread,
                             struct traced_sample sample);
void trace_writer_add_region(struct trace_writer *writer, uint32_t thread,
                             struct traced_region region, bool is_open);
void trace_writer_add_wait(struct trace_writer *writer, uint32_t thread, struct traced_wait wait,
                           bool is_open);

/* The bytes that the streams hold. */
size_t trace_writer_pending(const struct trace_writer *writer);

/* The start of a file, which a batch must follow. `filter` can be NULL. */
void trace_put_head(struct buffer *out, const struct rank_info *info, const char *filter,
                    struct trace_beacon start);

/* Empties the streams into `out`, adding at most `room` bytes. Returns false if they did not fit:
 * then the batch has the first part of each stream, or is missing, and must be the last. */
bool trace_writer_batch(struct trace_writer *writer, const struct rank *names,
                        struct trace_mark mark, uint64_t room, struct buffer *out);

/* The end of a file. `reason` can be NULL. */
void trace_put_stop(struct buffer *out, enum trace_ending ending, const char *reason);

#endif
