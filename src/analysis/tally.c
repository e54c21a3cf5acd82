#include "analysis/tally.h"

#include <math.h>

static void close_rank(struct tally *tally)
{
    if (tally->ranks == 1 || tally->rank_s < tally->min_s)
        tally->min_s = tally->rank_s;
    if (tally->rank_s > tally->max_s) {
        tally->max_s = tally->rank_s;
        tally->max_rank = tally->rank;
    }
    tally->rank_s = 0;
}

void tally_add(struct tally *tally, uint32_t rank, const struct cost *cost)
{
    if (!tally->ranks || rank != tally->rank) {
        close_rank(tally);
        tally->rank = rank;
        tally->ranks++;
    }
    tally->rank_s += cost->seconds;
    tally->seconds += cost->seconds;

    /* A row that gets s of a stratum's T seconds, by n samples, has the binomial variance
     * s (T - s) / n from it. This adds the step from s to s + cost. */
    const struct stratum *stratum = &cost->stratum;
    if (stratum->id != tally->stratum) {
        tally->stratum = stratum->id;
        tally->stratum_s = 0;
    }
    if (stratum->samples > 0)
        tally->variance += cost->seconds *
                           (stratum->seconds - 2 * tally->stratum_s - cost->seconds) /
                           stratum->samples;
    tally->stratum_s += cost->seconds;
}

struct tally_cells tally_cells(struct tally tally, const struct whole *whole)
{
    close_rank(&tally);
    double thread_s = whole->thread_s > 0 ? whole->thread_s : NAN;
    return (struct tally_cells){
        .seconds = tally.seconds,
        .share = tally.seconds > thread_s ? 1 : tally.seconds / thread_s,
        .share_error = sqrt(fmax(tally.variance, 0)) / thread_s,
        .min_s = tally.ranks < whole->ranks ? 0 : tally.min_s,
        .mean_s = tally.seconds / (double)whole->ranks,
        .max_s = tally.max_s,
        .max_rank = tally.ranks ? (double)tally.max_rank : NAN,
    };
}
