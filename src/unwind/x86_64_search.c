#include "unwind/walker.h"

#define SEARCH_BYTES (64 * KIB) /* BLAS kernels keep buffers of 30 KiB on the stack */

/* The distance from SP to the CFA, if the function moved SP in its prologue only; else 0. */
static uint64_t site_fixed_frame_size(struct site site)
{
    uint64_t start = function_starts_find(&site.code->starts, site.address);
    uint8_t bytes[X86_PROLOGUE_BYTES];
    size_t size = MIN(sizeof bytes, site.address + 1 - start);
    if (!start || !code_read(site.code, start, bytes, size))
        return 0;
    const struct rule *rule = code_rule(site.code, site.address);
    int32_t pushed = 0;
    for (unsigned i = 0; i < rule->count; i++) {
        if (rule->saved[i].base != RULE_CFA)
            return 0;
        pushed = MAX(pushed, -rule->saved[i].offset);
    }
    return (uint64_t)pushed + x86_prologue_locals(bytes, size);
}

static bool has_mismatch(const struct walk *walk, size_t from)
{
    for (size_t i = from; i < walk->count; i++) {
        struct site caller = walk->frames[i].site, callee = walk->frames[i - 1].site;
        if (!caller.code || !callee.code || site_edge(caller, callee) == EDGE_MISMATCH)
            return true;
    }
    return false;
}

/* Leaves only the outermost of the frames from `from` on that are in one library. */
static bool hide_library_frames(struct walk *walk, size_t from)
{
    size_t entry = from;
    while (entry + 1 < walk->count &&
           walk->frames[entry + 1].site.code == walk->frames[from].site.code)
        entry++;
    size_t kept = walk->count - entry;
    if (kept == 1 || from + 1 + kept > WALK_MAX_FRAMES)
        return false;
    memmove(&walk->frames[from + 1], &walk->frames[entry], kept * sizeof *walk->frames);
    walk->frames[from] = (struct walk_frame){0};
    walk->count = from + 1 + kept;
    for (size_t i = 0; i < walk->late_count; i++) {
        size_t *frame = &walk->late[i].frame;
        if (*frame >= from)
            *frame = from + 1 + subtract_or_zero(*frame, entry);
    }
    return true;
}

/*
 * Looks for the return address of the newest frame, whose rule is missing, lies, or needs a frame
 * pointer that we lack. A candidate must unwind to the root, but so can leftovers of earlier calls:
 *
 *     | return to main   |  real
 *     | return to solve  |  real: the one we want
 *     | return to helper |  left over from solve -> helper -> ..., in locals not yet written
 *     | ...              |  <- SP
 *
 * So a candidate is believed only where the prologue puts it, or if it calls this very function
 * and no call further out contradicts it. One that calls through a pointer within a library is
 * used for the path into that library, which leftovers share, and the rest becomes a gap.
 */
bool search_caller(struct walker *walker, struct registers registers, enum lack lack)
{
    const bool rule_holds = lack == LACK_OF_REGISTER;
    struct walk *walk = walker->walk;
    const size_t count = walk->count;
    const struct walk_frame frame = walk->frames[count - 1];
    const struct rule rule =
        rule_holds ? *code_rule(frame.site.code, frame.site.address) : rule_at_entry;
    const uint64_t frame_size = rule_holds ? site_fixed_frame_size(frame.site) : 0;
    uint64_t sp, word;
    if (registers_get(&registers, ARCH_SP, &walker->memory, &sp) != RULE_DONE)
        return false;
    if (!rule_holds)
        registers.known = 0;
    walker->careful = true;

    const uint64_t first = sp + subtract_or_zero(frame_size, 8);
    for (uint64_t slot = first; slot < first + SEARCH_BYTES && walker->trials_left; slot += 8) {
        if (!walker_peek(walker, slot, &word)) {
            walk->copy_too_short = true;
            break;
        }
        bool by_prologue = frame_size && slot == first;
        struct site caller;
        if ((!by_prologue &&
             !code_segment(frame.site.code, word - frame.word + frame.site.address)) ||
            !walker->source->locate(walker->source->context, word - 1, &caller))
            continue;
        enum edge edge = site_edge(caller, frame.site);
        if (edge == EDGE_MISMATCH || (edge == EDGE_POSSIBLE && rule_holds && !by_prologue))
            continue;

        walker->trials_left--;
        struct registers trial = registers;
        enum ending ending;
        rule_apply_at(&rule, slot + 8, &trial, &walker->memory);
        if (walker_enter(walker, &trial, false, &ending) &&
            walker_go_on(walker, trial) == ENDED_AT_ROOT &&
            (by_prologue ||
             (edge == EDGE_PROVEN ? !has_mismatch(walk, count) : hide_library_frames(walk, count))))
            return true;
        walk_cut(walk, count);
    }
    return false;
}
