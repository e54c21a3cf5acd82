#include "format/ledger_part.h"

#include <math.h>

/* Moves the guesses in proportion to their variances, so the least certain give way first. */
static void fit(const double *whole, double *variances, double total, double *part)
{
    for (int round = 0; round < RANK_STATE_COUNT; round++) {
        double missing = total, give = 0;
        for (int state = 0; state < RANK_STATE_COUNT; state++) {
            missing -= part[state];
            give += variances[state];
        }
        for (int state = 0; state < RANK_STATE_COUNT && give > 0; state++) {
            const double moved = part[state] + missing * variances[state] / give;
            part[state] = fmin(fmax(moved, 0), whole[state]);
            if (part[state] != moved)
                variances[state] = 0;
        }
    }
}

void ledger_part(const double whole[RANK_STATE_COUNT],
                 const struct ledger_witness witnesses[RANK_METRIC_COUNT], double total,
                 double part[RANK_STATE_COUNT])
{
    double all = 0, variances[RANK_STATE_COUNT];
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        all += whole[state];
    const double by_clock = total > 0 && all > 0 ? fmin(total / all, 1) : 0;
    const struct ledger_witness *user = &witnesses[RANK_USER];
    const double by_cpu = user->all > 0 ? user->within / user->all : by_clock;

    for (int state = 0; state < RANK_STATE_COUNT; state++) {
        const struct ledger_witness *seen = state < RANK_METRIC_COUNT ? &witnesses[state] : NULL;
        if (seen && seen->all > 0) {
            const double each = whole[state] / fmax(seen->samples, 1);
            part[state] = whole[state] * seen->within / seen->all;
            variances[state] = each * (part[state] + each);
        } else {
            part[state] = whole[state] * (state == RANK_BLOCKED && total > 0 ? by_clock : by_cpu);
            variances[state] = whole[state] * fmin(whole[state], fmax(total, 1)) / 4;
        }
    }
    if (!isnan(total))
        fit(whole, variances, fmin(total, all), part);
}
