/*
 * A call such as MPI_Waitall waits for several operations at once, and they are drawn one by one.
 * This keeps such a call from being counted once for each of them.
 */
#ifndef RANKPROF_ANALYSIS_EXCHANGES_H
#define RANKPROF_ANALYSIS_EXCHANGES_H

#include "analysis/matching.h"

/* What one post's receives and sends, each taken alone, waited for one rank. */
struct exchange {
    double receives_s, sends_s;
};

/* Of one post's operations that their call waited long for. */
struct rivalry {
    double alone_s;
    double rivals_s; /* the same, times the number of other draws with such an operation */
    double pairs;    /* that this rests on */
};

DEFINE_MAP(exchange_map, uint64_t, struct exchange);
DEFINE_VECTOR(rivalries, struct rivalry);

/* Start with the first two, and zeroes. */
struct exchanges {
    const struct meetings *all;
    const struct matches *matches;
    struct exchange_map by_post_and_rank;
    struct rivalries by_post;
};

MUST_USE struct error *exchanges_weigh(struct exchanges *exchanges);
void exchanges_deinit(struct exchanges *exchanges);

/* A late rank holds up both its receive and its send. The receives that were kept stand for all
 * such calls, also for those of which only the send was. */
bool exchanges_stand_for(const struct exchanges *exchanges, uint32_t meeting);

/* That the meeting was kept, or else another that shows the same wait. */
double exchanges_chance(const struct exchanges *exchanges, uint32_t meeting);

#endif
