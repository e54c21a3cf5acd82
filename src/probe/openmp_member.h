/* A thread that opens OpenMP regions or works in them. */
#ifndef RANKPROF_PROBE_OPENMP_MEMBER_H
#define RANKPROF_PROBE_OPENMP_MEMBER_H

#include "probe/hash.h"
#include "probe/openmp.h"
#include "probe/process.h"
#include "probe/regions/state.h"
#include "probe/trace_ring.h"

#define MAX_HELD 4
#define ROW_INDEX_BITS 13
#define OPENING_BITS 6

/* What a region's opener tells its team. It is kept for the next time, and so stays in caches. */
struct opening {
    _Alignas(64) word reductions; /* GOMP_parallel_reductions reads the data's first word */
    word caller, body, data;
    struct openmp_team *team;
    uint32_t path;
    _Atomic uint32_t size; /* that of the last time, until the opener is in the body */
    uint16_t lane, depth;
    uint32_t usual_pause; /* between two regions, when that is brief */
    uint32_t context;     /* of named regions */
};

/* A region that the thread is in. */
struct team_level {
    const struct opening *opening;
    struct openmp_team *team;
    word reported_caller; /* by OMPT, to its opener */
    uint32_t size, barriers;
    uint16_t row, team_lane, team_depth;
    bool at_barrier, is_traced;
    uint64_t origin; /* when the team could start on this stretch, as far as the thread knows */

    uint32_t stretch;
    uint64_t stretch_begun, work_before, logged_before;

    unsigned held_count;
    struct {
        word lock;
        uint16_t row;
    } held[MAX_HELD];

    /* Only for its opener. */
    struct openmp_place outer;
    uint32_t last_size, pauses, usual_pause;
    uint64_t paused;
};

static inline uint16_t working_row(const struct team_level *level)
{
    return level->held_count ? level->held[level->held_count - 1].row : level->row;
}

/* A forked child finds zeroes here. */
struct member {
    struct openmp_lane *lane;
    struct team_level *level; /* the innermost, or NULL */
    unsigned hidden;          /* regions inside that one, which are not observed */
    uint32_t stretches;       /* numbers given out */
    uint64_t work_ticks, work_spans_logged;
    uint64_t log_due; /* when the log would have been earned, at its steady rate */
    uint16_t number;  /* of its lane */
    bool is_worker, has_opened, is_traced;
    struct path_cache *paths;
    struct member *next_idle;
    struct ring_writer ring;
    uint64_t traced_ticks; /* the last time in that */
    struct team_level levels[OPENMP_MAX_DEPTH];
    uint16_t row_index[1 << ROW_INDEX_BITS]; /* rows plus 1 */
    struct opening openings[OPENMP_MAX_DEPTH][1 << OPENING_BITS];
};

extern INTERNAL _Thread_local struct member *this_member __attribute__((tls_model("initial-exec")));

/* Sets `this_member`. Returns NULL if no lane is left. Keeps errno. */
struct member *member_begin(bool is_worker);

static inline struct member *member_get(bool is_worker)
{
    struct member *member = this_member;
    return LIKELY(member && member->lane) ? member : member_begin(is_worker);
}

/* The calling thread, if it is in a region that is observed. */
static inline struct member *member_inside(void)
{
    struct member *member = this_member;
    return member && member->level && !member->hidden ? member : NULL;
}

/* What an event adds to a count, and what a span adds to a time. Pauses add nothing. */
static inline unsigned counted_once(void)
{
    return !(process_follows_regions() && regions_are_paused());
}

static inline uint64_t counted_ticks(uint64_t begin, uint64_t end)
{
    return process_follows_regions() ? regions_recorded(begin, end) : end - begin;
}

uint16_t member_add_row(struct member *member, uint16_t *slot, enum construct_kind kind,
                        word address, word body, uint16_t region);

/* `region` is 0 for a region, and `body` for all else. */
static inline uint16_t member_row(struct member *member, enum construct_kind kind, word address,
                                  word body, uint16_t region)
{
    for (unsigned at = hash_bits(address + 3 * body + ((word)region << 48), ROW_INDEX_BITS);;
         at++) {
        uint16_t *slot = &member->row_index[at % (1 << ROW_INDEX_BITS)];
        if (UNLIKELY(!*slot))
            return member_add_row(member, slot, kind, address, body, region);
        const struct openmp_row *row = &member->lane->rows[*slot - 1];
        if (row->address == address && row->body == body && row->kind == kind &&
            row->region == region)
            return (uint16_t)(*slot - 1);
    }
}

#endif
