/*
 * The recorder usually shares its rank's core, and a collective spreads any delay to all ranks. So
 * it works in short turns, and sleeps in between. Its loops ask whether the turn is over. Where
 * nothing can ask, as in libelf, zlib and qsort, a timer's signal ends it, which costs half as much
 * again. A system call is never cut short, so keep those brief.
 *
 * The state is the process's, and for its first thread alone.
 */
#ifndef RANKPROF_RECORD_TURNS_H
#define RANKPROF_RECORD_TURNS_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The last few are taken by valgrind and qemu. */
#define TURNS_SIGNAL (SIGRTMAX - 5)

/* Unblocks the signal. When anyone else sends it, the time goes to `*foreign_ns`. */
void turns_init(_Atomic uint64_t *foreign_ns);

/* Work starts. Once `news_fd` is readable, the rest is done without a break. */
void turns_begin(int news_fd);

/* While the program waits for us, breaks would only keep it waiting. */
void turns_forgo(bool forgo);

/* Nor are there breaks from this time on, by the monotonic clock. */
void turns_hurry_at(uint64_t ns);

/* Takes a break if one is due. Like the next, it does nothing outside work. */
void turns_check(void);

/* For the rest of the work, the timer sees to the breaks. */
void turns_enforce(void);

/* Returns whether there was news. A perf event tells only the first who asks. */
bool turns_end(void);

#endif
