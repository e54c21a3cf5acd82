/* When a rising heap deserves a checkpoint. Times count from the program's start. */
#ifndef RANKPROF_RECORD_HEAP_RISES_H
#define RANKPROF_RECORD_HEAP_RISES_H

#include <stdbool.h>
#include <stdint.h>

/* All zeroes is the start. */
struct heap_rises {
    uint64_t saved_bytes, highest_saved_bytes;
    uint64_t spent_until_ns; /* the allowance for heights that were reached before */
};

/* If true, the checkpoint counts as asked for. */
bool heap_rises_deserve_save(struct heap_rises *rises, uint64_t bytes, uint64_t now);

/* At each checkpoint, whatever its cause. */
void heap_rises_note_save(struct heap_rises *rises, uint64_t bytes);

#endif
