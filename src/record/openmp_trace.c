#include "record/openmp_trace.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "base/scope.h"
#include "probe/openmp_ring.h"
#include "record/follow.h"
#include "record/openmp_code.h"
#include "record/regions/pauses.h"
#include "record/tracing.h"
#include "record/turns.h"

#define OVERWRITTEN "the program has written over its OpenMP events"

/* One lane, while its records are read. */
struct reader {
    struct recording *recording;
    struct openmp_view *view;
    struct trace_writer *writer;
    struct process *process; /* or NULL */
    uint32_t thread;
};

/* A lane that passes from thread to thread stays one thread of the trace. */
static struct error *thread_of_lane(struct recording *recording, size_t lane, uint32_t *thread)
{
    *thread = TRACE_NONE;
    if (lane >= recording->openmp.all.count)
        return NULL;
    const struct openmp_lane *memory = recording->openmp.all.items[lane].memory;
    struct openmp_trail *trail = &recording->openmp.all.items[lane].trail;
    if (!trail->thread && memory->pid && memory->traced_tid) {
        TRY(tracing_thread_of(recording->tracing, memory->pid, memory->traced_tid, thread));
        trail->thread = *thread + 1;
    }
    *thread = trail->thread - 1;
    return NULL;
}

static void add_wait(struct reader *reader, uint64_t entered, uint64_t left, size_t row,
                     bool is_open)
{
    const struct traced_wait wait = {entered, left, reader->view->constructs.items[row]};
    if (pauses_share(reader->recording, entered, left) > 0)
        trace_writer_add_wait(reader->writer, reader->thread, wait, is_open);
}

static void add_region(struct reader *reader, struct traced_region region, bool is_open)
{
    if (pauses_share(reader->recording, region.entered, region.left) > 0)
        trace_writer_add_region(reader->writer, reader->thread, region, is_open);
}

static void leave(struct reader *reader, uint64_t left)
{
    struct traced_regions *open = &reader->view->trail.open;
    struct traced_region region = open->items[--open->count];
    region.left = left;
    add_region(reader, region, false);
}

static struct error *enter(struct reader *reader, size_t row, struct cursor *in)
{
    struct openmp_trail *trail = &reader->view->trail;
    const uint64_t path = cursor_varint(in), lane = cursor_varint(in), team = cursor_varint(in);
    struct traced_region region = {.entered = trail->ticks,
                                   .construct = reader->view->constructs.items[row],
                                   .team = (uint32_t)MIN(team, INT32_MAX)};
    if (in->failed || trail->open.count == OPENMP_MAX_DEPTH)
        return error_new(OVERWRITTEN);
    TRY(openmp_path_node(reader->recording, reader->process, (uint32_t)path, &region.node));
    TRY(thread_of_lane(reader->recording, lane, &region.opener));
    return traced_regions_push(&trail->open, region);
}

static struct error *read_record(struct reader *reader, struct cursor *in)
{
    struct openmp_trail *trail = &reader->view->trail;
    const uint64_t first = cursor_varint(in), row = first >> OPENMP_RECORD_BITS;
    const uint64_t kind = first % (1 << OPENMP_RECORD_BITS);
    const uint64_t time = trail->ticks += cursor_varint(in);
    if (row >= reader->view->constructs.count || kind > OPENMP_RECORD_END)
        return error_new(OVERWRITTEN);
    if (kind == OPENMP_RECORD_ENTER)
        return enter(reader, row, in);
    const bool waits = kind == OPENMP_RECORD_WAIT || kind == OPENMP_RECORD_WAIT_AND_LEAVE;
    trail->ticks += waits ? cursor_varint(in) : 0;
    trail->has_ended |= kind == OPENMP_RECORD_END;
    /* A worker tells late of an end that we may have seen for ourselves. */
    if (!trail->open.count)
        return NULL;
    if (waits)
        add_wait(reader, time, trail->ticks, row, false);
    if (kind != OPENMP_RECORD_WAIT)
        leave(reader, trail->ticks);
    return NULL;
}

/* Threads that come and go would pile them up. */
static void free_ring(const struct openmp_lanes *lanes, struct openmp_view *view)
{
    munmap(TAKE(view->trail.ring), OPENMP_RING_PART);
    fallocate(lanes->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              (off_t)OPENMP_RING_AT((size_t)(view - lanes->all.items)), OPENMP_RING_PART);
}

static struct error *map_new_lanes(struct openmp_lanes *lanes)
{
    const bool has_new = lanes->header && lanes->all.count < MIN(lanes->header->lanes, lanes->most);
    return has_new ? openmp_lanes_refresh(lanes) : NULL;
}

static struct error *read_ring(struct reader *reader, struct buffer *bytes)
{
    struct openmp_trail *trail = &reader->view->trail;
    const uint64_t written = trail->ring->ring.written;
    bytes->size = 0;
    if (written == trail->ring->ring.taken)
        return NULL;
    if (!trace_ring_take(&trail->ring->ring, trail->ring->bytes, OPENMP_RING_SIZE, written, bytes))
        return error_new(OVERWRITTEN);
    if (bytes->failed)
        return error_no_memory();
    /* Only now, so that all the rows and openers that those records name are there. */
    TRY(map_new_lanes(&reader->recording->openmp));
    TRY(openmp_name_rows(reader->recording, reader->view));
    struct cursor in = cursor_over(bytes->bytes, bytes->size);
    while (in.left && !in.failed)
        TRY(read_record(reader, &in));
    if (trail->has_ended)
        free_ring(&reader->recording->openmp, reader->view);
    return in.failed ? error_new(OVERWRITTEN) : NULL;
}

/* Leaves `view` NULL if the lane has nothing to read. */
static struct error *reader_init(struct reader *reader, struct recording *recording, size_t lane)
{
    struct openmp_view *view = &recording->openmp.all.items[lane];
    *reader = (struct reader){recording, .writer = &recording->tracing->writer};
    TRY(thread_of_lane(recording, lane, &reader->thread));
    if (reader->thread == TRACE_NONE || view->trail.has_ended)
        return NULL;
    if (!view->trail.ring) {
        void *ring = mmap(NULL, OPENMP_RING_PART, PROT_READ | PROT_WRITE, MAP_SHARED,
                          recording->openmp.fd, (off_t)OPENMP_RING_AT(lane));
        if (ring == MAP_FAILED)
            return error_from_errno("cannot map a thread's OpenMP events");
        view->trail.ring = ring;
    }
    reader->view = view;
    reader->process = follow_process(recording, (pid_t)view->memory->pid);
    return NULL;
}

/* `present` was read before the ring, which may have had its end since. */
static void add_present(struct reader *reader, const struct openmp_present *present, uint64_t until)
{
    const struct openmp_view *view = reader->view;
    const bool waits = view->trail.open.count && present->place.state == OPENMP_WAIT &&
                       present->place.row < view->constructs.count &&
                       view->trail.ticks <= present->since && present->since < until;
    if (waits && present->is_over) {
        add_wait(reader, present->since, present->closing.ended, present->place.row, false);
        leave(reader, present->closing.ended);
    }
    /* A process can die in a region. */
    const uint64_t left = reader->process ? until : MIN(until, view->alive_ticks);
    if (waits && !present->is_over)
        add_wait(reader, present->since, MAX(left, present->since), present->place.row, true);
    for (size_t depth = view->trail.open.count; depth--;) {
        struct traced_region region = view->trail.open.items[depth];
        region.left = MAX(left, MAX(view->trail.ticks, waits ? present->since : 0));
        if (region.entered < until)
            add_region(reader, region, true);
    }
}

/* With an `until` other than 0, also what is under way up to then. */
static struct error *read_lanes(struct recording *recording, uint64_t until)
{
    struct openmp_lanes *lanes = &recording->openmp;
    AUTO(buffer) struct buffer bytes = {0};
    /* Views must not move while one is read. */
    TRY(openmp_views_reserve(&lanes->all, lanes->most));
    TRY(map_new_lanes(lanes));
    for (size_t lane = 0; lane < lanes->all.count; lane++) {
        turns_check();
        struct reader reader;
        TRY(reader_init(&reader, recording, lane));
        if (!reader.view)
            continue;
        const struct openmp_present present =
            until ? openmp_lanes_present(lanes, reader.view->memory) : (struct openmp_present){0};
        TRY(read_ring(&reader, &bytes));
        if (until)
            add_present(&reader, &present, until);
    }
    return NULL;
}

struct error *openmp_trace_take(struct recording *recording)
{
    return read_lanes(recording, 0);
}

struct error *openmp_trace_settle(struct recording *recording, uint64_t until)
{
    return read_lanes(recording, until);
}
