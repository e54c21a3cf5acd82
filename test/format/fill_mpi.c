/* Made-up content for the MPIC and MEET chunks. */
#include "fill.h"

static void fill_traffic(uint64_t *seed, uint64_t scale, size_t kinds, int32_t least_key,
                         size_t keys, struct rank_traffic_list *list)
{
    need(rank_traffic_list_resize(list, random_below(seed, scale + 1)));
    vector_for_each (row, list) {
        row->kind = any_index(seed, kinds);
        row->key = least_key + (int32_t)any_index(seed, keys);
        row->messages = any_number(seed);
        row->bytes = any_number(seed);
    }
}

static void fill_thread_mpi(uint64_t *seed, uint64_t scale, const struct rank *rank,
                            struct rank_thread_mpi *mpi)
{
    need(rank_call_list_resize(&mpi->calls, random_below(seed, scale + 1)));
    vector_for_each (row, &mpi->calls) {
        row->site = any_index(seed, rank->mpi.sites.count);
        uint64_t *numbers[] = {&row->calls,  &row->ns,         &row->min_ns,
                               &row->max_ns, &row->bytes_sent, &row->bytes_received};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            *numbers[i] = any_number(seed);
    }
    fill_traffic(seed, scale, TRAFFIC_KIND_COUNT, 0, SIZE_CLASS_COUNT, &mpi->sizes);
    fill_traffic(seed, scale, FLOW_COUNT, PEER_OTHER, 100, &mpi->peers);

    struct rank_position *position = &mpi->position;
    position->whereabouts = any_index(seed, RANK_WHEREABOUTS_COUNT);
    position->site = any_index(seed, rank->mpi.sites.count);
    position->node = any_index(seed, rank->nodes.count);
    position->since_ns = any_number(seed);
    position->awaited_count = any_number(seed);
    need(rank_awaited_resize(&position->awaited, random_below(seed, 3)));
    vector_for_each (awaited, &position->awaited) {
        awaited->communicator = any_number(seed);
        awaited->sequence = any_number(seed);
        awaited->kind = any_index(seed, AWAITED_KIND_COUNT);
        awaited->peer = PEER_ANY + (int32_t)any_index(seed, 9);
        awaited->tag = (int32_t)any_number(seed);
    }
}

static void fill_stretches(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    struct rank_meetings *all = &rank->meetings;
    need(rank_stretch_list_resize(&all->stretches, 1 + random_below(seed, scale)));
    vector_for_each (row, &all->stretches) {
        row->thread = any_index(seed, rank->threads.count);
        row->site = any_index(seed, rank->mpi.sites.count);
        row->count = any_number(seed);
        row->time = any_number(seed);
    }
    need(rank_stretch_hits_resize(&all->hits, random_below(seed, scale + 1)));
    vector_for_each (hit, &all->hits) {
        hit->stretches = any_index(seed, all->stretches.count);
        hit->node = any_index(seed, rank->nodes.count);
        hit->metric = any_index(seed, RANK_METRIC_COUNT);
        hit->samples = any_number(seed);
        hit->value = any_number(seed);
    }
}

static void fill_meeting(uint64_t *seed, const struct rank *rank, struct rank_meeting *meeting)
{
    uint32_t *narrow[] = {&meeting->part, &meeting->members, &meeting->number, &meeting->operations,
                          &meeting->roughness};
    uint64_t *wide[] = {&meeting->partner, &meeting->left, &meeting->lasted, &meeting->posted,
                        &meeting->interval};
    for (size_t i = 0; i < COUNT_OF(narrow); i++)
        *narrow[i] = (uint32_t)any_number(seed);
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        *wide[i] = any_number(seed);
    meeting->thread = any_index(seed, rank->threads.count);
    meeting->site = any_index(seed, rank->mpi.sites.count);
    meeting->size_class = any_index(seed, SIZE_CLASS_COUNT);
    meeting->steps = any_index(seed, 3);
    meeting->steps_after_start = any_index(seed, meeting->steps + 1);
}

static void fill_meetings(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    struct rank_meetings *all = &rank->meetings;
    if (!rank->threads.count || !random_below(seed, 4) || !(all->beats_per_ks = any_number(seed)))
        return;
    all->started = any_number(seed);
    all->threshold = any_number(seed);
    all->unnumbered = any_index(seed, 2);
    fill_stretches(seed, scale, rank);
    need(rank_meeting_list_resize(&all->list, random_below(seed, scale + 1)));
    vector_for_each (meeting, &all->list) {
        fill_meeting(seed, rank, meeting);
        need(rank_steps_resize(&all->steps, all->steps.count + meeting->steps));
    }
    vector_for_each (step, &all->steps) {
        step->stretches = any_index(seed, all->stretches.count);
        step->count = (uint32_t)any_number(seed);
        step->outside = (uint32_t)any_number(seed);
        step->inside = (uint32_t)any_number(seed);
    }
}

void fill_mpi(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    struct rank_mpi *mpi = &rank->mpi;
    if (!(mpi->probe = any_index(seed, RANK_PROBE_COUNT)))
        return;
    mpi->world_size = 1 + any_index(seed, RANK_MAX_RANKS);
    mpi->world_rank = any_index(seed, mpi->world_size);
    mpi->paused = any_index(seed, 2);
    mpi->finalized = any_index(seed, 2);
    mpi->uncounted_calls = any_number(seed);
    mpi->unmeasured_calls = any_number(seed);
    mpi->open_receives = any_number(seed);
    mpi->detail = any_text(seed);
    need(rank_sites_resize(&mpi->sites, 1 + random_below(seed, scale)));
    vector_for_each (site, &mpi->sites) {
        site->function = any_text(seed);
        site->kind = any_index(seed, CALL_KIND_COUNT);
        site->frame = any_index(seed, rank->frames.count);
    }
    need(rank_communicators_resize(&mpi->communicators, random_below(seed, 3)));
    vector_for_each (communicator, &mpi->communicators) {
        communicator->id = any_number(seed);
        communicator->size = any_number(seed);
        communicator->collectives = any_number(seed);
    }
    vector_for_each (thread, &rank->threads)
        fill_thread_mpi(seed, scale, rank, &thread->mpi);
    fill_meetings(seed, scale, rank);
}
