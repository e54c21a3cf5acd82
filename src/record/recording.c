#include "record/recording.h"

#include <sys/epoll.h>

#include "base/scope.h"
#include "record/heap/totals.h"
#include "record/io/totals.h"
#include "record/regions/regions.h"
#include "record/tracing.h"

struct error *recording_create(struct notices *notices, struct recording **recording)
{
    struct recording *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    made->notices = notices;
    made->tree.rank = made->timeline.rank = &made->rank;
    recording_restart_clock(made);
    made->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    struct error *error =
        made->epoll_fd < 0 ? error_from_errno("epoll_create1") : rank_init(&made->rank);
    if (error)
        recording_destroy(made);
    else
        *recording = made;
    return error;
}

void recording_destroy(struct recording *recording)
{
    tracing_drop(recording, false);
    scope_close(&recording->epoll_fd);
    vector_for_each (fd, &recording->family_totals)
        scope_close(fd);
    descriptors_deinit(&recording->family_totals);
    lanes_deinit(&recording->lanes);
    openmp_lanes_deinit(&recording->openmp);
    regions_end_recording(recording);
    io_totals_end(recording);
    heap_totals_end(recording);
    process_vector_deinit(&recording->processes);
    thread_vector_deinit(&recording->threads);
    call_tree_deinit(&recording->tree);
    modules_deinit(&recording->modules);
    rank_deinit(&recording->rank);
    free(recording);
}

void recording_restart_clock(struct recording *recording)
{
    struct epoch *epoch = &recording->epoch;
    uint64_t offset = (uint64_t)procfs_monotonic_offset_ns();
    recording->rank.info.started_unix_ns = clock_read(CLOCK_REALTIME);
    epoch->boot_ns = clock_read(CLOCK_BOOTTIME);
    epoch->monotonic_ns = clock_read(CLOCK_MONOTONIC);
    epoch->perf_ns = epoch->monotonic_ns - offset;
}

struct error *recording_add(struct recording *recording, struct thread *thread, uint32_t node,
                            enum rank_metric metric, uint64_t time_ns, uint64_t value_ns)
{
    struct rank_thread *record = thread_record(recording, thread);
    struct weight_index_entry *entry;
    TRY(rank_weights_reserve(&record->weights, record->weights.count + 1));
    TRY(weight_index_insert(&thread->weights, (struct weight_key){node, metric}, &entry));
    size_t index = (size_t)(entry - thread->weights.items);
    if (index == record->weights.count)
        TRY(rank_weights_push(&record->weights, (struct rank_weight){node, metric, 0, 0}));
    if (node != RANK_ROOT_NODE)
        record->mpi.position.node = node;
    /* A look is dated to the middle of the gap before it. */
    uint64_t taken_ns = time_ns + (metric == RANK_BLOCKED ? value_ns / 2 : 0);
    const struct lane_sample sample = {recording->epoch.monotonic_ns + taken_ns, value_ns, node,
                                       metric};
    TRY(lanes_add_sample(&recording->lanes, thread->index, sample));
    tracing_add_sample(recording, thread->index, sample);
    record->weights.items[index].samples++;
    record->weights.items[index].value += value_ns;
    return timeline_add_moment(
        &recording->timeline, record,
        (struct rank_moment){time_ns / MILLISECOND, value_ns / MICROSECOND, node, metric});
}

struct error *recording_pass_over(struct recording *recording, struct thread *thread, uint32_t node,
                                  enum rank_metric metric, uint64_t time_ns, uint64_t value_ns)
{
    if (node != RANK_ROOT_NODE)
        thread_record(recording, thread)->mpi.position.node = node;
    return lanes_add_sample(&recording->lanes, thread->index,
                            (struct lane_sample){recording->epoch.monotonic_ns + time_ns, value_ns,
                                                 RANK_ROOT_NODE, metric});
}

struct error *recording_mend_maps(struct recording *recording, struct thread *thread, bool *again)
{
    struct process *process = thread->process;
    *again = !recording->walk.complete && thread->stacks.met_unmapped && process->suspect_maps;
    if (!*again)
        return NULL;
    process->suspect_maps = false;
    return address_space_reload(&process->space, &recording->modules, process->pid);
}
