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
#define SEARCH_STEPS (1 << 18)
#define MAX_VERDICTS 8192
#define MAX_PLACINGS 4 /* calls of one function at which its frame's size is sought */
#define ANY_OFFSET UINT64_MAX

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
    size_t count;
    /* Of the word in hand: */
    size_t raised;
    struct suspect last;
    bool by_offset; /* its distance from SP mattered */
    bool hopeless;  /* a suspect could be anywhere, or there are too many */
};

/* Reading functions takes longer than many sleeps last. `rule` may be NULL. */
static void remember(struct code *code, struct code_question question, struct code_verdict verdict,
                     const struct rule *rule)
{
    struct code_rules_entry *known = NULL;
    struct code_verdicts_entry *entry;
    if (code->verdicts.count == MAX_VERDICTS)
        code_verdicts_deinit(&code->verdicts);
    struct error *error = rule ? code_rules_insert(&code->rules, *rule, &known) : NULL;
    if (!error && !(error = code_verdicts_insert(&code->verdicts, question, &entry))) {
        verdict.rule = known ? (uint32_t)(known - code->rules.items) + 1 : 0;
        entry->value = verdict;
    }
    error_free(error);
}

/* A rule that needs no frame pointer, as clang's CFI does even for a frame of fixed size. */
static bool rule_by_sp(struct site site, struct rule *rule, int *budget)
{
    *rule = *code_rule(site.code, site.address);
    if (rule->kind != RULE_CALL || rule->cfa.base == ARCH_SP)
        return rule->kind == RULE_CALL && !rule->cfa.scaled;
    const struct code_question question = {.address = site.address};
    const struct code_verdicts_entry *known = code_verdicts_find(&site.code->verdicts, question);
    if (known) {
        if (known->value.rule)
            *rule = site.code->rules.items[known->value.rule - 1].key;
        return known->value.rule;
    }
    int steps = A64_LONG_PATH;
    const bool found = a64_rule_by_path(&(struct a64_reader){.code = site.code},
                                        a64_resumes_at(site.address), false, &steps, rule) &&
                       rule->cfa.base == ARCH_SP && !rule->cfa.scaled;
    *budget -= A64_LONG_PATH - steps;
    remember(site.code, question, (struct code_verdict){0}, found ? rule : NULL);
    return found;
}

static void add_suspect(struct search *search, const struct suspect *suspect)
{
    search->raised++;
    search->last = *suspect;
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
    search->calls.readings = 0;
    if (!pass_stubs(&search->calls, &start))
        return;
    struct suspect suspect = {.edge = EDGE_MISMATCH};
    unsigned calls = 0, placings = 0;
    bool fits = true;
    for (struct branches it = branches_of(start); branches_next(&search->calls, &it);) {
        if (it.flow == A64_JUMP && depth)
            examine(search, it.target, slot, depth - 1);
        if (!fits || (it.flow != A64_CALL && it.flow != A64_CALL_BY_REGISTER))
            continue;
        /* A frame of fixed size is the same at all calls. */
        const struct place call = place_plus(it.at, 3);
        if (!suspect.placed && placings++ < MAX_PLACINGS &&
            (suspect.placed = rule_by_sp(call.site, &suspect.rule, &search->calls.steps))) {
            search->by_offset = true;
            const struct rule_formula *pc = rule_formula_for(&suspect.rule, ARCH_PC);
            fits = pc && pc->base == RULE_CFA &&
                   slot - search->sp == (uint64_t)suspect.rule.cfa.offset + (uint64_t)pc->offset;
        }
        /* Many functions can reach the leaf by tail calls. Without a place, that is too little. */
        const int jumps = suspect.placed ? MAX_TAIL_CALLS : 0;
        search->calls.readings = 0;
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

static bool recall(struct search *search, struct code_question question)
{
    struct code *code = search->leaf.code;
    const struct code_verdicts_entry *known = code_verdicts_find(&code->verdicts, question);
    if (!known)
        return false;
    const struct code_verdict verdict = known->value;
    search->hopeless |= verdict.hopeless;
    if (!verdict.rule)
        return true;
    struct suspect suspect = {
        .edge = verdict.edge, .placed = true, .rule = code->rules.items[verdict.rule - 1].key};
    if (suspect.edge == EDGE_PROVEN && !place_at(&search->calls, verdict.call, &suspect.call))
        return false;
    add_suspect(search, &suspect);
    return true;
}

static void examine_word(struct search *search, uint64_t slot, uint64_t word)
{
    struct place call, target;
    if (!place_at(&search->calls, walker_address(search->calls.walker, word) - 1, &call) ||
        !site_is_call(call.site))
        return;
    struct code_question question = {search->leaf.address, call.site.code, call.address,
                                     ANY_OFFSET};
    if (recall(search, question))
        return;
    question.offset = slot - search->sp;
    if (recall(search, question))
        return;
    const bool first = search->calls.steps == SEARCH_STEPS;
    search->raised = 0;
    search->by_offset = false;
    if (target_before(&search->calls, word, &target))
        examine(search, target, slot, MAX_TAIL_CALLS);
    if (!search->by_offset)
        question.offset = ANY_OFFSET;
    const struct suspect *last = &search->last;
    /* A word that had only a part of the steps gets them all in a later search. */
    const bool spent = search->calls.steps <= 0;
    search->hopeless |= spent;
    if (spent ? first : search->raised && !last->placed)
        remember(search->leaf.code, question, (struct code_verdict){.hopeless = true}, NULL);
    else if (!spent && search->raised <= 1)
        remember(search->leaf.code, question,
                 (struct code_verdict){.call = last->call.address, .edge = (uint8_t)last->edge},
                 search->raised ? &last->rule : NULL);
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
    return search->calls.steps > 0;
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
    struct search search = {
        {walker, 0, SEARCH_STEPS}, walk->frames[0].site, .sp = registers.value[ARCH_SP]};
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
    if (search.calls.steps <= 0)
        return false;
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
    if (rule_by_sp(site, &rule, &(int){0}))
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
