/* Reads the program's memory while it runs, without stopping it. */
#ifndef RANKPROF_RECORD_LIVE_MEMORY_H
#define RANKPROF_RECORD_LIVE_MEMORY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define LIVE_BLOCK_SIZE 2048 /* divides every page size */
#define LIVE_MAX_COMPARED 64

/* All zeroes is ready. What it caches stays valid for one `round`. */
struct live_memory {
    uint64_t round;
    bool refused; /* at least once, for lack of permission */
    struct live_block {
        uint64_t round, address;
        pid_t tid;
        bool readable;
        uint8_t bytes[LIVE_BLOCK_SIZE];
    } blocks[32];
};

struct live_word {
    uint64_t address, word;
};

void live_memory_next_round(struct live_memory *memory);

bool live_memory_read(struct live_memory *memory, pid_t tid, uint64_t address, uint64_t *word);

/* Whether all these words are in memory together: several readings in a row must find them. */
bool live_memory_holds(pid_t tid, const struct live_word *words, size_t count);

/* The kernel's stack copy ends at the first page that was never touched. A reading maps such pages
 * to the shared page of zeroes, which costs the program nothing. */
void live_memory_touch(pid_t tid, uint64_t address, size_t size);

#endif
