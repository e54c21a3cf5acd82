#include "analysis/openmp_waits.h"

#include "analysis/openmp_case.h"
#include "base/scope.h"
#include "profile/openmp_quality.h"

struct openmp_waits {
    struct openmp_cases cases;
};

struct error *openmp_waits_add(struct openmp_waits **waits, struct profile *profile,
                               const struct slice *slice)
{
    if (!slice->openmp_timed || !spans_admit(&profile->selection->ranks, slice->number))
        return NULL;
    if (!*waits && !(*waits = calloc(1, sizeof **waits)))
        return error_no_memory();
    struct openmp_cases *cases = &(*waits)->cases;
    AUTO(openmp_scene) struct openmp_scene scene = {0};
    TRY(openmp_scene_init(&scene, slice, &profile->code));
    for (uint32_t construct = 0; construct < scene.visits.count; construct++)
        TRY(construct_is_lock(&slice->rank, construct)
                ? openmp_cases_add_lock(cases, &scene, construct)
                : openmp_cases_add_barrier(cases, &scene, construct));
    vector_for_each (crew, &slice->crews)
        TRY(openmp_cases_add_idle(cases, &scene, &crew->value));
    return NULL;
}

struct error *openmp_waits_conclude(struct openmp_waits *waits, struct profile *profile,
                                    struct delays *delays)
{
    if (waits)
        vector_for_each (entry, &waits->cases)
            TRY(openmp_case_close(&entry->value, &profile->code, delays));
    return openmp_quality_warn(&profile->quality);
}

void openmp_waits_destroy(struct openmp_waits *waits)
{
    if (waits)
        openmp_case_list_deinit(&waits->cases);
    free(waits);
}
