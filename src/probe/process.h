/* This process's share in the recorder's memory. */
#ifndef RANKPROF_PROBE_PROCESS_H
#define RANKPROF_PROBE_PROCESS_H

#include <stdbool.h>

#include "probe/functions.h"

struct process {
    struct probe_header *header; /* NULL if there is no recorder; then nothing is counted */
    atomic_bool counting;
    atomic_bool paused;
    atomic_bool is_unusual; /* paused or traced, so calls cannot take the quickest way */
    atomic_bool concurrent; /* threads may be in MPI at once, so shared tables need their locks */
    _Atomic int pid;        /* of the process that made the first call */
};

extern INTERNAL struct process process;

/* Finds the recorder's memory for MPI, once. Returns whether it is there. */
bool process_attach(void);

void process_start_counting(const char *library);
void process_stop_counting(void);
void process_note_unknown(const char *library);
void process_join_world(uint32_t rank, uint32_t size);

/* Maps a lane that no thread has had. Returns NULL if none is left. */
struct probe_lane *process_claim_lane(size_t *number);

/* Zeroes, for good. Returns NULL on failure. Keeps errno. */
void *process_allocate(size_t size);

#endif
