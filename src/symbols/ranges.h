/* Address ranges that may nest or overlap, searched in logarithmic time. All zeroes is empty. */
#ifndef RANKPROF_SYMBOLS_RANGES_H
#define RANKPROF_SYMBOLS_RANGES_H

#include "base/vector.h"

struct range {
    uint64_t start, end;
    uint32_t value;
    uint32_t outer; /* index plus 1 of the last earlier range that holds `start`, or 0 */
};

DEFINE_VECTOR(ranges, struct range);

/* Ignores an empty range. */
MUST_USE struct error *ranges_add(struct ranges *ranges, uint64_t start, uint64_t end,
                                  size_t value);

/* Needed after adding and before searching. */
void ranges_finish(struct ranges *ranges);

/* The last range that starts at or before `address`, wherever it ends; or NULL. */
const struct range *ranges_before(const struct ranges *ranges, uint64_t address);

/* The innermost range that holds `address`, then each further one; NULL when there is no more. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
const struct range *ranges_find_next(const struct ranges *ranges, const struct range *found,
                                     uint64_t address);

#endif
