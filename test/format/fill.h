/* What the parts of random_rank share. */
#ifndef RANKPROF_TEST_FORMAT_FILL_H
#define RANKPROF_TEST_FORMAT_FILL_H

#include "ranks.h"

static inline void need(struct error *error)
{
    if (error)
        abort();
}

/* Of any width, and often at an end of the range, where differences wrap round. */
static inline uint64_t any_number(uint64_t *seed)
{
    uint64_t number = random_below(seed, UINT64_MAX);
    number >>= random_below(seed, 64);
    return random_below(seed, 8) ? number : ~number;
}

static inline uint32_t any_index(uint64_t *seed, size_t count)
{
    return (uint32_t)random_below(seed, count);
}

static inline char *any_text(uint64_t *seed)
{
    size_t length = random_below(seed, 12);
    char *text = calloc(length + 1, 1);
    if (!text)
        abort();
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(1 + random_below(seed, 255));
    return text;
}

/* These need the rank's tree and threads. Each sometimes leaves its chunk out. */
void fill_mpi(uint64_t *seed, uint64_t scale, struct rank *rank);
void fill_openmp(uint64_t *seed, uint64_t scale, struct rank *rank);
void fill_io(uint64_t *seed, uint64_t scale, struct rank *rank);
void fill_regions(uint64_t *seed, uint64_t scale, struct rank *rank); /* after MPI and OpenMP */

/* Parts of ranks_equal and rank_is_sound. */
bool io_equal(const struct rank *left, const struct rank *right);
bool io_is_sound(const struct rank *rank);
bool regions_equal(const struct rank *left, const struct rank *right);
bool regions_are_sound(const struct rank *rank);

#endif
