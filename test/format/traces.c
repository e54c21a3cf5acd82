#include "traces.h"

#include <sys/mman.h>
#include <zlib.h>

#include "base/scope.h"

#define THREADS 3
#define NAMES 200 /* of each kind */

static void must(struct error *error)
{
    if (error)
        abort();
}

static uint32_t below(uint64_t *random, uint64_t bound)
{
    return (uint32_t)random_below(random, bound);
}

/* Of any size, from one byte of a file's to many. */
static uint64_t any_size(uint64_t *random)
{
    return 1 + random_below(random, UINT64_C(1) << below(random, 44));
}

static void fill_names(uint64_t *random, uint32_t count, struct rank *names)
{
    must(rank_init(names));
    must(text_set(&names->info.host, "host\n%u", below(random, 100)));
    names->info.rank = names->mpi.world_rank = below(random, 1000);
    names->mpi.world_size = 1000;
    must(rank_modules_resize(&names->modules, count));
    must(rank_sites_resize(&names->mpi.sites, count));
    for (uint32_t i = 0; i < count; i++) {
        must(text_set(&names->modules.items[i].path, "/lib/%u", i));
        must(text_set(&names->modules.items[i].id, "%x", i));
        must(rank_frames_push(&names->frames, (struct rank_frame){i, any_size(random)}));
        must(rank_nodes_push(&names->nodes, (struct rank_node){below(random, i + 1), i + 1}));
        names->mpi.sites.items[i] = (struct rank_site){NULL, i % CALL_KIND_COUNT, i};
        must(text_set(&names->mpi.sites.items[i].function, "MPI_%u", i));
        must(rank_constructs_push(&names->openmp.constructs,
                                  (struct rank_construct){CONSTRUCT_REGION, i, 0, 1, 4, i, 0}));
    }
}

/* The threads take turns, so that operations have one order. Regions come in nested pairs. */
static void add_turn(uint64_t *random, struct rank_trace *trace, uint32_t index, uint32_t names)
{
    struct traced_thread *thread = &trace->threads.items[index];
    const uint64_t from = trace->until + any_size(random), to = from + any_size(random);
    const struct call_index call = {index, (uint32_t)thread->calls.count};
    must(traced_calls_push(&thread->calls, (struct traced_call){from, to, below(random, names),
                                                                1 + below(random, 2)}));
    must(traced_waits_push(&thread->waits, (struct traced_wait){from, to, below(random, names)}));
    must(traced_samples_push(&thread->samples,
                             (struct traced_sample){to, below(random, names), below(random, 9) & 15,
                                                    below(random, RANK_METRIC_COUNT) & 3}));
    for (uint64_t inset = 0; inset < 2; inset++)
        must(traced_regions_push(
            &thread->regions,
            (struct traced_region){from, to - inset, below(random, names), below(random, names),
                                   below(random, THREADS + 1) - 1, below(random, 3)}));
    trace->until = to;

    if (trace->operations.count) {
        struct traced_operation *earlier =
            &trace->operations.items[below(random, trace->operations.count)];
        earlier->ended = earlier->ended.call == TRACE_NONE ? call : earlier->ended;
    }
    struct traced_operation made = {
        .started = call, .ended = call, .peer = (int32_t)below(random, 4) - 2};
    made.part = (uint8_t)(1 + below(random, MEETING_PART_COUNT - 1));
    made.ended.call = below(random, 2) ? call.call : TRACE_NONE;
    made.communicator = below(random, trace->communicators.count + 1) - 1;
    made.sent = below(random, 2) ? 8 : any_size(random);
    made.received = made.sent / 2;
    made.tag = (int32_t)below(random, 3) - 1;
    made.is_cancelled = !below(random, 10);
    must(traced_operations_push(&trace->operations, made));
}

struct rank_trace random_trace(uint64_t seed, uint32_t length)
{
    struct rank_trace trace = {.ending = seed % 4, .is_unmatched = seed & 4, .is_paused = seed & 8};
    const uint32_t names = MIN(length + 1, NAMES);
    if (trace.ending == TRACE_STOPPED)
        must(text_set(&trace.reason, "a reason"));
    if (seed % 3)
        must(text_set(&trace.filter, "a filter"));
    fill_names(&seed, names, &trace.names);
    must(traced_threads_resize(&trace.threads, THREADS));
    for (uint32_t i = 0; i < THREADS; i++) {
        trace.threads.items[i].tid = trace.threads.items[i].pid = 7 + i / 2;
        must(trace_beacons_push(&trace.beacons, (struct trace_beacon){i, 10 + i, any_size(&seed)}));
        must(traced_communicators_push(&trace.communicators,
                                       (struct traced_communicator){1 + i, 9, i, i == 1, i == 2}));
    }
    for (uint32_t i = 0; i < THREADS * length; i++)
        add_turn(&seed, &trace, i % THREADS, names);
    return trace;
}

struct buffer trace_bytes(const struct rank_trace *trace)
{
    AUTO_CLOSE int fd = memfd_create("trace", 0);
    AUTO_FREE char *path = NULL;
    struct buffer bytes = {0};
    must(rank_trace_write(fd, trace));
    must(text_set(&path, "/proc/self/fd/%d", fd));
    must(buffer_add_file(&bytes, path, SIZE_MAX));
    return bytes;
}

struct error *trace_parse(const void *bytes, size_t size, struct rank_trace *trace)
{
    /* As in a pack, it has neighbours. */
    AUTO_CLOSE int fd = memfd_create("trace", 0);
    if (pwrite(fd, bytes, size, 5) != (ssize_t)size || pwrite(fd, "MARK", 4, (off_t)size + 5) != 4)
        abort();
    uint64_t memory;
    error_free(rank_trace_measure(fd, 5, size, &memory));
    return rank_trace_read(fd, 5, size, trace);
}

void forge_trace_chunk(struct buffer *file, const char *tag, uint32_t flags, const void *payload,
                       size_t size)
{
    const size_t start = file->size;
    buffer_add(file, tag, 4);
    buffer_add_unsigned(file, flags, 4);
    buffer_add_unsigned(file, size, 4);
    buffer_add(file, payload, size);
    buffer_add_unsigned(file, crc32_z(0, file->bytes + start, file->size - start), 4);
}

#define SAME(field) (a->field == b->field)
#define SAME_TEXT(field) (a->field && b->field ? !strcmp(a->field, b->field) : SAME(field))
#define ALL(list, condition)                                                                       \
    for (size_t i = 0; i < a->list.count || !SAME(list.count); i++)                                \
        if (!SAME(list.count) || !(condition))                                                     \
    return false
/* The first `size` bytes of each item, which leaves out any padding. */
#define ALL_BYTES(list, size) ALL(list, !memcmp(&a->list.items[i], &b->list.items[i], size))

static bool names_equal(const struct rank *a, const struct rank *b)
{
    ALL(modules, SAME_TEXT(modules.items[i].path) && SAME_TEXT(modules.items[i].id));
    ALL(frames, SAME(frames.items[i].module) && SAME(frames.items[i].address));
    ALL_BYTES(nodes, sizeof(struct rank_node));
    ALL(mpi.sites, SAME_TEXT(mpi.sites.items[i].function) && SAME(mpi.sites.items[i].kind) &&
                       SAME(mpi.sites.items[i].frame));
    ALL_BYTES(openmp.constructs, sizeof(struct rank_construct));
    return SAME(info.rank) && SAME_TEXT(info.host) && SAME(mpi.world_rank) && SAME(mpi.world_size);
}

static bool threads_equal(const struct traced_thread *a, const struct traced_thread *b)
{
    ALL_BYTES(calls, sizeof(struct traced_call));
    ALL_BYTES(regions, sizeof(struct traced_region));
    ALL_BYTES(waits, offsetof(struct traced_wait, construct) + 4);
    ALL_BYTES(samples, sizeof(struct traced_sample));
    return SAME(pid) && SAME(tid);
}

bool traces_equal(const struct rank_trace *a, const struct rank_trace *b)
{
    ALL(threads, threads_equal(&a->threads.items[i], &b->threads.items[i]));
    ALL_BYTES(beacons, sizeof(struct trace_beacon));
    ALL_BYTES(communicators, offsetof(struct traced_communicator, is_window) + 1);
    ALL_BYTES(operations, offsetof(struct traced_operation, is_cancelled) + 1);
    return names_equal(&a->names, &b->names) && SAME(until) && SAME(ending) && SAME_TEXT(reason) &&
           SAME_TEXT(filter) && SAME(is_unmatched) && SAME(is_paused);
}

#define EACH(list, condition)                                                                      \
    vector_for_each (it, list)                                                                     \
        if (!(condition))                                                                          \
    return false
#define FOLLOWS(list, earlier, later) (it == (list)->items || it[-1].earlier <= it->later)

static bool thread_is_sound(const struct rank_trace *trace, const struct traced_thread *thread)
{
    const size_t constructs = trace->names.openmp.constructs.count,
                 nodes = trace->names.nodes.count;
    EACH(&thread->calls, it->site < trace->names.mpi.sites.count && it->repeats &&
                             it->entered <= it->left && FOLLOWS(&thread->calls, left, entered));
    EACH(&thread->waits, it->construct < constructs && it->entered <= it->left &&
                             FOLLOWS(&thread->waits, left, entered));
    EACH(&thread->regions, it->construct < constructs && it->node < nodes &&
                               it->opener + 1 <= trace->threads.count && it->entered <= it->left &&
                               FOLLOWS(&thread->regions, entered, entered));
    EACH(&thread->samples, it->node < nodes && it->metric < RANK_METRIC_COUNT &&
                               FOLLOWS(&thread->samples, time, time));
    return true;
}

static bool is_call(const struct rank_trace *trace, struct call_index index)
{
    return index.thread < trace->threads.count &&
           index.call < trace->threads.items[index.thread].calls.count;
}

bool trace_is_sound(const struct rank_trace *trace)
{
    const struct rank *names = &trace->names;
    const size_t frames = names->frames.count;
    EACH(&names->frames, it == names->frames.items || it->module < names->modules.count);
    EACH(&names->nodes, it->frame < frames && it->parent < MAX(it - names->nodes.items, 1));
    EACH(&names->mpi.sites, it->function && it->frame < frames && it->kind < CALL_KIND_COUNT);
    EACH(&names->openmp.constructs, it->frame < frames && it->body < frames);
    EACH(&trace->threads, thread_is_sound(trace, it));
    EACH(&trace->beacons, FOLLOWS(&trace->beacons, ticks, ticks - 1));
    EACH(&trace->operations, is_call(trace, it->started) && it->part < MEETING_PART_COUNT &&
                                 (it->ended.call == TRACE_NONE || is_call(trace, it->ended)) &&
                                 it->communicator + 1 <= trace->communicators.count);
    return trace->beacons.count >= 2 && names->info.host;
}
