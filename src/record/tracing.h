/* The trace of a recording. Trouble stops it for good, with a warning, and never the profile. */
#ifndef RANKPROF_RECORD_TRACING_H
#define RANKPROF_RECORD_TRACING_H

#include "format/trace_writer.h"
#include "record/job.h"
#include "record/recording.h"
#include "record/trace_file.h"
#include "record/trace_rings.h"

struct thread_ids {
    uint64_t pid, tid;
};
DEFINE_MAP(threads_by_ids, struct thread_ids, uint32_t);

struct tracing {
    const struct trace_request *request;
    struct trace_control *control; /* NULL if there is no probe */
    int memory_fd;                 /* borrowed */
    struct mpi_rings rings;
    bool is_unmatched;

    struct trace_writer writer;
    struct threads_by_ids threads;
    struct tick_mark first, last;
    uint64_t written_ns; /* when the last batch was */

    struct trace_file file;
    struct buffer batch;
    uint64_t most_bytes;   /* that `ulimit -f` allows */
    struct error *failure; /* of something that could not stop the trace itself */
};

/* These do nothing for a recording that is not, or is no longer, traced. */

/* Just before the program starts. `folder` is the launch's. */
void tracing_begin(struct recording *recording, const struct job *job, const char *folder);

/* Precedes a step's reading of the samples, since the trace will be whole up to this moment. */
void tracing_look(struct recording *recording);

/* Follows the catching up with the probe. Empties the rings, and writes a batch if one is due. */
void tracing_step(struct recording *recording, bool is_urgent);

/* Likewise, after the program's end, and before the rank is renumbered. */
void tracing_finish(struct recording *recording);

/* Lets the program go on without it. `removes` is for a program that never started. */
void tracing_drop(struct recording *recording, bool removes);

void tracing_add_sample(struct recording *recording, size_t record, struct lane_sample sample);

/* The trace's thread for one of the rank's records, or for any other. */
MUST_USE struct error *tracing_thread(struct recording *recording, size_t record, uint32_t *thread);
MUST_USE struct error *tracing_thread_of(struct tracing *tracing, uint64_t pid, uint64_t tid,
                                         uint32_t *thread);

/* What the probe's clock read then. */
uint64_t tracing_ticks_at(const struct tracing *tracing, uint64_t monotonic_ns);

#endif
