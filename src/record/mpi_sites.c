#include "record/mpi_sites.h"

#include "probe/regions/shared.h"
#include "record/follow.h"
#include "record/mpi_meetings.h"
#include "record/mpi_stretches.h"

/* A lane can be seen a little before its thread is. */
#define MOST_SEARCHES 8

/* Its own thread's record, or else its process's first, or else the rank's. */
static void choose_record(const struct recording *recording, struct lane *lane, pid_t pid)
{
    const struct rank_threads *records = &recording->rank.threads;
    const pid_t tid = (pid_t)lane->memory->tid;
    lane->record = 0;
    for (size_t i = records->count; i-- > 0 && !lane->own_record;) {
        if (records->items[i].pid == (uint64_t)pid) {
            lane->record = i;
            lane->own_record = records->items[i].tid == (uint64_t)tid;
        }
    }
    vector_for_each (thread, &recording->threads) {
        if ((*thread)->tid == tid) {
            lane->record = (*thread)->index;
            lane->own_record = true;
        }
    }
}

/* `*reloaded` keeps a lane of odd addresses from having the mappings read for each. */
static struct error *frame_of_call(struct recording *recording, struct process *process,
                                   uint64_t return_address, bool *reloaded, uint32_t *frame)
{
    struct site site = {0};
    if (process && return_address &&
        !address_space_locate(&process->space, return_address - 1, &site) && !*reloaded) {
        *reloaded = true;
        TRY(address_space_reload(&process->space, &recording->modules, process->pid));
        address_space_locate(&process->space, return_address - 1, &site);
    }
    return call_tree_frame(&recording->tree, site, frame);
}

static struct error *add_site(struct recording *recording, struct site_name name, uint32_t kind,
                              struct lane *lane)
{
    struct rank_sites *sites = &recording->rank.mpi.sites;
    struct site_names_entry *entry;
    TRY(site_names_insert(&recording->lanes.names, name, &entry));
    size_t index = (size_t)(entry - recording->lanes.names.items);
    if (index == sites->count) {
        struct rank_site site = {NULL, kind < CALL_KIND_COUNT ? kind : CALL_OTHER, name.frame};
        TRY(rank_sites_push(sites, site));
        TRY(text_set(&sites->items[index].function, "%s", name.function));
    }
    return u32_vector_push(&lane->sites, (uint32_t)index);
}

struct error *mpi_sites_read(struct recording *recording, struct lane *lane)
{
    const size_t claimed = lane->memory->site_count, count = MIN(claimed, PROBE_MAX_SITES);
    struct process *process = follow_process(recording, (pid_t)lane->memory->pid);
    for (bool reloaded = false; lane->sites.count < count;) {
        const struct probe_site *site = &lane->memory->sites[lane->sites.count];
        struct site_name name = {0};
        memccpy(name.function, site->function, 0, sizeof name.function - 1);
        TRY(frame_of_call(recording, process, regions_address_in(site->return_address), &reloaded,
                          &name.frame));
        TRY(add_site(recording, name, site->kind, lane));
    }
    return NULL;
}

struct error *mpi_sites_catch_up(struct recording *recording)
{
    if (!recording->lanes.header)
        return NULL;
    TRY(lanes_refresh(&recording->lanes));
    vector_for_each (lane, &recording->lanes.all) {
        const pid_t pid = (pid_t)lane->memory->pid;
        /* In this order, so that each has what it refers to. */
        const uint64_t meetings = lane->memory->meeting_count;
        const uint64_t stretches = lane->memory->stretch_count;
        if (!pid)
            continue;
        if (!lane->own_record && lane->searches++ < MOST_SEARCHES)
            choose_record(recording, lane, pid);
        TRY(mpi_sites_read(recording, lane));
        TRY(mpi_stretches_read(recording, lane, stretches));
        TRY(mpi_meetings_read(recording, lane, meetings));
    }
    return NULL;
}
