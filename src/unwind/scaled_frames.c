/*
 * The size of a frame with SVE vectors depends on the thread's vector length, which a timer cannot
 * sample. We assume our own, but a program may change its length, and then the rule points at some
 * other word, which may be an old return address. So such a frame must be borne out: by the chain
 * of frame pointers, or else by no other length giving a stack.
 */
#include "unwind/walker.h"

void scaled_frames_note(struct walker *walker, const struct rule *rule, struct registers *registers)
{
    struct registers caller = *registers;
    uint64_t fp;
    bool fits = rule_apply(rule, &caller, &walker->memory) == RULE_DONE;
    /* A leaf that saves nothing has no link to check, but its caller has. */
    if (fits && (walker->scaled.last || caller.in_memory & REGISTER_BIT(ARCH_PC)))
        fits = rule_formula_for(rule, ARCH_FP) && caller.in_memory & REGISTER_BIT(ARCH_FP) &&
               registers_get(registers, ARCH_FP, &walker->memory, &fp) == RULE_DONE &&
               caller.value[ARCH_FP] == fp;
    if (!fits && !walker->scaled.doubted)
        walker->scaled.doubted = walker->scaled.last ? walker->scaled.last : walker->walk->count;
    walker->scaled.last = rule->cfa.scaled ? walker->walk->count : 0;
}

/* A wrong length shows in the frame's own return address or, if that lies below the vectors, in its
 * caller's. */
static bool makes_sense(const struct walk *walk, size_t doubted)
{
    for (size_t i = doubted; i < MIN(doubted + 2, walk->count); i++) {
        struct site caller = walk->frames[i].site, callee = walk->frames[i - 1].site;
        if (caller.code && callee.code && site_edge(caller, callee) == EDGE_MISMATCH)
            return false;
    }
    return walk->complete;
}

void scaled_frames_settle(struct walk *walk, const struct registers *registers,
                          const struct walk_source *source, size_t doubted)
{
    bool sure = makes_sense(walk, doubted);
    if (sure) {
        struct walk_source rival = *source;
        for (uint32_t length = 2; sure && length <= source->cpu.longest_vector; length *= 2) {
            if (length == source->cpu.vector_length)
                continue;
            rival.cpu.vector_length = length;
            walk_once(walk, registers, &rival, true);
            sure = !makes_sense(walk, doubted);
        }
        walk_once(walk, registers, source, true);
    }
    if (!sure)
        walk_cut(walk, MIN(doubted, walk->count));
}
