/*
 * Of a blocked thread we know SP and PC only. If it sleeps in a leaf, as it does in syscall() and
 * in libgomp's barrier, the way back is in the link register, and the stack starts one frame on:
 *
 *     | return to solve, after `bl wait` |  saved by wait
 *     | ...                              |  <- SP; nothing says that wait called the leaf
 *
 * Leftovers of earlier calls look the same. So a word counts only if the function that it calls
 * both leads to the leaf and, with this SP, keeps its return address in that very slot, and if no
 * other word could do so.
 */
#include "unwind/aarch64_code.h"
#include "unwind/walker.h"

#define SEARCH_BYTES (16 * KIB)
#define MAX_FUNCTION (256 * KIB)
#define MAX_TAIL_CALLS 2
#define MAX_READINGS 512 /* of functions, in one search */

/* An instruction, with its address in the program. */
struct place {
    struct site site;
    uint64_t address;
};

struct search {
    struct walker *walker;
    struct site leaf;
    uint64_t sp;
    unsigned readings;
};

/* A function whose frame could be the one at SP. */
struct suspect {
    struct place call; /* of the leaf, or the function's start if there are several */
    enum edge edge;
    bool placed; /* its frame has a fixed size */
    struct rule rule;
};

static struct place place_plus(struct place place, uint64_t distance)
{
    return (struct place){{place.site.code, place.site.address + distance},
                          place.address + distance};
}

static bool place_at(const struct search *search, uint64_t address, struct place *place)
{
    const struct walk_source *source = search->walker->source;
    place->address = address;
    return source->locate(source->context, address, &place->site) && place->site.code->elf;
}

static uint64_t function_of(struct site site)
{
    return function_starts_find(&site.code->starts, site.address);
}

/* Moves a jump's target past veneers and PLT stubs. */
static bool pass_stubs(struct search *search, struct place *place)
{
    for (int stubs = 0; stubs < 3 && ++search->readings < MAX_READINGS; stubs++) {
        uint64_t target, word;
        enum a64_stub stub = a64_stub_at(&(struct a64_reader){.code = place->site.code},
                                         place->site.address, &target);
        if (stub == A64_NO_STUB || stub == A64_STUB_UNKNOWN)
            return stub == A64_NO_STUB;
        *place = place_plus(*place, target - place->site.address);
        if (stub == A64_STUB_THROUGH &&
            (!walker_peek(search->walker, place->address, &word) ||
             !place_at(search, walker_address(search->walker, word), place)))
            return false;
    }
    return false;
}

/* The branches of one function. */
struct branches {
    struct a64_reader reader;
    struct place start, at, target;
    uint64_t size;
    enum a64_flow flow;
};

static struct branches branches_of(struct place start)
{
    uint64_t end = function_starts_next(&start.site.code->starts, start.site.address);
    return (struct branches){{.code = start.site.code},
                             start,
                             place_plus(start, (uint64_t)-4),
                             .size = MIN(end - start.site.address, MAX_FUNCTION)};
}

/* Goes to the next call, or jump that may leave the function. */
static bool branches_next(struct branches *it)
{
    while ((it->at = place_plus(it->at, 4)).address - it->start.address < it->size &&
           code_segment(it->reader.code, it->at.site.address)) {
        int64_t distance = 0;
        it->flow = a64_flow_of(a64_read(&it->reader, it->at.site.address), &distance);
        it->target = place_plus(it->at, (uint64_t)distance);
        if (it->flow == A64_CALL || it->flow == A64_CALL_BY_REGISTER ||
            it->flow == A64_JUMP_BY_REGISTER ||
            (it->flow == A64_JUMP && it->target.address - it->start.address >= it->size))
            return true;
    }
    return false;
}

/* Whether a call of `target` can end up in the function that holds `callee`, by tail calls. */
static enum edge leads_to(struct search *search, struct place target, struct site callee, int depth)
{
    if (!pass_stubs(search, &target))
        return EDGE_POSSIBLE;
    if (target.site.code == callee.code && function_of(target.site) == function_of(callee))
        return EDGE_PROVEN;
    enum edge best = EDGE_MISMATCH;
    for (struct branches it = branches_of(target);
         depth && best != EDGE_PROVEN && branches_next(&it);) {
        enum edge edge = it.flow == A64_JUMP ? leads_to(search, it.target, callee, depth - 1)
                         : it.flow == A64_JUMP_BY_REGISTER ? EDGE_POSSIBLE
                                                           : EDGE_MISMATCH;
        best = MAX(best, edge);
    }
    return best;
}

/* Where the call before a return address went. False if it went by a register. */
static bool target_before(const struct search *search, uint64_t word, struct place *target)
{
    int64_t distance;
    if (!place_at(search, walker_address(search->walker, word) - 4, target) ||
        a64_flow_of(a64_read(&(struct a64_reader){.code = target->site.code}, target->site.address),
                    &distance) != A64_CALL)
        return false;
    *target = place_plus(*target, (uint64_t)distance);
    return true;
}

/* A rule that needs no frame pointer, as clang's CFI does even for a frame of fixed size. */
static bool rule_by_sp(struct site site, struct rule *rule)
{
    *rule = *code_rule(site.code, site.address);
    if (rule->kind != RULE_CALL)
        return false;
    if (rule->cfa.base != ARCH_SP &&
        !a64_rule_by_path(&(struct a64_reader){.code = site.code}, a64_resumes_at(site.address),
                          A64_LONG_PATH, rule))
        return false;
    return rule->cfa.base == ARCH_SP && !rule->cfa.scaled;
}

/* Looks at a function, and those that it jumps to, as the one that saved `slot`. Returns how many
 * could have. */
static unsigned examine(struct search *search, struct place start, uint64_t slot, int depth,
                        struct suspect *found)
{
    if (!pass_stubs(search, &start))
        return 0;
    struct suspect suspect = {.edge = EDGE_MISMATCH};
    unsigned count = 0, calls = 0;
    bool fits = true;
    for (struct branches it = branches_of(start); branches_next(&it);) {
        if (it.flow == A64_JUMP && depth)
            count += examine(search, it.target, slot, depth - 1, found);
        if (!fits || (it.flow != A64_CALL && it.flow != A64_CALL_BY_REGISTER))
            continue;
        /* A frame of fixed size is the same at all calls. */
        const struct place call = place_plus(it.at, 3);
        if (!suspect.placed && (suspect.placed = rule_by_sp(call.site, &suspect.rule))) {
            const struct rule_formula *pc = rule_formula_for(&suspect.rule, ARCH_PC);
            fits = pc && pc->base == RULE_CFA &&
                   slot - search->sp == (uint64_t)suspect.rule.cfa.offset + (uint64_t)pc->offset;
        }
        enum edge edge = !fits ? EDGE_MISMATCH
                         : it.flow == A64_CALL
                             ? leads_to(search, it.target, search->leaf, MAX_TAIL_CALLS)
                             : EDGE_POSSIBLE;
        if (edge == EDGE_PROVEN)
            suspect.call = calls++ ? start : call;
        suspect.edge = MAX(suspect.edge, edge);
    }
    if (!fits || suspect.edge < (suspect.placed ? EDGE_POSSIBLE : EDGE_PROVEN))
        return count;
    *found = suspect;
    return count + 1;
}

/* Whether each call from frame `from` outwards can have led to the frame inside it. */
static bool calls_agree(struct search *search, size_t from)
{
    const struct walk *walk = search->walker->walk;
    for (size_t i = from; i < walk->count; i++) {
        const struct walk_frame *frame = &walk->frames[i];
        struct place target;
        if (frame[-1].site.code && frame->site.address % 4 &&
            site_edge(frame->site, frame[-1].site) != EDGE_PROVEN &&
            target_before(search, frame->word, &target) &&
            leads_to(search, target, frame[-1].site, MAX_TAIL_CALLS) == EDGE_MISMATCH)
            return false;
    }
    return true;
}

static bool reaches_root(struct walker *walker, struct registers registers)
{
    enum ending ending;
    return walker_enter(walker, &registers, false, &ending) &&
           walker_go_on(walker, registers) == ENDED_AT_ROOT;
}

/*
 * The function at SP was called through a pointer, so it stays unknown. gcc's frames begin with the
 * caller's frame pointer and the return address. That much gives the path into the caller's
 * library, which leftovers share.
 */
static bool pass_unknown_frame(struct search *search, struct registers registers)
{
    struct walker *walker = search->walker;
    struct walk *walk = walker->walk;
    uint64_t fp, word;
    struct place call;
    if (!walker_peek(walker, search->sp, &fp) || !walker_peek(walker, search->sp + 8, &word) ||
        target_before(search, word, &call) ||
        !place_at(search, walker_address(walker, word) - 1, &call))
        return false;
    const struct rule *rule = code_rule(call.site.code, call.site.address);
    const struct rule_formula *record = rule_formula_for(rule, ARCH_FP);
    if (!record || record->base != RULE_CFA || rule->cfa.scaled)
        return false;
    uint64_t sp = fp - (uint64_t)record->offset - (uint64_t)rule->cfa.offset;
    if (sp < search->sp + 16)
        return false;
    registers.known = 0;
    registers_set(&registers, ARCH_SP, sp);
    registers_set(&registers, ARCH_FP, fp);
    registers_set_address(&registers, ARCH_PC, search->sp + 8);
    if (!reaches_root(walker, registers) || !calls_agree(search, 2))
        return false;
    size_t inside = 0;
    while (2 + inside < walk->count && walk->frames[2 + inside].site.code == call.site.code)
        inside++;
    if (2 + inside == walk->count) /* the C library's frames at the root */
        return inside <= 3;
    memmove(&walk->frames[2], &walk->frames[1 + inside],
            (walk->count - 1 - inside) * sizeof *walk->frames);
    walk->count -= inside - 1;
    return true;
}

static bool pass_leaf(struct walker *walker, struct registers registers)
{
    struct walk *walk = walker->walk;
    struct search search = {walker, walk->frames[0].site, registers.value[ARCH_SP], 0};
    struct suspect suspect = {0};
    unsigned suspects = 0;
    uint64_t word;
    for (uint64_t slot = search.sp;
         slot < search.sp + SEARCH_BYTES && walker_peek(walker, slot, &word); slot += 8) {
        struct place target;
        if (word % 4 == 0 && word > 4 && target_before(&search, word, &target))
            suspects += examine(&search, target, slot, MAX_TAIL_CALLS, &suspect);
        search.readings = 0;
    }
    walker->careful = true;
    walk->frames[walk->count++] = (struct walk_frame){0};
    if (!suspects)
        return pass_unknown_frame(&search, registers);
    if (suspects > 1 || !suspect.placed)
        return false;
    if (suspect.edge == EDGE_PROVEN)
        walk->frames[1] = (struct walk_frame){suspect.call.site, 0, suspect.call.address + 1};
    return rule_apply(&suspect.rule, &registers, &walker->memory) == RULE_DONE &&
           reaches_root(walker, registers) && calls_agree(&search, 3);
}

/* Code without CFI needs no search here, since its instructions give a rule. */
bool search_caller(struct walker *walker, struct registers registers, enum lack lack)
{
    struct walk *walk = walker->walk;
    const size_t count = walk->count;
    if (lack == LACK_OF_RULE || !walker->trials_left)
        return false;
    walker->trials_left--;
    struct rule rule;
    if (lack == LACK_OF_REGISTER)
        return rule_by_sp(walk->frames[count - 1].site, &rule) &&
               rule_apply(&rule, &registers, &walker->memory) == RULE_DONE &&
               reaches_root(walker, registers);
    if (count == 1 && walker->source->stands_still && pass_leaf(walker, registers))
        return true;
    walk_cut(walk, count);
    return false;
}
