/* Reads the calling thread's stack, at addresses that wrong CFI may have made up. */
#ifndef RANKPROF_PROBE_PATHS_STACK_H
#define RANKPROF_PROBE_PATHS_STACK_H

#include <stdbool.h>

#include "probe/functions.h"

/* Memory that is known to be readable, for the length of one climb. */
struct stack_view {
    word low, size; /* of the thread's own stack */
    word page;      /* one more, of any other */
};

/* `sp` is the thread's stack pointer. All three keep errno. */
struct stack_view stack_view_at(word sp);

bool stack_view_admits(struct stack_view *view, word address);

/* Copies up to `most` words from a frame's `sp` upwards, and returns how many. */
uint32_t stack_copy(const struct stack_view *view, word sp, uint64_t *words, uint32_t most);

static inline bool stack_read(struct stack_view *view, word address, uint64_t *value)
{
    if (UNLIKELY(address % sizeof *value ||
                 (address - view->low >= view->size && !stack_view_admits(view, address))))
        return false;
    *value = *(const uint64_t *)address;
    return true;
}

#endif
