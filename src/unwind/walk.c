#include "unwind/walker.h"

#include "base/cursor.h"

#define SEARCH_TRIALS 24
/* Garbage this soon after the leaf means that the leaf's CFI lied, as hand-written CFI does. */
#define LYING_LEAF_DEPTH 3

bool walker_peek(const struct walker *walker, uint64_t address, uint64_t *word)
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
    if (walker_peek(walker, address, word))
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

bool walker_enter(struct walker *walker, struct registers *registers, bool interrupted,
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
    if (!walker->source->locate(walker->source->context,
                                walker_address(walker, frame.word) - !interrupted, &frame.site))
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

/* A frame pointer that equals SP cannot be a caller's. The compiler's start-up code has such
 * frames, and no CFI. Where calls push nothing, it does not tell where the frame ends. */
static bool frame_pointer_is_fresh(struct walker *walker, struct registers *registers)
{
    uint64_t fp, sp;
    return !ARCH_HAS_LINK_REGISTER &&
           registers_get(registers, ARCH_FP, &walker->memory, &fp) == RULE_DONE &&
           registers_get(registers, ARCH_SP, &walker->memory, &sp) == RULE_DONE && fp == sp;
}

enum ending walker_go_on(struct walker *walker, struct registers registers)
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
            return site.code->elf && search_caller(walker, registers, LACK_OF_RULE) ? ENDED_AT_ROOT
                                                                                    : ENDED_SHORT;
        bool interrupted = rule->kind == RULE_SIGNAL;
        if (ARCH_HAS_SCALED_FRAMES && (rule->cfa.scaled || walker->scaled.last))
            scaled_frames_note(walker, rule, &registers);
        enum rule_outcome outcome = rule_apply(rule, &registers, &walker->memory);
        if (outcome == RULE_NO_REGISTER && search_caller(walker, registers, LACK_OF_REGISTER))
            return ENDED_AT_ROOT;
        if (outcome != RULE_DONE)
            return ENDED_SHORT;
        if (ARCH_HAS_LINK_REGISTER && !(registers.known & REGISTER_BIT(ARCH_PC)))
            return search_caller(walker, registers, LACK_OF_LINK) ? ENDED_AT_ROOT : ENDED_SHORT;
        enum ending ending;
        if (!walker_enter(walker, &registers, interrupted, &ending))
            return ending;
    }
}

size_t walk_once(struct walk *walk, const struct registers *registers,
                 const struct walk_source *source, bool careful)
{
    struct walker walker = {.walk = walk,
                            .source = source,
                            .memory = {read_word, &walker},
                            .copy_start = registers->value[ARCH_SP],
                            .trials_left = SEARCH_TRIALS,
                            .careful = careful};
    walk->copy_too_short = false;
    if (!careful && (walk->complete = shortcut_walk(&walker, registers)))
        return 0;
    walk->late_count = 0;
    walk_cut(walk, 0);

    struct registers leaf = *registers;
    leaf.vector_length = source->cpu.vector_length;
    enum ending ending;
    if (!walker_enter(&walker, &leaf, true, &ending))
        return 0;
    bool may_lie = rule_is_empty(walker.rule);
    ending = walker_go_on(&walker, leaf);
    /* Garbage from a late read blames the delay, not the leaf. */
    if (ending == ENDED_IN_GARBAGE && may_lie && walk->count <= LYING_LEAF_DEPTH &&
        !walk->late_count) {
        walk_cut(walk, 1);
        if (search_caller(&walker, leaf, LACK_OF_RULE))
            ending = ENDED_AT_ROOT;
    }
    walk->complete = ending == ENDED_AT_ROOT;
    return walker.scaled.doubted ? walker.scaled.doubted : walker.scaled.last;
}

/* Reading a call costs a system call, and garbage does not lead to the root. */
void walk_stack(struct walk *walk, const struct registers *registers,
                const struct walk_source *source)
{
    size_t doubted = walk_once(walk, registers, source, false);
    if (!walk->complete && walk->count > 2)
        doubted = walk_once(walk, registers, source, true);
    if (doubted)
        scaled_frames_settle(walk, registers, source, doubted);
}
