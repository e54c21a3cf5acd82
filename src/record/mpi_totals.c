#include "record/mpi_totals.h"

#include "base/scope.h"
#include "record/mpi_meetings.h"
#include "record/mpi_position.h"
#include "record/mpi_sites.h"
#include "record/regions/pauses.h"
#include "record/regions/regions.h"

static struct error *note_failure(struct rank_mpi *mpi, const char *message)
{
    mpi->probe = RANK_PROBE_FAILED;
    return text_set(&mpi->detail, "%s", message);
}

struct error *mpi_totals_begin(struct recording *recording, const struct preload *preload)
{
    struct rank_mpi *mpi = &recording->rank.mpi;
    mpi->probe = preload->mpi.variable ? RANK_PROBE_IDLE : RANK_PROBE_OFF;
    if (preload->mpi.is_wanted && !preload->mpi.variable)
        return note_failure(mpi, preload->failure->message);
    AUTO_ERROR struct error *error =
        preload->mpi.variable ? lanes_init(&recording->lanes, preload->mpi.fd) : NULL;
    return error ? note_failure(mpi, error->message) : NULL;
}

void mpi_note_world(const struct probe_header *header, struct rank_mpi *mpi)
{
    const uint32_t size = header->world_size;
    atomic_thread_fence(memory_order_acquire);
    const uint32_t rank = header->world_rank;
    if (rank < size && size <= RANK_MAX_RANKS && !(header->news & PROBE_SEVERAL_RANKS)) {
        mpi->world_rank = rank;
        mpi->world_size = size;
    }
}

static struct error *settle_header(const struct probe_header *header, struct rank_mpi *mpi)
{
    const uint32_t news = header->news;
    if (news & PROBE_SEVERAL_RANKS)
        return note_failure(mpi, PRELOAD_WRONG_ORDER);
    /* A program can be linked to MPI and never call it. */
    mpi->probe = news & PROBE_COUNTING && header->lanes ? RANK_PROBE_COUNTED
                 : news & PROBE_UNKNOWN_ABI             ? RANK_PROBE_UNKNOWN_ABI
                 : news & PROBE_LOADED                  ? RANK_PROBE_IDLE
                                                        : RANK_PROBE_NOT_LOADED;
    mpi_note_world(header, mpi);
    mpi->paused = !!(news & PROBE_PAUSED);
    mpi->finalized = !!(news & PROBE_FINALIZED);
    mpi->uncounted_calls = header->uncounted_calls;
    mpi->unmeasured_calls = header->unmeasured_calls;

    mpi->communicators.count = 0;
    for (size_t i = 0, used = header->communicators; i < MIN(used, PROBE_MAX_COMMUNICATORS); i++) {
        const struct probe_communicator *live = &header->communicator[i];
        struct rank_communicator copy = {live->id, live->size, live->collectives};
        if (copy.id && copy.id == live->id)
            TRY(rank_communicators_push(&mpi->communicators, copy));
    }
    return text_set(&mpi->detail, "%.*s", (int)sizeof header->library, header->library);
}

/* The sites beyond a full table have lost their contexts too. */
static struct error *settle_in_region(struct recording *recording, uint64_t marked,
                                      const struct rank_thread *record, struct rank_calls calls)
{
    struct rank *rank = &recording->rank;
    struct rank_region_calls row = {(uint32_t)(record - rank->threads.items), .calls = calls};
    if (!marked || regions_context_in(marked) == REGIONS_MIXED)
        rank->regions.overflows |= REGIONS_TOO_MANY_SITES;
    TRY(regions_number(recording, regions_context_in(marked), &row.context));
    return row.context ? rank_region_call_list_push(&rank->regions.calls, row) : NULL;
}

static struct error *settle_calls(struct recording *recording, const struct lane *lane,
                                  const struct probe_position *position, struct rank_thread *record)
{
    const struct lanes *lanes = &recording->lanes;
    const uint64_t now = lanes->last.ns - recording->epoch.monotonic_ns;
    for (uint32_t i = 0; i < lane->sites.count; i++) {
        const struct probe_site site = lane->memory->sites[i];
        const bool returned = site.min_ticks != UINT64_MAX;
        struct rank_calls row = {lane->sites.items[i],
                                 site.calls,
                                 lanes_duration(lanes, site.ticks),
                                 returned ? lanes_duration(lanes, site.min_ticks) : 0,
                                 lanes_duration(lanes, site.max_ticks),
                                 site.bytes_sent,
                                 site.bytes_received};
        /* Unless it has returned since the position was read, and is in the site's time. */
        if (position->entered && position->site == i + 1 &&
            position->paused != PROBE_PAUSED_BY_MPI &&
            lane->memory->position.entered == position->entered) {
            uint64_t so_far = subtract_or_zero(lanes_age(lanes, position->entered),
                                               subtract_or_zero(now, record->end_ns));
            so_far = pauses_recorded_ns(recording, subtract_or_zero(record->end_ns, so_far),
                                        record->end_ns);
            row.calls += position->paused && so_far;
            row.ns += so_far;
            row.min_ns = returned ? row.min_ns : so_far;
            row.max_ns = MAX(row.max_ns, so_far);
        }
        if (!row.calls)
            continue;
        TRY(rank_call_list_push(&record->mpi.calls, row));
        TRY(settle_in_region(recording, site.return_address, record, row));
    }
    return NULL;
}

static struct error *settle_traffic(const struct probe_lane *lane, struct rank_thread_mpi *mpi)
{
    for (uint32_t kind = 0; kind < TRAFFIC_KIND_COUNT; kind++) {
        for (int32_t size = 0; size < SIZE_CLASS_COUNT; size++) {
            struct probe_traffic traffic = lane->sizes[kind][size];
            if (traffic.messages)
                TRY(rank_traffic_list_push(
                    &mpi->sizes,
                    (struct rank_traffic){kind, size, traffic.messages, traffic.bytes}));
        }
    }
    for (size_t i = 0, count = lane->peer_count; i < MIN(count, PROBE_MAX_PEERS); i++) {
        struct probe_peer peer = lane->peers[i];
        const int32_t rank = probe_peer_rank(&peer);
        if (peer.traffic.messages)
            TRY(rank_traffic_list_push(
                &mpi->peers, (struct rank_traffic){probe_peer_flow(&peer),
                                                   rank < RANK_MAX_RANKS ? rank : PEER_OTHER,
                                                   peer.traffic.messages, peer.traffic.bytes}));
    }
    return NULL;
}

static struct error *settle_lane(struct recording *recording, const struct lane *lane)
{
    struct rank_threads *records = &recording->rank.threads;
    struct rank_thread *record = &records->items[lane->record < records->count ? lane->record : 0];
    struct probe_position position;
    lane_position(lane, &position);
    TRY(mpi_position_settle(recording, lane, &position, record));
    TRY(settle_calls(recording, lane, &position, record));
    return settle_traffic(lane->memory, &record->mpi);
}

struct error *mpi_totals_settle(struct recording *recording)
{
    struct rank *rank = &recording->rank;
    if (!recording->lanes.header)
        return NULL;
    TRY(mpi_sites_catch_up(recording));
    TRY(settle_header(recording->lanes.header, &rank->mpi));
    vector_for_each (thread, &rank->threads) {
        struct rank_thread_mpi *mpi = &thread->mpi;
        mpi->calls.count = mpi->sizes.count = mpi->peers.count = mpi->position.awaited.count = 0;
        mpi->position.whereabouts = RANK_BEFORE_MPI;
    }
    rank->regions.calls.count = 0;
    if (rank->mpi.probe != RANK_PROBE_COUNTED)
        return NULL;
    if (pauses_have_been(recording) && !(recording->lanes.header->news & PROBE_HEEDS_PAUSES))
        return note_failure(&rank->mpi, "another process paused the recording; call rankprof_pause "
                                        "in the one that calls MPI");
    rank->mpi.open_receives = 0;
    vector_for_each (lane, &recording->lanes.all) {
        TRY(settle_lane(recording, lane));
        rank->mpi.open_receives += (uint64_t)lane->memory->open_receives;
    }
    vector_for_each (thread, &rank->threads)
        rank_thread_mpi_merge(&thread->mpi);
    return mpi_meetings_settle(recording);
}
