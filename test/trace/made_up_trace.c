#include "made_up_trace.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "format/folder.h"

#define PID 100
#define BOOTED (5000 * SECOND) /* the ticks at the launch's start; each is a nanosecond */

static struct {
    struct rank_trace trace;
    uint32_t thread, communicator;
    struct u32_vector sequences;
    clock_reading *reading;
    const void *context;
} made;

static struct {
    struct launch launch;
    struct profile profile;
    struct trace trace;
} loaded;

static void forget_made(void)
{
    rank_trace_deinit(&made.trace);
    u32_vector_deinit(&made.sequences);
    memset(&made, 0, sizeof made);
}

static void forget_loaded(void)
{
    trace_deinit(&loaded.trace);
    profile_deinit(&loaded.profile);
    launch_deinit(&loaded.launch);
    memset(&loaded, 0, sizeof loaded);
}

int made_up_trace_end(void **state)
{
    forget_made();
    forget_loaded();
    return made_up_end(state);
}

static uint64_t shown_at(double time)
{
    return (uint64_t)llround((made.reading ? made.reading(time, made.context) : time) * 1e9);
}

/* Hosts whose calendars differ were also started at different times. */
static uint64_t ticks_at(double time)
{
    return BOOTED + shown_at(0) + shown_at(time);
}

static void set_beacons(void)
{
    struct rank_info *info = &current_rank()->info;
    const double times[] = {0, seconds_of(info->wall_ns)};
    made.trace.beacons.count = 0;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        const uint64_t ticks = made.trace.until = ticks_at(times[i]);
        assert_ok(trace_beacons_push(
            &made.trace.beacons,
            (struct trace_beacon){ticks, ticks, MADE_UP_START + shown_at(times[i])}));
    }
    info->started_unix_ns = MADE_UP_START + shown_at(0);
}

void set_clock(clock_reading *reading, const void *context)
{
    made.reading = reading;
    made.context = context;
    set_beacons();
}

struct rank_trace *start_traced_rank(uint32_t number, uint32_t ranks, double wall, const char *host)
{
    forget_made();
    struct rank *rank = start_rank(number, ranks, wall);
    assert_ok(text_set(&rank->info.host, "%s", host));
    rank->mpi = (struct rank_mpi){
        .probe = RANK_PROBE_COUNTED, .world_rank = number, .world_size = ranks, .finalized = 1};
    made.trace.ending = TRACE_COMPLETE;
    set_beacons();
    on_thread(0);
    on_new_communicator(1, ranks, number);
    return &made.trace;
}

struct rank_trace *current_trace(void)
{
    return &made.trace;
}

void on_thread(uint32_t thread)
{
    if ((made.thread = thread) < made.trace.threads.count)
        return;
    assert_int_equal(thread, made.trace.threads.count);
    start_thread(PID, PID + thread, 0, seconds_of(current_rank()->info.wall_ns));
    assert_ok(traced_threads_push(&made.trace.threads,
                                  (struct traced_thread){.pid = PID, .tid = PID + thread}));
}

static struct traced_thread *events(void)
{
    return &made.trace.threads.items[made.thread];
}

uint32_t on_new_communicator(uint64_t id, uint32_t size, uint32_t rank)
{
    assert_ok(traced_communicators_push(
        &made.trace.communicators,
        (struct traced_communicator){.id = id, .size = size, .rank = rank}));
    assert_ok(u32_vector_push(&made.sequences, 0));
    return made.communicator = (uint32_t)made.sequences.count - 1;
}

void on_communicator(uint32_t index)
{
    made.communicator = index;
}

static void set_kind(struct call_index call, enum call_kind kind)
{
    const uint32_t site = made.trace.threads.items[call.thread].calls.items[call.call].site;
    current_rank()->mpi.sites.items[site].kind = kind;
}

struct call_index traced_call(const char *function, const char *frame, double entered, double left)
{
    assert_ok(
        traced_calls_push(&events()->calls, (struct traced_call){ticks_at(entered), ticks_at(left),
                                                                 site_at(function, frame), 1}));
    const struct call_index call = {made.thread, (uint32_t)events()->calls.count - 1};
    if (!strcmp(function, "MPI_Init") || !strcmp(function, "MPI_Finalize"))
        set_kind(call, CALL_LIFETIME);
    else if (text_starts_with(function, "MPI_Wait") || text_starts_with(function, "MPI_Test"))
        set_kind(call, CALL_POINT_TO_POINT);
    return call;
}

struct traced_operation *operation_at(uint32_t operation)
{
    return &made.trace.operations.items[operation];
}

static uint32_t post(struct call_index call, struct traced_operation operation)
{
    operation.started = call;
    operation.ended = (struct call_index){0, TRACE_NONE};
    operation.communicator = made.communicator;
    assert_ok(traced_operations_push(&made.trace.operations, operation));
    return (uint32_t)made.trace.operations.count - 1;
}

uint32_t post_message(struct call_index call, enum meeting_part part, int32_t peer, int32_t tag,
                      uint64_t bytes)
{
    set_kind(call, CALL_POINT_TO_POINT);
    return post(call, (struct traced_operation){.part = (uint8_t)part,
                                                .peer = peer,
                                                .tag = tag,
                                                .sent = part == MEETING_SEND ? bytes : 0,
                                                .received = part == MEETING_SEND ? 0 : bytes});
}

uint32_t post_collective(struct call_index call, enum meeting_part part, int32_t root,
                         uint64_t bytes)
{
    const uint32_t site = made.trace.threads.items[call.thread].calls.items[call.call].site;
    if (current_rank()->mpi.sites.items[site].kind != CALL_LIFETIME)
        set_kind(call, CALL_COLLECTIVE);
    return post(call,
                (struct traced_operation){.part = (uint8_t)part,
                                          .peer = root,
                                          .sequence = ++made.sequences.items[made.communicator],
                                          .sent = part == MEETING_SPREAD_LEAF ? 0 : bytes,
                                          .received = part == MEETING_COLLECT_LEAF ? 0 : bytes});
}

void complete(uint32_t operation, struct call_index call)
{
    operation_at(operation)->ended = call;
}

static uint32_t blocking(uint32_t operation)
{
    complete(operation, operation_at(operation)->started);
    return operation;
}

uint32_t traced_send(const char *frame, int32_t peer, int32_t tag, uint64_t bytes, double entered,
                     double left)
{
    const struct call_index call = traced_call("MPI_Send", frame, entered, left);
    return blocking(post_message(call, MEETING_SEND, peer, tag, bytes));
}

uint32_t traced_receive(const char *frame, int32_t peer, int32_t tag, uint64_t bytes,
                        double entered, double left)
{
    const struct call_index call = traced_call("MPI_Recv", frame, entered, left);
    return blocking(post_message(call, MEETING_RECEIVE, peer, tag, bytes));
}

uint32_t traced_collective(const char *function, const char *frame, enum meeting_part part,
                           int32_t root, uint64_t bytes, double entered, double left)
{
    return blocking(
        post_collective(traced_call(function, frame, entered, left), part, root, bytes));
}

uint32_t traced_construct(enum construct_kind kind, const char *frame, uint32_t region)
{
    struct rank_constructs *constructs = &current_rank()->openmp.constructs;
    const uint32_t index = (uint32_t)constructs->count;
    const struct rank_construct construct = {.kind = kind,
                                             .frame = frame_at(frame),
                                             .region =
                                                 region == RANK_NO_CONSTRUCT ? index : region};
    assert_ok(rank_constructs_push(constructs, construct));
    return index;
}

void traced_region(uint32_t construct, const char *path, uint32_t opener, uint32_t team,
                   double entered, double left)
{
    assert_ok(traced_regions_push(&events()->regions,
                                  (struct traced_region){ticks_at(entered), ticks_at(left),
                                                         construct, node_at(path), opener, team}));
}

void traced_wait(uint32_t construct, double entered, double left)
{
    assert_ok(traced_waits_push(
        &events()->waits, (struct traced_wait){ticks_at(entered), ticks_at(left), construct}));
}

void traced_sample(enum rank_metric metric, const char *path, double time, double value)
{
    struct rank_thread *thread = &current_rank()->threads.items[made.thread];
    const uint32_t node = node_at(path);
    const uint64_t ns = ns_of(value);
    assert_ok(traced_samples_push(
        &events()->samples,
        (struct traced_sample){ticks_at(time), node, ns / MICROSECOND & 0xfffffff, metric & 15}));
    assert_ok(rank_weights_push(&thread->weights, (struct rank_weight){node, metric, 1, ns}));
    thread->ledger.ns[metric] += ns;
}

static void total_calls(const struct traced_thread *traced, struct rank_thread *thread)
{
    uint64_t spent = 0;
    vector_for_each (call, &traced->calls) {
        const uint64_t ns = call->left - call->entered;
        assert_ok(rank_call_list_push(
            &thread->mpi.calls, (struct rank_calls){call->site, call->repeats, ns, ns, ns, 0, 0}));
    }
    rank_thread_mpi_merge(&thread->mpi);
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        spent += thread->ledger.ns[state];
    thread->ledger.ns[RANK_USER] += subtract_or_zero(thread->end_ns - thread->start_ns, spent);
}

void save_traced_rank(const char *launch)
{
    struct rank *rank = current_rank();
    for (size_t i = 0; i < MIN(made.trace.threads.count, rank->threads.count); i++)
        total_calls(&made.trace.threads.items[i], &rank->threads.items[i]);
    if (made.trace.filter) /* it has left out a call */
        rank->threads.items[0].mpi.calls.items[0].calls++;
    AUTO_FREE char *path = NULL;
    assert_ok(text_set(&path, FOLDER_DEFAULT "/%s", launch));
    mkdir(path, 0700);
    assert_ok(text_set(&path, "%s/" FOLDER_TRACE_FORMAT, path, (unsigned)rank->info.rank));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    struct rank_trace whole = made.trace;
    whole.names = *rank;
    assert_ok(rank_trace_write(fd, &whole));
    save_rank(launch);
    forget_made();
}

struct error *try_load_trace(const struct selection *selection, const struct trace **trace)
{
    static const struct selection everything;
    forget_loaded();
    *trace = &loaded.trace;
    TRY(launch_find(FOLDER_DEFAULT, &loaded.launch));
    TRY(profile_open(&loaded.profile, &loaded.launch, selection ? selection : &everything,
                     (struct needs){.timeline = true, .every_rank = true}));
    for (const struct slice *slice;;) {
        TRY(profile_next(&loaded.profile, &slice));
        if (!slice)
            break;
        TRY(trace_add(&loaded.trace, &loaded.profile, slice));
    }
    TRY(profile_conclude(&loaded.profile));
    return trace_conclude(&loaded.trace, &loaded.profile);
}

const struct trace *load_trace(const struct selection *selection)
{
    const struct trace *trace;
    assert_ok(try_load_trace(selection, &trace));
    return trace;
}

const struct profile *trace_profile(void)
{
    return &loaded.profile;
}

bool trace_warned_of(const char *words)
{
    vector_for_each (warning, &loaded.profile.quality.warnings)
        if (strstr(*warning, words))
            return true;
    return false;
}
