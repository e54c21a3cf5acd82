#include "record/heap/rises.h"

#include "base/numbers.h"

#define LEAST_RISE (16 * MIB)
#define LEAST_RISE_DIVISOR 32
/* A heap that rises and falls all the time must not keep the file system busy. */
#define RETURN_SAVE_GAP (60 * SECOND)
#define RETURN_SAVES_AT_ONCE 4

static bool is_well_above(uint64_t bytes, uint64_t before)
{
    return subtract_or_zero(bytes, before) > MAX(before / LEAST_RISE_DIVISOR, LEAST_RISE);
}

bool heap_rises_deserve_save(struct heap_rises *rises, uint64_t bytes, uint64_t now)
{
    if (is_well_above(bytes, rises->highest_saved_bytes))
        return true;
    if (!is_well_above(bytes, rises->saved_bytes) ||
        rises->spent_until_ns > now + (RETURN_SAVES_AT_ONCE - 1) * RETURN_SAVE_GAP)
        return false;
    rises->spent_until_ns = MAX(rises->spent_until_ns, now) + RETURN_SAVE_GAP;
    return true;
}

void heap_rises_note_save(struct heap_rises *rises, uint64_t bytes)
{
    rises->saved_bytes = bytes;
    rises->highest_saved_bytes = MAX(rises->highest_saved_bytes, bytes);
}
