/*
 * Made-up jobs for the tests of --stuck, built rank by rank. Unless a test says otherwise, all is
 * as of 100 s, and waits began at 40 s.
 */
#ifndef RANKPROF_TEST_PROFILE_STUCK_SCENE_H
#define RANKPROF_TEST_PROFILE_STUCK_SCENE_H

#include "made_up.h"

#define WORLD 1
#define MAIN "app!main@/src/a.c:10"
#define SOLVE MAIN ";app!solve@/src/a.f90:41"

#define FROM(rank, number)                                                                         \
    {                                                                                              \
        WORLD, 0, AWAITED_RECEIVE, rank, number                                                    \
    }
#define TO(rank, number)                                                                           \
    {                                                                                              \
        WORLD, 0, AWAITED_SEND, rank, number                                                       \
    }
#define COLLECTIVE(sequence)                                                                       \
    {                                                                                              \
        WORLD, sequence, AWAITED_COLLECTIVE, 0, 0                                                  \
    }
#define IN(function, ...)                                                                          \
    in_call(function, (const struct awaited[]){__VA_ARGS__},                                       \
            sizeof((const struct awaited[]){__VA_ARGS__}) / sizeof(struct awaited))

/* The rank and thread that were started last, and the last answer. */
extern struct rank *rank;
extern struct rank_thread *thread;
extern struct table *table;
extern uint32_t world_size;

void save(void);
void world_of(uint32_t ranks);
/* Returns the site. Its line is 20 plus the length of the function's name. */
uint32_t has_called(const char *function);
void add_thread(const char *path);
/* The next rank, which computes, and has entered so many of the world's collectives. */
void next(uint64_t collectives);
void in_call(const char *function, const struct awaited *awaited, size_t count);
void receives_from(int32_t peer);
void seen(uint64_t since_ms, uint64_t end_ms);
void has_sent(int32_t peer, uint64_t bytes);
void ends(enum rank_ending ending, uint64_t status);
/* A letter for each rank: D for deadlock, - for none, and ? if that is not known. */
void expect(const char *verdicts, const char *words);
const char *cell(const char *ranks, const char *key);
double number(const char *ranks, const char *key);

#endif
