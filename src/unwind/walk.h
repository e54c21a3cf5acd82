/* Registers and stack bytes -> frames. Does no I/O of its own. */
#ifndef RANKPROF_UNWIND_WALK_H
#define RANKPROF_UNWIND_WALK_H

#include "unwind/shortcut.h"

#define WALK_MAX_FRAMES 1000

struct walk_source {
    void *context;
    /* False for an address in no executable mapping. */
    bool (*locate)(void *context, uint64_t address, struct site *site);
    /* Reads the thread's memory as it is now, for what the copy lacks. */
    bool (*read_live)(void *context, uint64_t address, uint64_t *word);
    const uint8_t *copy; /* from SP upwards, taken with the registers */
    size_t copy_size;
    bool stands_still; /* the thread has not run since, so live memory is as good as a copy */
    struct arch_cpu cpu;
    struct shortcuts *shortcuts; /* or NULL; threads and processes can share them */
    uint32_t edition;            /* another whenever `locate` may answer otherwise */
};

struct walk_frame {
    struct site site; /* `site.code` is NULL for a gap: frames that could not be told for sure */
    uint64_t slot;    /* where on the stack its address was found; 0 if nowhere */
    uint64_t word;    /* what was found there, with its signature if it has one */
};

/* A word that was read after the thread may have run on. Frames from `frame` outwards rest on it.
 */
struct walk_late_word {
    uint64_t address, word;
    size_t frame;
};

struct walk {
    struct walk_frame frames[WALK_MAX_FRAMES]; /* innermost first */
    size_t count;
    bool complete;       /* the last frame is the thread's entry */
    bool copy_too_short; /* to search it for the caller of a function without CFI */
    struct walk_late_word late[2 * WALK_MAX_FRAMES];
    size_t late_count;
};

/* `registers` holds SP and PC at least. A walk that cannot go on for sure stops: it never guesses.
 */
void walk_stack(struct walk *walk, const struct registers *registers,
                const struct walk_source *source);

/* Keeps the `count` innermost frames. */
void walk_cut(struct walk *walk, size_t count);

#endif
