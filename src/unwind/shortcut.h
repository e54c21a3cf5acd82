/*
 * The usual stack, unwound with one look-up a frame. The recorder wakes with cold caches, so the
 * look-ups of mapping, address and rule would each wait for memory.
 */
#ifndef RANKPROF_UNWIND_SHORTCUT_H
#define RANKPROF_UNWIND_SHORTCUT_H

#include "unwind/code.h"

#define SHORTCUT_BITS 12

/* All that a walk needs to know of one address in the program. */
struct shortcut {
    uint64_t address;
    struct code *code;
    uint32_t edition;
    uint32_t in_code; /* the site's address */
    int32_t cfa_offset;
    int16_t fp_offset; /* from the CFA; 0 if the frame pointer is not saved */
    uint8_t kind;
};

/* All zeroes is empty. A new entry replaces the one in its place. */
struct shortcuts {
    struct shortcut places[1 << SHORTCUT_BITS];
};

#endif
