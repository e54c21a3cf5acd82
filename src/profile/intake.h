/*
 * Reads rank files ahead on all cores, and hands them over in order. What follows from a rank thus
 * does not depend on the number of threads.
 */
#ifndef RANKPROF_PROFILE_INTAKE_H
#define RANKPROF_PROFILE_INTAKE_H

#include "profile/atlas.h"
#include "profile/launch.h"

/* Owns all that it points to. */
struct arrival {
    uint32_t number;
    struct error *damage; /* why it could not be read, or NULL */
    struct rank rank;
    struct bearings bearings; /* as far as the atlas knew them; empty with only the info read */
};

void arrival_deinit(struct arrival *arrival);

struct intake;

/* The arguments must outlive it. With RANK_READ_INFO, `atlas` is not used. */
MUST_USE struct error *intake_create(const struct launch *launch, const struct u32_vector *numbers,
                                     enum rank_extent extent, struct atlas *atlas,
                                     struct intake **intake);

/* Accepts NULL. */
void intake_destroy(struct intake *intake);

/* Replaces `*arrival`, and leaves it to a reader to free the old one. Returns false after the last
 * rank. */
bool intake_next(struct intake *intake, struct arrival *arrival);

#endif
