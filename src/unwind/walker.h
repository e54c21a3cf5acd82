/* A walk under way, for the files that take part in it. */
#ifndef RANKPROF_UNWIND_WALKER_H
#define RANKPROF_UNWIND_WALKER_H

#include "unwind/walk.h"

struct walker {
    struct walk *walk;
    const struct walk_source *source;
    struct memory memory;
    uint64_t copy_start;
    const struct rule *rule; /* of the frame entered last, until its code is asked for another */
    unsigned trials_left;
    bool careful; /* check that every return address follows a call */
    /* Frames whose size rests on the vector length, each as the count of frames up to it, or 0. */
    struct {
        size_t last;    /* its caller is yet to be looked at */
        size_t doubted; /* the first that no frame pointer bore out */
    } scaled;
};

enum ending {
    ENDED_AT_ROOT,
    ENDED_SHORT,      /* what was found is right, but there is no way on */
    ENDED_IN_GARBAGE, /* a rule led to a word that is no return address */
};

/* Returns the count of frames beyond which the vector length is in doubt, or 0. */
size_t walk_once(struct walk *walk, const struct registers *registers,
                 const struct walk_source *source, bool careful);

/* The same walk, if it is a usual one and reaches the root. If not, its frames mean nothing. */
bool shortcut_walk(struct walker *walker, const struct registers *registers);

/* The address that a return word stands for. */
static inline uint64_t walker_address(const struct walker *walker, uint64_t word)
{
    return ARCH_HAS_LINK_REGISTER ? word & ~walker->source->cpu.signature : word;
}

/* Reads only what cannot have changed since the sample. */
bool walker_peek(const struct walker *walker, uint64_t address, uint64_t *word);

/* Adds the frame that the registers belong to. */
bool walker_enter(struct walker *walker, struct registers *registers, bool interrupted,
                  enum ending *ending);

/* Goes outwards from the newest frame. Recurses through search_caller, once per trial at most. */
enum ending walker_go_on(struct walker *walker, struct registers registers);

enum lack {
    LACK_OF_RULE,     /* it is missing or lies */
    LACK_OF_REGISTER, /* the one that holds the frame's address */
    LACK_OF_LINK,     /* the return address is in a register; the others are the caller's already */
};

/* Each machine's way past the newest frame when rules give none. True if it led to the root. */
bool search_caller(struct walker *walker, struct registers registers, enum lack lack);

/* Before a scaled frame, or the caller of one, is left. */
void scaled_frames_note(struct walker *walker, const struct rule *rule,
                        struct registers *registers);

/* Cuts the walk to `doubted` frames, unless only the assumed vector length makes sense of it. */
void scaled_frames_settle(struct walk *walk, const struct registers *registers,
                          const struct walk_source *source, size_t doubted);

#endif
