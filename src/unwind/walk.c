#include "unwind/walk.h"

#include "base/cursor.h"

#define SEARCH_BYTES (64 * KIB) /* BLAS kernels keep buffers of 30 KiB on the stack */
#define SEARCH_TRIALS 24
/* Garbage this soon after the leaf means that the leaf's CFI lied, as hand-written CFI does. */
#define LYING_LEAF_DEPTH 3

struct walker {
    struct walk *walk;
    const struct walk_source *source;
    struct memory memory;
    uint64_t copy_start;
    const struct rule *rule; /* of the frame entered last, until its code is asked for another */
    unsigned trials_left;
    bool careful; /* check that every return address follows a call */
};

enum ending {
    ENDED_AT_ROOT,
    ENDED_SHORT,      /* what was found is right, but there is no way on */
    ENDED_IN_GARBAGE, /* a rule led to a word that is no return address */
};

static enum ending walk_on(struct walker *walker, struct registers registers);

/* Reads only what cannot have changed since the sample. */
static bool peek(const struct walker *walker, uint64_t address, uint64_t *word)
{
    const struct walk_source *source = walker->source;
    struct cursor copy = cursor_over(source->copy, source->copy_size);
    cursor_take(&copy, address - walker->copy_start);
    *word = cursor_u64(&copy);
    return !copy.failed ||
           (source->stands_still && source->read_live(source->context, address, word));
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
    struct walker *walker = context;
    struct walk *walk = walker->walk;
    const struct walk_source *source = walker->source;
    if (peek(walker, address, word))
        return true;
    if (source->stands_still || walk->late_count == COUNT_OF(walk->late) ||
        !source->read_live(source->context, address, word))
        return false;
    walk->late[walk->late_count++] = (struct walk_late_word){address, *word, walk->count};
    return true;
}

void walk_cut(struct walk *walk, size_t count)
{
    walk->count = count;
    walk->complete = false;
    while (walk->late_count && walk->late[walk->late_count - 1].frame >= count)
        walk->late_count--;
}

/* What hand-written CFI says, whatever the code does. */
static bool rule_is_empty(const struct rule *rule)
{
    return rule->cfa.base == ARCH_SP && rule->cfa.offset == rule_at_entry.cfa.offset;
}

/* Adds the frame that the registers belong to. */
static bool enter_caller(struct walker *walker, struct registers *registers, bool interrupted,
                         enum ending *ending)
{
    struct walk *walk = walker->walk;
    struct walk_frame frame = {0};
    if (registers->in_memory >> ARCH_PC & 1)
        frame.slot = registers->value[ARCH_PC];
    *ending = ENDED_SHORT;
    if (walk->count == WALK_MAX_FRAMES ||
        registers_get(registers, ARCH_PC, &walker->memory, &frame.word) != RULE_DONE)
        return false;

    *ending = ENDED_IN_GARBAGE;
    if (!walker->source->locate(walker->source->context, frame.word - !interrupted, &frame.site))
        return false;
    /* A signal's return trampoline is never called. Generated code cannot be checked. */
    bool check = walker->careful || (walk->count == 1 && rule_is_empty(walker->rule));
    walker->rule = code_rule(frame.site.code, frame.site.address);
    if (!interrupted && walker->rule->kind == RULE_SIGNAL)
        frame.site.address++;
    else if (!interrupted && check && frame.site.code->elf && !site_is_call(frame.site))
        return false;
    walk->frames[walk->count++] = frame;
    return true;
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
static bool search_caller(struct walker *walker, struct registers registers, bool rule_holds)
{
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
        if (!peek(walker, slot, &word)) {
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
        if (enter_caller(walker, &trial, false, &ending) &&
            walk_on(walker, trial) == ENDED_AT_ROOT &&
            (by_prologue ||
             (edge == EDGE_PROVEN ? !has_mismatch(walk, count) : hide_library_frames(walk, count))))
            return true;
        walk_cut(walk, count);
    }
    return false;
}

/* A frame pointer that equals SP cannot be a caller's. The compiler's start-up code has such
 * frames, and no CFI. */
static bool frame_pointer_is_fresh(struct walker *walker, struct registers *registers)
{
    uint64_t fp, sp;
    return registers_get(registers, ARCH_FP, &walker->memory, &fp) == RULE_DONE &&
           registers_get(registers, ARCH_SP, &walker->memory, &sp) == RULE_DONE && fp == sp;
}

/* Goes outwards from the newest frame. Recurses through search_caller, once per trial at most. */
static enum ending walk_on(struct walker *walker, struct registers registers)
{
    struct walk *walk = walker->walk;
    for (;;) {
        struct site site = walk->frames[walk->count - 1].site;
        const struct rule *rule = walker->rule;
        if (rule->kind == RULE_ROOT)
            return ENDED_AT_ROOT;
        if (rule->kind == RULE_NONE && frame_pointer_is_fresh(walker, &registers))
            rule = &rule_by_frame_pointer;
        if (rule->kind == RULE_NONE)
            return site.code->elf && search_caller(walker, registers, false) ? ENDED_AT_ROOT
                                                                             : ENDED_SHORT;
        bool interrupted = rule->kind == RULE_SIGNAL;
        enum rule_outcome outcome = rule_apply(rule, &registers, &walker->memory);
        if (outcome == RULE_NO_REGISTER && search_caller(walker, registers, true))
            return ENDED_AT_ROOT;
        if (outcome != RULE_DONE)
            return ENDED_SHORT;
        enum ending ending;
        if (!enter_caller(walker, &registers, interrupted, &ending))
            return ending;
    }
}

static void walk_once(struct walk *walk, const struct registers *registers,
                      const struct walk_source *source, bool careful)
{
    struct walker walker = {.walk = walk,
                            .source = source,
                            .memory = {read_word, &walker},
                            .copy_start = registers->value[ARCH_SP],
                            .trials_left = SEARCH_TRIALS,
                            .careful = careful};
    walk->late_count = 0;
    walk->copy_too_short = false;
    walk_cut(walk, 0);

    struct registers leaf = *registers;
    enum ending ending;
    if (!enter_caller(&walker, &leaf, true, &ending))
        return;
    bool may_lie = rule_is_empty(walker.rule);
    ending = walk_on(&walker, leaf);
    /* Garbage from a late read blames the delay, not the leaf. */
    if (ending == ENDED_IN_GARBAGE && may_lie && walk->count <= LYING_LEAF_DEPTH &&
        !walk->late_count) {
        walk_cut(walk, 1);
        if (search_caller(&walker, leaf, false))
            ending = ENDED_AT_ROOT;
    }
    walk->complete = ending == ENDED_AT_ROOT;
}

/* Reading a call costs a system call, and garbage does not lead to the root. */
void walk_stack(struct walk *walk, const struct registers *registers,
                const struct walk_source *source)
{
    walk_once(walk, registers, source, false);
    if (!walk->complete && walk->count > 2)
        walk_once(walk, registers, source, true);
}
