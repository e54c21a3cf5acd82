/* Follows clocks whose rates wander. From one short period to the next, each host is moved as
 * little as the links ask: by the mean of raising those that lag and lowering those that lead. */
#include <math.h>

#include "base/scope.h"
#include "trace/alignment.h"

struct follower {
    struct shifter shifter;
    struct periods periods;
    struct doubles raised, lowered;
};

static void follower_deinit(struct follower *follower)
{
    shifter_deinit(&follower->shifter);
    periods_deinit(&follower->periods);
    doubles_deinit(&follower->raised);
    doubles_deinit(&follower->lowered);
}

/* `since` is the time of the period before. */
static struct error *move(struct knots *warp, uint64_t since, uint64_t time, int64_t shift)
{
    const int64_t before = warp->count ? warp->items[warp->count - 1].shift : 0;
    if (shift == before)
        return NULL;
    if (since < time)
        TRY(warp_add(warp, since, before));
    return warp_add(warp, time, shift);
}

struct error *follow_wander(struct gates *gates, struct warps *warps)
{
    AUTO(follower) struct follower follower = {0};
    TRY(periods_cut(&follower.periods, gates, NULL, periods_finest(gates)));
    TRY(doubles_resize(&follower.raised, gates->hosts));
    TRY(doubles_resize(&follower.lowered, gates->hosts));
    double *raised = follower.raised.items, *lowered = follower.lowered.items;
    uint64_t since = UINT64_MAX;
    vector_for_each (period, &follower.periods) {
        TRY(links_gather(&follower.shifter.links, gates, *period, NULL, false));
        TRY(shifter_settle(&follower.shifter, gates->hosts));
        shifter_raise(&follower.shifter, &follower.raised);
        shifter_lower(&follower.shifter, &follower.lowered);
        for (size_t host = 0; host < gates->hosts; host++) {
            raised[host] = lowered[host] = (raised[host] + lowered[host]) / 2;
            TRY(move(&warps->items[host], since, (uint64_t)period->time, llround(raised[host])));
        }
        since = (uint64_t)period->time;
    }
    return NULL;
}
