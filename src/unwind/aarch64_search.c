/*
 * Of a blocked thread we know SP and PC only. If it sleeps in a leaf, as it does in syscall() and
 * in libgomp's barrier, the way back is in the link register, and the stack starts one frame on:
 *
 *     | return to solve, after `bl wait` |  saved by wait
 *     | ...                              |  <- SP; nothing says that wait called the leaf
 *
 * Leftovers of earlier calls look the same. So a word counts only if the function that it calls
 * both leads to the leaf and, with this SP, keeps its return address in that very slot, and if no
 * other such word leads to the root.
 */
#include "unwind/aarch64_calls.h"

#define SEARCH_BYTES (4 * KIB)
#define MAX_CLEARED 8192

/* A function whose frame could be the one at SP. */
struct suspect {
    struct place call; /* of the leaf, or the function's start if there are several */
    enum edge edge;
    bool placed; /* its frame has a fixed size */
    struct rule rule;
};

struct search {
    struct calls calls;
    struct site leaf;
    uint64_t sp;
    struct suspect suspects[4];
    size_t count, raised;
    bool hopeless; /* a suspect could be anywhere, or there are too many */
};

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

static void add_suspect(struct search *search, const struct suspect *suspect)
{
    search->raised++;
    search->hopeless |= !suspect->placed;
    /* Tail calls can lead to one function by several ways, or to several with the same frame. */
    for (struct suspect *known = search->suspects; known < search->suspects + search->count;
         known++) {
        if (memcmp(&known->rule, &suspect->rule, sizeof suspect->rule) != 0) // NOLINT: no padding
            continue;
        if (known->call.address != suspect->call.address)
            known->edge = EDGE_POSSIBLE;
        return;
    }
    if (search->count < COUNT_OF(search->suspects))
        search->suspects[search->count++] = *suspect;
    else
        search->hopeless = true;
}

/* Looks at a function, and those that it jumps to, as the one that saved `slot`. */
static void examine(struct search *search, struct place start, uint64_t slot, int depth)
{
    if (!pass_stubs(&search->calls, &start))
        return;
    struct suspect suspect = {.edge = EDGE_MISMATCH};
    unsigned calls = 0;
    bool fits = true;
    for (struct branches it = branches_of(start); branches_next(&it);) {
        if (it.flow == A64_JUMP && depth)
            examine(search, it.target, slot, depth - 1);
        if (!fits || (it.flow != A64_CALL && it.flow != A64_CALL_BY_REGISTER))
            continue;
        /* A frame of fixed size is the same at all calls. */
        const struct place call = place_plus(it.at, 3);
        if (!suspect.placed && (suspect.placed = rule_by_sp(call.site, &suspect.rule))) {
            const struct rule_formula *pc = rule_formula_for(&suspect.rule, ARCH_PC);
            fits = pc && pc->base == RULE_CFA &&
                   slot - search->sp == (uint64_t)suspect.rule.cfa.offset + (uint64_t)pc->offset;
        }
        /* Many functions can reach the leaf by tail calls. Without a place, that is too little. */
        const int jumps = suspect.placed ? MAX_TAIL_CALLS : 0;
        enum edge edge = !fits ? EDGE_MISMATCH
                         : it.flow == A64_CALL
                             ? leads_to(&search->calls, it.target, search->leaf, jumps)
                             : EDGE_POSSIBLE;
        if (edge == EDGE_PROVEN)
            suspect.call = calls++ ? start : call;
        suspect.edge = MAX(suspect.edge, edge);
    }
    if (fits && suspect.edge >= (suspect.placed ? EDGE_POSSIBLE : EDGE_PROVEN))
        add_suspect(search, &suspect);
}

/* Reading functions takes longer than many sleeps last, so words that were cleared are remembered.
 */
static void examine_word(struct search *search, uint64_t slot, uint64_t word)
{
    struct place call, target;
    if (!place_at(&search->calls, walker_address(search->calls.walker, word) - 1, &call) ||
        !site_is_call(call.site))
        return;
    struct code_cleared *cleared = &search->leaf.code->cleared;
    const struct code_clearance key = {search->leaf.address, call.site.code, call.site.address,
                                       slot - search->sp};
    if (code_cleared_find(cleared, key))
        return;
    const size_t before = search->raised;
    search->calls.readings = 0;
    if (target_before(&search->calls, word, &target))
        examine(search, target, slot, MAX_TAIL_CALLS);
    if (cleared->count == MAX_CLEARED)
        code_cleared_deinit(cleared);
    struct code_cleared_entry *entry;
    if (search->raised == before)
        error_free(code_cleared_insert(cleared, key, &entry));
}

/* Whether each call from frame `from` outwards can have led to the frame inside it. */
static bool calls_agree(struct search *search, size_t from)
{
    const struct walk *walk = search->calls.walker->walk;
    for (size_t i = from; i < walk->count; i++) {
        const struct walk_frame *frame = &walk->frames[i];
        struct place target;
        search->calls.readings = 0;
        if (frame[-1].site.code && frame->site.address % 4 &&
            site_edge(frame->site, frame[-1].site) != EDGE_PROVEN &&
            target_before(&search->calls, frame->word, &target) &&
            leads_to(&search->calls, target, frame[-1].site, MAX_TAIL_CALLS) == EDGE_MISMATCH)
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
    struct walker *walker = search->calls.walker;
    struct walk *walk = walker->walk;
    uint64_t fp, word;
    struct place call;
    if (!walker_peek(walker, search->sp, &fp) || !walker_peek(walker, search->sp + 8, &word) ||
        target_before(&search->calls, word, &call) ||
        !place_at(&search->calls, walker_address(walker, word) - 1, &call))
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

/* A suspect that calls through a pointer has the right frame, but is not named. */
static bool pass_suspect(struct search *search, const struct suspect *suspect,
                         struct registers registers)
{
    struct walker *walker = search->calls.walker;
    walk_cut(walker->walk, 2);
    walker->walk->frames[1] =
        suspect->edge == EDGE_PROVEN
            ? (struct walk_frame){suspect->call.site, 0, suspect->call.address + 1}
            : (struct walk_frame){0};
    return rule_apply(&suspect->rule, &registers, &walker->memory) == RULE_DONE &&
           reaches_root(walker, registers) && calls_agree(search, 3);
}

static bool pass_leaf(struct walker *walker, struct registers registers)
{
    struct walk *walk = walker->walk;
    struct search search = {{walker, 0}, walk->frames[0].site, .sp = registers.value[ARCH_SP]};
    uint64_t word;
    for (uint64_t slot = search.sp;
         slot < search.sp + SEARCH_BYTES && walker_peek(walker, slot, &word); slot += 8) {
        if (word % 4 == 0 && word > 4)
            examine_word(&search, slot, word);
        if (search.hopeless)
            return false;
    }
    walker->careful = true;
    const struct suspect *found = NULL;
    for (size_t i = 0; i < search.count; i++) {
        if (!pass_suspect(&search, &search.suspects[i], registers))
            continue;
        if (found)
            return false;
        found = &search.suspects[i];
    }
    if (found)
        return pass_suspect(&search, found, registers);
    walk_cut(walk, 2);
    walk->frames[1] = (struct walk_frame){0};
    return pass_unknown_frame(&search, registers);
}

/* The size of a frame when its function set the frame pointer. */
static int32_t size_in_prologue(struct site site)
{
    int32_t size = 0;
    for (uint64_t at = function_of(site); at < MIN(function_of(site) + 64, site.address); at += 4) {
        const struct rule *rule = code_rule(site.code, at);
        if (rule->kind == RULE_CALL && rule->cfa.base == ARCH_SP)
            size = MAX(size, rule->cfa.offset);
    }
    return size;
}

static bool pass_without_frame_pointer(struct walker *walker, struct registers registers)
{
    struct walk *walk = walker->walk;
    const size_t count = walk->count;
    const struct site site = walk->frames[count - 1].site;
    struct rule rule;
    if (rule_by_sp(site, &rule))
        return rule_apply(&rule, &registers, &walker->memory) == RULE_DONE &&
               reaches_root(walker, registers);
    /* glibc's start_thread never returns. Its prologue is believed if that leads straight to the
     * root. */
    const struct rule_formula cfa = {.base = ARCH_SP, .offset = size_in_prologue(site)};
    rule = *code_rule(site.code, site.address);
    rule.cfa = cfa;
    if (rule_apply(&rule, &registers, &walker->memory) == RULE_DONE &&
        reaches_root(walker, registers) && walk->count == count + 1 &&
        walk->frames[count].site.code == site.code)
        return true;
    walk_cut(walk, count);
    return false;
}

/* Code without CFI needs no search here, since its instructions give a rule. */
bool search_caller(struct walker *walker, struct registers registers, enum lack lack)
{
    struct walk *walk = walker->walk;
    const size_t count = walk->count;
    if (lack == LACK_OF_RULE || !walker->trials_left)
        return false;
    walker->trials_left--;
    if (lack == LACK_OF_REGISTER)
        return pass_without_frame_pointer(walker, registers);
    if (count == 1 && walker->source->stands_still && pass_leaf(walker, registers))
        return true;
    walk_cut(walk, count);
    return false;
}
