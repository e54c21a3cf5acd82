#include "record/checkpoints.h"

#include "base/numbers.h"

/* A killed job loses at most 2 s or 5% of its run. */
#define FIRST_GAP (250 * MILLISECOND)
#define USUAL_GAP (1500 * MILLISECOND)
#define SAVES_PER_RUN 25
#define HURRIED_GAP (125 * MILLISECOND)
/* A hang must show soon, but a job that always waits long must not keep the file system busy. */
#define NOTABLE_WAIT SECOND
#define WAIT_SAVE_GAP (60 * SECOND)
#define WAIT_SAVES_AT_ONCE 8

static uint64_t usual_gap(const struct checkpoints *checkpoints)
{
    const uint64_t last = checkpoints->last_ns;
    if (checkpoints->hurried)
        return HURRIED_GAP;
    return last ? MAX(MIN(last, USUAL_GAP), last / SAVES_PER_RUN) : FIRST_GAP;
}

static bool wait_deserves_one(struct checkpoints *checkpoints, uint64_t now, uint64_t wait_ns)
{
    if (wait_ns < checkpoints->saved_wait_ns)
        checkpoints->saved_wait_ns = 0;
    if (wait_ns < MAX(NOTABLE_WAIT, 2 * checkpoints->saved_wait_ns) ||
        checkpoints->wait_saves_ns > now + (WAIT_SAVES_AT_ONCE - 1) * WAIT_SAVE_GAP)
        return false;
    checkpoints->wait_saves_ns = MAX(checkpoints->wait_saves_ns, now) + WAIT_SAVE_GAP;
    return true;
}

bool checkpoints_take(struct checkpoints *checkpoints, uint64_t now, uint64_t wait_ns)
{
    if (!checkpoints->urgent && now < checkpoints->last_ns + usual_gap(checkpoints) &&
        !wait_deserves_one(checkpoints, now, wait_ns))
        return false;
    checkpoints->last_ns = now;
    checkpoints->hurried = checkpoints->urgent = false;
    checkpoints->saved_wait_ns = wait_ns;
    return true;
}
