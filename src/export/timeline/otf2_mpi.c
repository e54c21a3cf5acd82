/*
 * Messages and collectives as OTF2's events. Readers pair them by their order, so one is written
 * either with all its parties or with none. A communicator has only the ranks that are shown.
 */
#include "export/timeline/otf2_archive.h"

static bool name_collective(const struct trace *trace, const struct trace_rank *rank,
                            const struct traced_operation *operation, OTF2_CollectiveOp *name)
{
    return mpi_collective(&trace->sites.items[trace_call(rank, operation->started)->site], name);
}

/* Whether a request can be followed from its start to its end. Its id holds in one location. */
static bool has_request(const struct stage *stage, const struct trace_rank *rank,
                        const struct traced_operation *operation)
{
    return !operation_blocks(operation) && operation->started.thread == operation->ended.thread &&
           traffic_has_start(stage, rank, operation) && traffic_has_end(stage, rank, operation);
}

static bool has_part(const struct stage *stage, const struct trace_rank *rank,
                     const struct traced_operation *operation)
{
    if (!operation_blocks(operation))
        return OTF2_VERSION_MAJOR >= 3 && has_request(stage, rank, operation);
    return traffic_has_start(stage, rank, operation) && traffic_has_end(stage, rank, operation);
}

static struct error *add_member(struct archive *archive, uint32_t group, uint32_t seat)
{
    struct u32_vector *members = &archive->groups.items[group].value;
    struct otf2_group_ranks_entry *entry;
    TRY(otf2_group_ranks_insert(&archive->group_ranks, (struct group_seat){group, seat}, &entry));
    if (entry->value)
        return NULL;
    entry->value = (uint32_t)members->count + 1;
    return u32_vector_push(members, seat);
}

/* Of a rank in the world; TRACE_NONE unless it is traced and shown. */
static uint32_t seat_of(const struct stage *stage, uint32_t number)
{
    const struct trace_rank *rank = trace_find_rank(stage->trace, number);
    return rank && rank->is_traced ? stage->seats.items[rank - stage->trace->ranks.items]
                                   : TRACE_NONE;
}

static struct error *find_group(struct archive *archive, uint32_t communicator, uint32_t *group)
{
    size_t known = archive->groups.count;
    struct otf2_groups_entry *entry;
    TRY(otf2_groups_insert(&archive->groups, communicator, &entry));
    *group = (uint32_t)(entry - archive->groups.items);
    if (archive->groups.count == known || communicator == TRACE_NONE)
        return NULL;
    vector_for_each (member, &archive->stage->trace->communicators.items[communicator].members) {
        uint32_t seat = seat_of(archive->stage, *member);
        if (seat != TRACE_NONE)
            TRY(add_member(archive, *group, seat));
    }
    return NULL;
}

static struct error *prepare_meeting(struct archive *archive, uint32_t index)
{
    const struct stage *stage = archive->stage;
    const struct trace *trace = stage->trace;
    const struct trace_meeting *meeting = &trace->meetings.items[index];
    const struct trace_party *parties = &trace->parties.items[meeting->first];
    const struct traced_operation *first = traffic_operation(trace, parties[0]);
    const bool is_message = operation_is_message(first);
    if (is_message && traffic_whole_message(stage, &trace->ranks.items[parties[0].rank],
                                            parties[0].operation) == TRACE_NONE)
        return NULL;

    uint32_t present = 0, group;
    for (uint32_t i = 0; i < meeting->count && !is_message; i++) {
        const struct trace_rank *rank = &trace->ranks.items[parties[i].rank];
        const struct traced_operation *operation = traffic_operation(trace, parties[i]);
        OTF2_CollectiveOp name;
        if (stage->seats.items[parties[i].rank] == TRACE_NONE)
            continue;
        if (!has_part(stage, rank, operation) || !name_collective(trace, rank, operation, &name))
            return NULL;
        present++;
    }
    if (!is_message && !present)
        return NULL;

    TRY(find_group(archive, first->communicator, &group));
    if (!is_message && present < archive->groups.items[group].value.count)
        return NULL;
    for (uint32_t i = 0; i < meeting->count; i++)
        if (stage->seats.items[parties[i].rank] != TRACE_NONE)
            TRY(add_member(archive, group, stage->seats.items[parties[i].rank]));
    archive->meeting_groups.items[index] = group;
    return NULL;
}

struct error *mpi_prepare(struct archive *archive)
{
    const struct trace_meetings *meetings = &archive->stage->trace->meetings;
    TRY(u32_vector_resize(&archive->meeting_groups, meetings->count));
    for (uint32_t index = 0; index < meetings->count; index++) {
        archive->meeting_groups.items[index] = TRACE_NONE;
        if (meetings->items[index].count)
            TRY(prepare_meeting(archive, index));
    }
    return NULL;
}

static uint32_t rank_in(const struct archive *archive, uint32_t group, uint32_t seat)
{
    const struct otf2_group_ranks_entry *entry =
        otf2_group_ranks_find(&archive->group_ranks, (struct group_seat){group, seat});
    return entry ? entry->value - 1 : OTF2_UNDEFINED_UINT32;
}

/* A message whose request cannot be followed is written as a blocking one. */
static OTF2_ErrorCode write_message(const struct archive *archive, OTF2_EvtWriter *writer,
                                    uint64_t time, struct trace_party party, bool is_end)
{
    const struct trace *trace = archive->stage->trace;
    const struct trace_rank *rank = &trace->ranks.items[party.rank];
    const struct traced_operation *own = traffic_operation(trace, party);
    const uint32_t meeting = rank->meetings.items[party.operation], id = party.operation;
    const bool sends = own->part == MEETING_SEND, waits = has_request(archive->stage, rank, own);
    if (sends == is_end)
        return !waits  ? OTF2_SUCCESS
               : sends ? OTF2_EvtWriter_MpiIsendComplete(writer, NULL, time, id)
                       : OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, time, id);

    const uint32_t group = archive->meeting_groups.items[meeting], tag = (uint32_t)own->tag;
    struct trace_party other =
        traffic_party(trace, meeting, sends ? MEETING_RECEIVE : MEETING_SEND);
    const uint32_t peer = rank_in(archive, group, archive->stage->seats.items[other.rank]);
    if (sends)
        return waits ? OTF2_EvtWriter_MpiIsend(writer, NULL, time, peer, group, tag, own->sent, id)
                     : OTF2_EvtWriter_MpiSend(writer, NULL, time, peer, group, tag, own->sent);
    return waits ? OTF2_EvtWriter_MpiIrecv(writer, NULL, time, peer, group, tag, own->received, id)
                 : OTF2_EvtWriter_MpiRecv(writer, NULL, time, peer, group, tag, own->received);
}

/* In the world, or TRACE_NONE. On an intercommunicator only the other group names it. */
static uint32_t root_of(const struct trace *trace, const struct traced_operation *own,
                        uint32_t index)
{
    const struct trace_meeting *meeting = &trace->meetings.items[index];
    int32_t root = own->peer;
    if (own->communicator != TRACE_NONE && trace->communicators.items[own->communicator].is_inter)
        for (uint32_t i = 0; i < meeting->count && root < 0; i++)
            root = traffic_operation(trace, trace->parties.items[meeting->first + i])->peer;
    return root < 0 ? TRACE_NONE : (uint32_t)root;
}

static OTF2_ErrorCode write_collective(const struct archive *archive, OTF2_EvtWriter *writer,
                                       uint64_t time, struct trace_party party, bool is_end)
{
    const struct trace *trace = archive->stage->trace;
    const struct trace_rank *rank = &trace->ranks.items[party.rank];
    const struct traced_operation *own = traffic_operation(trace, party);
    const uint32_t meeting = rank->meetings.items[party.operation];
    const uint32_t group = archive->meeting_groups.items[meeting];
    OTF2_CollectiveOp name = 0;
    uint32_t root = OTF2_UNDEFINED_UINT32;
    if (is_end && name_collective(trace, rank, own, &name))
        root = rank_in(archive, group, seat_of(archive->stage, root_of(trace, own, meeting)));
#if OTF2_VERSION_MAJOR >= 3
    if (!operation_blocks(own))
        return is_end ? OTF2_EvtWriter_NonBlockingCollectiveComplete(writer, NULL, time, name,
                                                                     group, root, own->sent,
                                                                     own->received, party.operation)
                      : OTF2_EvtWriter_NonBlockingCollectiveRequest(writer, NULL, time,
                                                                    party.operation);
#endif
    return is_end ? OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, time, name, group, root,
                                                    own->sent, own->received)
                  : OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, time);
}

struct error *mpi_write(struct archive *archive, OTF2_EvtWriter *writer, uint64_t time,
                        struct trace_party party, bool is_end)
{
    const struct trace *trace = archive->stage->trace;
    uint32_t meeting = trace->ranks.items[party.rank].meetings.items[party.operation];
    if (meeting == TRACE_NONE || archive->meeting_groups.items[meeting] == TRACE_NONE)
        return NULL;
    return archive_check(archive, operation_is_message(traffic_operation(trace, party))
                                      ? write_message(archive, writer, time, party, is_end)
                                      : write_collective(archive, writer, time, party, is_end));
}
