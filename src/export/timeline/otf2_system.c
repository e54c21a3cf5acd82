#include "base/scope.h"
#include "export/timeline/otf2_dictionary.h"

/* As the probe numbers it. */
#define WORLD_ID 1

DEFINE_MAP(host_nodes, OTF2_StringRef, bool);

static const struct trace_rank *seated(const struct stage *stage, uint32_t seat)
{
    return &stage->trace->ranks.items[stage->ranks.items[seat]];
}

static struct error *define_processes(struct dictionary *dictionary)
{
    const struct stage *stage = dictionary->archive->stage;
    OTF2_StringRef machine, node, name;
    TRY(define_string(dictionary, &machine, "machine"));
    TRY(define_string(dictionary, &node, "node"));
    DEFINE(dictionary, SystemTreeNode, 0, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    DEFINE(dictionary, SystemTreeNodeDomain, 0, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);

    AUTO(host_nodes) struct host_nodes hosts = {0};
    for (uint32_t seat = 0; seat < stage->ranks.count; seat++) {
        const struct trace_rank *rank = seated(stage, seat);
        struct host_nodes_entry *host;
        TRY(define_string(dictionary, &name, "%s", rank->host));
        TRY(host_nodes_insert(&hosts, name, &host));
        const uint32_t id = (uint32_t)(host - hosts.items) + 1;
        if (!host->value) {
            DEFINE(dictionary, SystemTreeNode, id, name, node, 0);
            DEFINE(dictionary, SystemTreeNodeDomain, id, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
        }
        host->value = true;
        TRY(define_string(dictionary, &name, "MPI Rank %u", rank->number));
        DEFINE(dictionary, LocationGroup, seat, name, OTF2_LOCATION_GROUP_TYPE_PROCESS,
               id SINCE_3(OTF2_UNDEFINED_LOCATION_GROUP));
    }
    return NULL;
}

static struct error *define_threads(struct dictionary *dictionary)
{
    const struct archive *archive = dictionary->archive;
    for (size_t at = 0; at < archive->locations.count; at++) {
        const struct otf2_location *location = &archive->locations.items[at];
        const struct trace_thread *thread =
            &seated(archive->stage, location->seat)->threads.items[location->thread];
        OTF2_StringRef name;
        if (thread->role == ROLE_MAIN)
            TRY(define_string(dictionary, &name, "Master thread"));
        else
            TRY(define_string(dictionary, &name, "%s %u",
                              thread->events.regions.count ? "OMP thread" : "Thread",
                              thread->number));
        DEFINE(dictionary, Location, at, name, OTF2_LOCATION_TYPE_CPU_THREAD, location->events,
               location->seat);
    }
    return NULL;
}

static struct error *define_group(struct dictionary *dictionary, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, const struct u64_vector *members)
{
    OTF2_StringRef name;
    TRY(define_string(dictionary, &name, "%s", ""));
    DEFINE(dictionary, Group, dictionary->groups++, name, type, paradigm, OTF2_GROUP_FLAG_NONE,
           (uint32_t)members->count, members->items);
    return NULL;
}

static struct error *define_communicator(struct dictionary *dictionary, uint32_t id,
                                         OTF2_StringRef name, OTF2_Paradigm paradigm,
                                         const struct u64_vector *members)
{
    TRY(define_group(dictionary, OTF2_GROUP_TYPE_COMM_GROUP, paradigm, members));
    DEFINE(dictionary, Comm, id, name, dictionary->groups - 1,
           OTF2_UNDEFINED_COMM SINCE_3(OTF2_COMM_FLAG_NONE));
    return NULL;
}

static struct error *name_communicator(struct dictionary *dictionary, uint32_t index,
                                       OTF2_StringRef *name)
{
    if (index == TRACE_NONE)
        return define_string(dictionary, name, "Unknown communicators");
    const struct trace_communicator *found =
        &dictionary->archive->stage->trace->communicators.items[index];
    if (found->id == WORLD_ID)
        return define_string(dictionary, name, "MPI_COMM_WORLD");
    return define_string(dictionary, name, "%s %u", found->is_inter ? "Intercomm" : "Comm", index);
}

static struct error *define_communicators(struct dictionary *dictionary)
{
    const struct archive *archive = dictionary->archive;
    AUTO(u64_vector) struct u64_vector members = {0};
    for (size_t at = 0; at < archive->locations.count; at++)
        if (archive->locations.items[at].seat == members.count)
            TRY(u64_vector_push(&members, at));
    TRY(define_group(dictionary, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, &members));

    for (uint32_t id = 0; id < archive->groups.count; id++) {
        members.count = 0;
        vector_for_each (seat, &archive->groups.items[id].value)
            TRY(u64_vector_push(&members, *seat));
        OTF2_StringRef name;
        TRY(name_communicator(dictionary, archive->groups.items[id].key, &name));
        TRY(define_communicator(dictionary, id, name, OTF2_PARADIGM_MPI, &members));
    }
    return NULL;
}

static struct error *define_teams(struct dictionary *dictionary)
{
    const struct archive *archive = dictionary->archive;
    const struct otf2_teams_entry *teams = archive->teams.items;
    if (!archive->used_teams.count)
        return NULL;
    AUTO(u64_vector) struct u64_vector members = {0};
    for (size_t at = 0; at < archive->locations.count; at++)
        TRY(u64_vector_push(&members, at));
    TRY(define_group(dictionary, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_OPENMP, &members));

    for (uint32_t i = 0; i < archive->used_teams.count; i++) {
        const uint32_t last = archive->used_teams.items[i];
        size_t size = 0;
        for (uint32_t team = last; team != TRACE_NONE; team = teams[team].key.others)
            size++;
        TRY(u64_vector_resize(&members, size));
        for (uint32_t team = last; size; team = teams[team].key.others)
            members.items[--size] = teams[team].key.location;
        OTF2_StringRef name;
        TRY(define_string(dictionary, &name, "Thread team %u", i));
        TRY(define_communicator(dictionary, (uint32_t)archive->groups.count + i, name,
                                OTF2_PARADIGM_OPENMP, &members));
    }
    return NULL;
}

struct error *define_system(struct dictionary *dictionary)
{
    TRY(define_processes(dictionary));
    TRY(define_threads(dictionary));
    TRY(define_communicators(dictionary));
    return define_teams(dictionary);
}
