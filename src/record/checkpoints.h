/* When to save a recording. Times count from the program's start. */
#ifndef RANKPROF_RECORD_CHECKPOINTS_H
#define RANKPROF_RECORD_CHECKPOINTS_H

#include <stdbool.h>
#include <stdint.h>

/* All zeroes is the start. */
struct checkpoints {
    uint64_t last_ns;
    bool hurried;
    bool urgent;            /* the next one is due at once */
    uint64_t saved_wait_ns; /* how long MPI had been waiting at the last one, if it still is */
    uint64_t wait_saves_ns; /* until when those for such waits have used up their allowance */
};

/* Whether to save now; if so it counts as done. `wait_ns` is the longest wait in MPI under way. */
bool checkpoints_take(struct checkpoints *checkpoints, uint64_t now, uint64_t wait_ns);

#endif
