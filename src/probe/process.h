/* This process's share in the recorder's memory. */
#ifndef RANKPROF_PROBE_PROCESS_H
#define RANKPROF_PROBE_PROCESS_H

#include <stdbool.h>

#include "probe/functions.h"

/* Why calls cannot take the quickest way. */
enum unusual {
    UNUSUAL_TRACED = 1,
    UNUSUAL_PAUSED = 2,  /* by MPI_Pcontrol */
    UNUSUAL_REGIONS = 4, /* there may be named regions, or pauses of the recording */
};

struct process {
    struct probe_header *header; /* NULL if there is no recorder; then nothing is counted */
    atomic_bool counting;
    _Atomic uint8_t unusual; /* enum unusual */
    atomic_bool concurrent;  /* threads may be in MPI at once, so shared tables need their locks */
    _Atomic int pid;         /* of the process that made the first call */
};

extern INTERNAL struct process process;

/* Finds the recorder's memory for MPI, once. Returns whether it is there. */
bool process_attach(void);

/* From now on, the counts of MPI and OpenMP heed named regions and pauses. */
void process_follow_regions(void);

static inline uint8_t process_unusual(void)
{
    return atomic_load_explicit(&process.unusual, memory_order_relaxed);
}

static inline bool process_follows_regions(void)
{
    return UNLIKELY(process_unusual() & UNUSUAL_REGIONS);
}

void process_start_counting(const char *library);
void process_stop_counting(void);
void process_note_unknown(const char *library);
void process_join_world(uint32_t rank, uint32_t size);

/* Maps a lane that no thread has had. Returns NULL if none is left. */
struct probe_lane *process_claim_lane(size_t *number);

#endif
