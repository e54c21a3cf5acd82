/* The hosts' clocks, and how they stand to the first host's. */
#ifndef RANKPROF_ANALYSIS_CLOCKS_H
#define RANKPROF_ANALYSIS_CLOCKS_H

#include "base/map.h"
#include "format/rank.h"

/* At `time` on a host's clock, the first host's seemed `offset` seconds ahead. */
struct anchor {
    double time, offset;
};

DEFINE_VECTOR(anchors, struct anchor);

struct host_clock {
    uint64_t origin; /* in beats */
    double beat_s;
    struct anchors anchors;
};

DEFINE_MAP(host_clocks, const char *, struct host_clock);

/* All zeroes is empty. */
struct clocks {
    struct host_clocks hosts;
};

void clocks_deinit(struct clocks *clocks);

/* `name` is interned. The host's first rank sets its clock. */
MUST_USE struct error *clocks_add_host(struct clocks *clocks, const char *name,
                                       const struct rank *rank, uint32_t *host);

double clocks_read(const struct clocks *clocks, uint32_t host, uint64_t beats);

MUST_USE struct error *clocks_add_anchor(struct clocks *clocks, uint32_t host,
                                         struct anchor anchor);

/* After the last anchor. */
void clocks_settle(struct clocks *clocks);

struct alignment {
    double offset; /* to add for the first host's time */
    double error;  /* infinite if there are too few anchors */
};

struct alignment clocks_align(const struct clocks *clocks, uint32_t host, double time);

#endif
