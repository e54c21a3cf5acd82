/* A thread's samples, split by what the OpenMP probe saw it do at the time. */
#ifndef RANKPROF_PROFILE_TAGGED_H
#define RANKPROF_PROFILE_TAGGED_H

#include "profile/code.h"

struct tagged {
    struct rank_weight weight;
    const struct rank_openmp_tag *tag; /* NULL outside all regions */
    double seconds;                    /* its share of the thread's ledger */
    uint32_t path;                     /* its node's */
    uint32_t earlier;                  /* the one before with that path, plus 1; or 0 */
};

DEFINE_VECTOR(tagged_list, struct tagged);
DEFINE_VECTOR(tagged_lists, struct tagged_list);

/* Fills an empty list with all of the thread's weights. It points into the thread. Outside MPI
 * calls, those with the same path and kind of tag become one, which has the first one's node,
 * unless the code is `by_address`. */
MUST_USE struct error *tagged_list_fill(struct tagged_list *list, const struct rank_thread *thread,
                                        struct code *code, const struct u32_vector *paths);

static inline bool tag_is(const struct rank_openmp_tag *tag, enum openmp_state state)
{
    return tag && tag->state == state;
}

/* Of sampled seconds, as if samples came at random, which errs on the safe side. */
static inline double tagged_variance(const struct tagged *tagged)
{
    return tagged->seconds * tagged->seconds / (double)MAX(tagged->weight.samples, 1);
}

static inline bool construct_is_lock(const struct rank *rank, uint32_t construct)
{
    return rank->openmp.constructs.items[construct].kind >= CONSTRUCT_CRITICAL;
}

#endif
