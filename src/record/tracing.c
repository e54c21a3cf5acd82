#include "record/tracing.h"

#include <sys/resource.h>

#include "base/scope.h"
#include "record/mpi_totals.h"
#include "record/openmp_trace.h"
#include "record/regions/pauses.h"
#include "record/trace_control.h"

#define BATCH_PERIOD (700 * MILLISECOND) /* steps are up to 300 ms apart */
#define BATCH_SIZE (256 * KIB)
#define STOP_ROOM 512 /* for the last chunk, with its reason */
#define MOST_SAMPLE_US ((1 << 28) - 1)

#define ADVICE "--trace-filter and --trace-limit make a trace smaller"

uint64_t tracing_ticks_at(const struct tracing *tracing, uint64_t monotonic_ns)
{
    const struct tick_mark first = tracing->first, last = tracing->last;
    const double rate = (double)(last.ticks - first.ticks) / (double)MAX(last.ns - first.ns, 1);
    const int64_t after = (int64_t)((double)(int64_t)(monotonic_ns - last.ns) * rate);
    return MAX(last.ticks + (uint64_t)after, first.ticks);
}

struct error *tracing_thread_of(struct tracing *tracing, uint64_t pid, uint64_t tid,
                                uint32_t *thread)
{
    struct threads_by_ids_entry *entry =
        threads_by_ids_find(&tracing->threads, (struct thread_ids){pid, tid});
    if (entry) {
        *thread = entry->value;
        return NULL;
    }
    TRY(trace_writer_new_thread(&tracing->writer, pid, tid, thread));
    TRY(threads_by_ids_insert(&tracing->threads, (struct thread_ids){pid, tid}, &entry));
    entry->value = *thread;
    return NULL;
}

struct error *tracing_thread(struct recording *recording, size_t record, uint32_t *thread)
{
    const struct rank_thread *ids = &recording->rank.threads.items[record];
    return tracing_thread_of(recording->tracing, ids->pid, ids->tid, thread);
}

void tracing_add_sample(struct recording *recording, size_t record, struct lane_sample sample)
{
    struct tracing *tracing = recording->tracing;
    uint32_t thread;
    if (!tracing || tracing->failure ||
        (tracing->failure = tracing_thread(recording, record, &thread)))
        return;
    const uint64_t value_us = (sample.value_ns + MICROSECOND / 2) / MICROSECOND;
    trace_writer_add_sample(
        &tracing->writer, thread,
        (struct traced_sample){tracing_ticks_at(tracing, sample.monotonic_ns), sample.node,
                               MIN(value_us, MOST_SAMPLE_US) & MOST_SAMPLE_US, sample.metric & 15});
}

static struct trace_beacon beacon_at(struct tick_mark mark)
{
    const uint64_t unix_ns = clock_read(CLOCK_REALTIME);
    return (struct trace_beacon){mark.ticks, mark.ns,
                                 unix_ns - (clock_read(CLOCK_MONOTONIC) - mark.ns)};
}

void tracing_drop(struct recording *recording, bool removes)
{
    struct tracing *tracing = TAKE(recording->tracing);
    if (!tracing)
        return;
    if (tracing->control)
        trace_control_stop(tracing->control);
    if (removes && tracing->file.path)
        unlink(tracing->file.path);
    mpi_rings_unmap(&tracing->rings);
    trace_writer_deinit(&tracing->writer);
    threads_by_ids_deinit(&tracing->threads);
    trace_file_deinit(&tracing->file);
    buffer_deinit(&tracing->batch);
    error_free(tracing->failure);
    free(tracing);
}

static void note_progress(struct recording *recording)
{
    recording->rank.info.trace_bytes = recording->tracing->file.end.size;
    recording->rank.info.trace_until_ns = recording->tracing->file.end.until_ns;
}

/* `reason` can be NULL. */
static void end_trace(struct recording *recording, enum trace_ending ending, const char *reason)
{
    struct tracing *tracing = recording->tracing;
    struct trace_file *file = &tracing->file;
    char brief[STOP_ROOM - 2 * TRACE_CHUNK_OVERHEAD];
    snprintf(brief, sizeof brief, "%s", reason ? reason : "");
    const double until_s = (double)file->end.until_ns / SECOND;
    buffer_deinit(&tracing->batch);
    trace_put_stop(&tracing->batch, ending, brief);
    if (file->end.size)
        error_free(trace_file_append(file, &tracing->batch, file->end.until_ns));
    recording->rank.info.trace_ending = ending;
    note_progress(recording);
    if (ending == TRACE_LIMITED)
        notice_warn(recording->notices, TOPIC_TRACE_LIMIT,
                    "the trace has reached --trace-limit %s, and ends within the first %.1f s; the "
                    "profile goes on",
                    tracing->request->limit_text, until_s + 0.05);
    else if (ending == TRACE_STOPPED && file->end.size)
        notice_warn(recording->notices, TOPIC_TRACE,
                    "the trace ends after %.1f s, and the profile goes on: %s", until_s, reason);
    else if (ending == TRACE_STOPPED)
        notice_warn(recording->notices, TOPIC_TRACE, "there will be a profile but no trace: %s",
                    reason);
    tracing_drop(recording, !file->end.size);
}

static void fail(struct recording *recording, struct error *error)
{
    end_trace(recording, TRACE_STOPPED, error->message);
    error_free(error);
}

static struct trace_mark mark_at(struct recording *recording, uint64_t until)
{
    const struct tracing *tracing = recording->tracing;
    const struct probe_header *header = recording->lanes.header;
    const uint32_t news = header ? header->news : 0;
    if (header)
        mpi_note_world(header, &recording->rank.mpi);
    const bool is_unmatched =
        tracing->is_unmatched || (news & (PROBE_UNPAIRED | PROBE_SEVERAL_RANKS));
    return (struct trace_mark){
        beacon_at(tick_mark_now()), until,
        (is_unmatched ? TRACE_IS_UNMATCHED : 0U) |
            (news & PROBE_PAUSED || pauses_have_been(recording) ? TRACE_IS_PAUSED : 0U)};
}

/* `*fits` is false if it has reached the user's limit. */
static struct error *write_batch(struct recording *recording, uint64_t until, bool *fits)
{
    struct tracing *tracing = recording->tracing;
    struct trace_file *file = &tracing->file;
    const uint64_t limit = MIN(tracing->request->limit, tracing->most_bytes);
    const uint64_t room = subtract_or_zero(limit, file->end.size + tracing->batch.size + STOP_ROOM);
    *fits = trace_writer_batch(&tracing->writer, &recording->rank, mark_at(recording, until), room,
                               &tracing->batch);
    const double share = (double)subtract_or_zero(until, tracing->first.ticks) /
                         (double)MAX(tracing->last.ticks - tracing->first.ticks, 1);
    struct error *error = trace_file_check_room(file, tracing->batch.size);
    if (!error)
        error =
            trace_file_append(file, &tracing->batch,
                              (uint64_t)(share * (double)(tracing->last.ns - tracing->first.ns)));
    if (error) {
        AUTO_ERROR struct error *cause = error;
        return error_new("%s; use -o for a roomier place, or " ADVICE, cause->message);
    }
    tracing->batch.size = 0;
    tracing->written_ns = tracing->last.ns;
    note_progress(recording);
    if (!*fits && limit < tracing->request->limit)
        return error_new("it has reached the limit on file sizes; raise 'ulimit -f'");
    return NULL;
}

/* The probe's own reason, if it has given up. */
static struct error *stop_by_probe(const struct trace_control *control)
{
    switch (control ? control->stop : TRACE_GOES_ON) {
    case TRACE_GOES_ON:
        return NULL;
    case TRACE_STOP_STALLED:
        return error_new("the program had to wait %d s for its events to be written; use -o for a "
                         "faster file system, or " ADVICE,
                         TRACE_PATIENCE_S);
    case TRACE_STOP_NO_RING:
        return error_new("a thread got no memory for its events; see 'ulimit -f' and 'ulimit -v', "
                         "and the limits on threads in 'man prof-run'");
    default:
        return error_new("the program has written over its events");
    }
}

static struct error *try_step(struct recording *recording, bool is_due, bool *fits)
{
    struct tracing *tracing = recording->tracing;
    if (tracing->failure)
        return TAKE(tracing->failure);
    /* After the moment of `last`, so that a stop before it cannot be missed. */
    AUTO_ERROR struct error *stop = stop_by_probe(tracing->control);
    const uint64_t stopped_at = stop ? tracing->control->stopped_at : UINT64_MAX;
    const uint64_t until = MAX(MIN(tracing->last.ticks, stopped_at), tracing->first.ticks);
    is_due |= stop || tracing->last.ns - tracing->written_ns >= BATCH_PERIOD ||
              trace_writer_pending(&tracing->writer) >= BATCH_SIZE;
    TRY(mpi_rings_take(recording, is_due && !stop ? until : 0));
    TRY(openmp_trace_take(recording));
    if (is_due) {
        TRY(openmp_trace_settle(recording, until));
        TRY(write_batch(recording, until, fits));
    }
    return TAKE(stop);
}

void tracing_look(struct recording *recording)
{
    if (recording->tracing)
        recording->tracing->last = tick_mark_now();
}

void tracing_step(struct recording *recording, bool is_urgent)
{
    if (!recording->tracing)
        return;
    bool fits = true;
    struct error *error = try_step(recording, is_urgent, &fits);
    if (error)
        fail(recording, error);
    else if (!fits)
        end_trace(recording, TRACE_LIMITED, NULL);
}

void tracing_finish(struct recording *recording)
{
    tracing_step(recording, true);
    if (recording->tracing)
        end_trace(recording, TRACE_COMPLETE, NULL);
}

static struct error *try_begin(struct recording *recording, const struct job *job,
                               const char *folder)
{
    struct tracing *tracing = recording->tracing;
    const struct preload *preload = &job->preload;
    if (preload->trace.is_wanted && !preload->control)
        return error_new("%s", preload->failure->message);
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    tracing->most_bytes = limit.rlim_cur;
    TRY(trace_file_init(&tracing->file, folder, job->identity.rank));
    if (tracing->control)
        trace_control_start(tracing->control, &job->trace.filter, recording->lanes.header);

    tracing->first = tracing->last = tick_mark_now();
    trace_put_head(&tracing->batch, &recording->rank.info,
                   job->trace.filter.drops_events ? job->trace.filter_text : NULL,
                   beacon_at(tracing->first));
    bool fits;
    return write_batch(recording, tracing->first.ticks, &fits);
}

void tracing_begin(struct recording *recording, const struct job *job, const char *folder)
{
    if (!job->trace.is_wanted || !(recording->tracing = calloc(1, sizeof *recording->tracing)))
        return;
    *recording->tracing = (struct tracing){.request = &job->trace,
                                           .control = job->preload.control,
                                           .memory_fd = job->preload.trace.fd};
    recording->rank.info.is_traced = true;
    struct error *error = try_begin(recording, job, folder);
    if (error)
        fail(recording, error);
}
