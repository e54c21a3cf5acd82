#include "analysis/trails.h"

#include <math.h>

struct trail trail_of(const struct meetings *all, const struct meeting *meeting, size_t skip)
{
    if (meeting->steps <= skip)
        return (struct trail){0};
    return (struct trail){all->steps.items + meeting->first_step + skip, meeting->steps - skip};
}

static uint32_t spot_of(const struct meetings *all, const struct step *step)
{
    return all->posts.items[all->stretches.items[step->stretch].post].spot;
}

void trails_cut_where_level(const struct meetings *all, struct trail *early, struct trail *late,
                            double behind_s)
{
    double late_s = 0;
    for (size_t i = 0; i < late->count; i++) {
        late_s += late->steps[i].outside_s + late->steps[i].inside_s;
        double early_s = behind_s;
        for (size_t j = 0; j < early->count && early_s < late_s + behind_s; j++) {
            early_s += early->steps[j].outside_s + early->steps[j].inside_s;
            if (fabs(early_s - late_s) < behind_s / 4 &&
                spot_of(all, &early->steps[j]) == spot_of(all, &late->steps[i])) {
                early->count = j + 1;
                late->count = i + 1;
                return;
            }
        }
    }
}

double trail_length(struct trail trail)
{
    double seconds = 0;
    for (size_t i = 0; i < trail.count; i++)
        seconds += trail.steps[i].outside_s + trail.steps[i].inside_s;
    return seconds;
}

bool trails_are_lopsided(struct trail early, struct trail late, double behind_s)
{
    const double early_s = trail_length(early), late_s = trail_length(late);
    return fabs(late_s - behind_s - early_s) > fmax(fmin(early_s, late_s), behind_s / 4);
}
