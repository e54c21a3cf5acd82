/*
 * The memory through which the I/O and heap probes get call paths. All processes of a rank share
 * it. Both sides write to it, and neither trusts the other's numbers.
 *
 *     probe: "what is at this address?" ──► box ──► recorder: that site, and those further out
 *     probe: climbs its stack by the sites' steps, and stores their numbers as a path
 *
 * A site is a place in a module, not in a process. So a path keeps its meaning after an exec, a
 * dlclose or the process's end.
 */
#ifndef RANKPROF_PROBE_PATHS_SHARED_H
#define RANKPROF_PROBE_PATHS_SHARED_H

#include <stddef.h>

#include "probe/shared.h"
#include "unwind/rule.h"

#define PATHS_VARIABLE "RANKPROF_PATHS" /* in the form of PROBE_VARIABLE */

#define PATH_NONE 0
#define PATH_MAX_IDS (1U << 17)
#define PATH_INDEX_BITS 18
#define PATH_FRONT_BITS 13
#define PATH_MAX_WORDS (1U << 22) /* fewer if `ulimit -f` keeps the file shorter */
#define PATH_MAX_FRAMES 1000
#define PATH_FEW_FRAMES 16 /* what a new path keeps once room is short */
#define PATH_MAX_SITES (1U << 16)
#define PATH_MAX_RULES 2048
#define PATH_BOXES 32
#define PATH_COPIED_WORDS 1024
#define PATH_MAX_ANSWERS 64
#define PATH_PATIENCE_S 2

#define PATH_NO_SITE 0 /* for a word that is no return address */

/* How to get from a frame to its caller. */
enum path_step {
    STEP_NONE,
    STEP_ROOT,
    STEP_BY_RULE,
    /* The site's offsets do for these, unless a frame further out needs more than SP and FP. */
    STEP_BY_SP,
    STEP_BY_FP,
    STEP_BY_FRESH_FP, /* no CFI: only if FP equals SP */
};

struct path_site {
    int32_t cfa_offset;
    int32_t pc_offset; /* from the CFA */
    int16_t fp_offset; /* from there; 0 if FP is not saved */
    uint16_t number, rule;
    uint8_t step;
    uint8_t is_probe;
};

/* What sites are looked up by. `pc` is a return address, unless a signal interrupted the frame. */
static inline uint64_t path_key(uint64_t pc, bool interrupted)
{
    return pc << 1 | interrupted;
}

struct path_question {
    uint64_t view; /* differs whenever an address may have come to mean other code */
    uint64_t pc, sp, fp;
    uint32_t pid;
    uint32_t interrupted;
    uint32_t copied; /* words from SP upwards */
};

struct path_answer {
    uint64_t key;
    struct path_site site;
};

/* A thread that gives up just leaves. The late answer has the wrong number for the next owner. */
struct path_box {
    _Alignas(64) _Atomic uint32_t owner; /* a thread's id, or 0 */
    _Atomic uint32_t asked, answered;    /* numbers of questions; the second is a futex */
    uint32_t answer_count;
    struct path_question question;
    struct path_answer answers[PATH_MAX_ANSWERS]; /* the first is the one asked for */
    uint64_t stack[PATH_COPIED_WORDS];
};

enum path_ending {
    PATH_CUT,
    PATH_COMPLETE,
    PATH_ASTRAY, /* a step led to a word that is no return address */
};

/* What belongs to a path besides its thread's stack. */
struct path_setting {
    uint32_t context; /* of named regions */
    uint32_t opener;  /* the OpenMP probe's path that opened the region of a worker, or 0 */
};

struct path_record {
    uint64_t hash;  /* stands for the whole path; written last */
    uint32_t first; /* among the words: its sites, innermost first */
    struct path_setting setting;
    uint32_t pid; /* of the first to have it, whose addresses the opener's are */
    uint16_t count, ending;
};

enum path_news {
    PATH_UNANSWERED = 1,
    PATH_CROWDED = 2,
};

struct paths_memory {
    /* Set before the program starts. */
    _Atomic int32_t recorder; /* its pid; 0 once it answers no more */
    uint32_t word_limit;
    uint64_t signature; /* see struct arch_cpu */

    _Alignas(64) _Atomic uint32_t questions;
    _Atomic uint32_t is_stalled; /* somebody has waited in vain; the recorder clears it */
    _Atomic uint32_t news;
    _Atomic uint32_t last_id, words_used; /* both can exceed their limits */

    struct path_box boxes[PATH_BOXES];
    struct rule rules[PATH_MAX_RULES];
    /* Ids, by hash. Most programs fit in the first, and so touch few pages. */
    _Atomic uint32_t front[1 << PATH_FRONT_BITS], index[1 << PATH_INDEX_BITS];
    struct path_record records[PATH_MAX_IDS];
    uint16_t words[PATH_MAX_WORDS];
};

#define PATHS_FILE_SIZE sizeof(struct paths_memory)
#define PATHS_LEAST_SIZE offsetof(struct paths_memory, words[1 << 16])

static inline void paths_tell(struct paths_memory *memory, enum path_news news)
{
    if (!(memory->news & news))
        memory->news |= news;
}

#endif
