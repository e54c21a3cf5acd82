/* What the OpenMP probe would have recorded of a made-up rank. Times are seconds. */
#ifndef RANKPROF_TEST_PROFILE_MADE_UP_OPENMP_H
#define RANKPROF_TEST_PROFILE_MADE_UP_OPENMP_H

#include "made_up.h"

/* These add a construct to the rank. Those with one `lock` number, from 1, share their lock. */
uint32_t region_at(const char *body, uint32_t team);
uint32_t lock_at(const char *frame, uint32_t region, uint32_t lock);

/* Thread 1 is the main thread, and the others are its workers. */
void start_member(uint64_t tid, double life);

void opened(uint32_t region, uint64_t calls, double seconds, uint64_t team);
void timed(uint32_t construct, double work, double wait, double overhead);
void arrived(uint32_t barrier, enum lateness lateness, uint64_t count, double work);

/* These spend user time, and sample it. */
void untagged(const char *path, double seconds);
void tagged(uint32_t construct, enum openmp_state state, const char *path, double seconds);
void worked(uint32_t region, enum lateness lateness, const char *path, double seconds);

#endif
