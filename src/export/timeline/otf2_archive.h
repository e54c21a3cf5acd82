/*
 * An OTF2 archive on its way out. The events come first, a thread at a time, and gather what they
 * refer to. The definitions follow. Each thing's id is its index in its list here.
 *
 * OTF2 forbids plain enter and leave events beside samples, so calls and OpenMP constructs are
 * calling contexts too, as Score-P writes them when it unwinds. The library turns those back into
 * plain events for a reader that knows no others.
 */
#ifndef RANKPROF_EXPORT_TIMELINE_OTF2_ARCHIVE_H
#define RANKPROF_EXPORT_TIMELINE_OTF2_ARCHIVE_H

#include <otf2/otf2.h>

#include "export/timeline/traffic.h"
#include "export/timeline/walk.h"

enum region_kind {
    REGION_FUNCTION,
    REGION_PARALLEL,
    REGION_WAIT,
};

struct region_key {
    uint32_t kind;  /* enum region_kind */
    uint32_t index; /* of a function or a construct */
};

struct context_key {
    uint32_t parent, region;
    uint32_t place; /* in the code, or TRACE_NONE */
};

struct group_seat {
    uint32_t group, member;
};

/* Some threads of a rank: those of another team, or TRACE_NONE, and one more location. */
struct team_key {
    uint32_t others, location;
};

DEFINE_MAP(otf2_regions, struct region_key, bool);
DEFINE_MAP(otf2_contexts, struct context_key, uint32_t);   /* its depth, from 1 */
DEFINE_MAP(otf2_groups, uint32_t, struct u32_vector);      /* a communicator's seats on the stage */
DEFINE_MAP(otf2_group_ranks, struct group_seat, uint32_t); /* from 1 */
DEFINE_MAP(otf2_teams, struct team_key, uint32_t);         /* its id from 1, once it is used */

struct otf2_location {
    uint32_t seat, thread;
    uint64_t events;
};
DEFINE_VECTOR(otf2_locations, struct otf2_location);

enum {
    ATTRIBUTE_SAMPLED_TIME,
    ATTRIBUTE_CALLS,
    ATTRIBUTE_CLIPPED,
};

#define MEMORY_METRIC 0

struct archive {
    const struct stage *stage;
    const char *path; /* for messages */
    OTF2_Archive *otf2;
    OTF2_AttributeList *attributes;
    OTF2_ErrorCode failure; /* the library's first */
    int failure_errno;
    struct otf2_chunk *spare_chunks;

    struct otf2_locations locations;
    struct otf2_regions regions;
    struct otf2_contexts contexts;
    struct otf2_groups groups; /* by the trace's communicator */
    struct otf2_group_ranks group_ranks;
    struct u32_vector meeting_groups; /* TRACE_NONE for a meeting that is left out */
    struct otf2_teams teams;
    struct u32_vector used_teams; /* their communicators' ids follow those of the groups */
    struct {
        uint64_t count, us;
    } samples[RANK_METRIC_COUNT];
    uint64_t last_time;
    struct u32_vector steps, other_steps; /* scratch space */
};

/* The library tells of a failed write through a callback, and does not always return it too. */
MUST_USE struct error *archive_check(struct archive *archive, OTF2_ErrorCode code);
#define TRY_OTF2(archive, call) TRY(archive_check(archive, call))

/* otf2_chunks.c. The callbacks take the archive. */

extern const OTF2_MemoryCallbacks archive_memory;
void archive_free_chunks(struct archive *archive);

/* otf2_contexts.c. OTF2_UNDEFINED_CALLING_CONTEXT is the root. */

/* Lengthens a context by one region. */
MUST_USE struct error *context_extend(struct archive *archive, struct region_key region,
                                      uint32_t place, uint32_t *context);

/* Lengthens it by what a call path has beyond the one that the context stands for. */
MUST_USE struct error *context_graft(struct archive *archive, uint32_t stands_for, uint32_t path,
                                     uint32_t *context);

/* OTF2's unwind distance: 1 more than the regions that are new. */
uint32_t context_distance(const struct archive *archive, uint32_t before, uint32_t context);

/* otf2_roles.c */

OTF2_RegionRole mpi_role(const char *function);

/* False if OTF2 has no event for it, or the call does not say which it is, as with MPI_Start. */
bool mpi_collective(const struct trace_site *site, OTF2_CollectiveOp *operation);

/* otf2_mpi.c */

/* Finds the whole messages and collectives, and the groups that they need. */
MUST_USE struct error *mpi_prepare(struct archive *archive);

/* The event, if any, for the start or the end of an operation. */
MUST_USE struct error *mpi_write(struct archive *archive, OTF2_EvtWriter *writer, uint64_t time,
                                 struct trace_party party, bool is_end);

/* otf2_teams.c */

/* For each of a rank's threads, its regions' teams as communicators; TRACE_NONE where the thread
 * that opened one is not shown. */
DEFINE_VECTOR(team_lists, struct u32_vector);
void team_list_deinit(struct team_lists *lists);

/* Fills an empty list. The rank's locations begin at `location`. */
MUST_USE struct error *teams_find(struct archive *archive, const struct trace_rank *rank,
                                  uint32_t location, struct team_lists *lists);

/* otf2_events.c and otf2_definitions.c */

MUST_USE struct error *archive_write_events(struct archive *archive);
MUST_USE struct error *archive_write_definitions(struct archive *archive);

#endif
