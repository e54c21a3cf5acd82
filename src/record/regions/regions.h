/* The memory of named regions and pauses, as the recorder sees it. */
#ifndef RANKPROF_RECORD_REGIONS_REGIONS_H
#define RANKPROF_RECORD_REGIONS_REGIONS_H

#include "probe/regions/shared.h"
#include "record/recording.h"

DEFINE_MAP(region_numbers, uint32_t, uint32_t); /* the rank's, by the probe's */

struct regions {
    struct regions_tables *tables; /* NULL if there is no probe */
    struct region_numbers names, contexts;
};

/* The rank's number for one of the probe's contexts. Junk is outside all regions. */
MUST_USE struct error *regions_number(struct recording *recording, uint32_t context,
                                      uint32_t *number);

/* Copies the names, and what is known of each. */
MUST_USE struct error *regions_settle_names(struct recording *recording);

#endif
