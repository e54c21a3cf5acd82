#include "unwind/walker.h"

#define RETURN_SLOT (-8) /* from the CFA */

enum kind {
    UNUSUAL,
    ROOT,
    BY_SP,
    BY_FP,
};

/* Usual is a frame that is found by SP or FP, and has all that it saves at fixed places. */
static void summarize(const struct rule *rule, struct shortcut *shortcut)
{
    if (rule->kind == RULE_ROOT)
        shortcut->kind = ROOT;
    if (rule->kind != RULE_CALL || rule->cfa.load || rule->cfa_addend ||
        (rule->cfa.base != ARCH_SP && rule->cfa.base != ARCH_FP))
        return;
    bool returns = false;
    for (const struct rule_formula *saved = rule->saved; saved < rule->saved + rule->count;
         saved++) {
        if (saved->base != RULE_CFA || !saved->load || saved->target == ARCH_SP ||
            saved->offset >= 0 || saved->offset < INT16_MIN)
            return;
        if (saved->target == ARCH_FP)
            shortcut->fp_offset = (int16_t)saved->offset;
        returns |= saved->target == ARCH_PC && saved->offset == RETURN_SLOT;
    }
    shortcut->cfa_offset = rule->cfa.offset;
    if (returns)
        shortcut->kind = rule->cfa.base == ARCH_SP ? BY_SP : BY_FP;
}

static struct shortcut *place_of(const struct walk_source *source, uint64_t address)
{
    return &source->shortcuts->places[address * 0x9e3779b97f4a7c15 >> (64 - SHORTCUT_BITS)];
}

static const struct shortcut *look_up(const struct walk_source *source, uint64_t address)
{
    struct shortcut *shortcut = place_of(source, address);
    if (shortcut->address == address && shortcut->edition == source->edition)
        return shortcut;
    struct site site;
    *shortcut = (struct shortcut){.address = address, .edition = source->edition};
    if (source->locate(source->context, address, &site) && site.address <= UINT32_MAX) {
        shortcut->code = site.code;
        shortcut->in_code = (uint32_t)site.address;
        summarize(code_rule(site.code, site.address), shortcut);
    }
    return shortcut;
}

/* The outer frames of the walk before are likely to be where they were. */
static void prefetch_slots(const struct walker *walker)
{
    const struct walk *walk = walker->walk;
    for (size_t i = 0; i < walk->count; i++) {
        const uint64_t offset = walk->frames[i].slot - walker->copy_start;
        if (offset < walker->source->copy_size)
            __builtin_prefetch(walker->source->copy + offset);
    }
}

static bool read_slot(struct walker *walker, uint64_t address, uint64_t *word)
{
    const struct walk_source *source = walker->source;
    const uint64_t offset = address - walker->copy_start;
    if (offset >= source->copy_size || source->copy_size - offset < sizeof *word)
        return walker->memory.read(walker, address, word);
    memcpy(word, source->copy + offset, sizeof *word);
    return true;
}

bool shortcut_walk(struct walker *walker, const struct registers *registers)
{
    const register_set needed =
        REGISTER_BIT(ARCH_PC) | REGISTER_BIT(ARCH_SP) | REGISTER_BIT(ARCH_FP);
    if (ARCH_HAS_LINK_REGISTER || !walker->source->shortcuts ||
        (registers->known & ~registers->in_memory & needed) != needed)
        return false;
    struct walk *walk = walker->walk;
    uint64_t word = registers->value[ARCH_PC], sp = registers->value[ARCH_SP], slot = 0;
    uint64_t fp = registers->value[ARCH_FP], fp_slot = 0;
    __builtin_prefetch(place_of(walker->source, word));
    prefetch_slots(walker);
    walk->count = walk->late_count = 0;
    for (bool check = false; walk->count < WALK_MAX_FRAMES;) {
        const struct shortcut *shortcut = look_up(walker->source, word - (walk->count > 0));
        const struct site site = {shortcut->code, shortcut->in_code};
        if (shortcut->kind == UNUSUAL || (check && !site_is_call(site)))
            return false;
        walk->frames[walk->count++] = (struct walk_frame){site, slot, word};
        if (shortcut->kind == ROOT)
            return true;
        /* Hand-written CFI says this, whatever the code does. */
        check = walk->count == 1 && shortcut->kind == BY_SP &&
                shortcut->cfa_offset == rule_at_entry.cfa.offset;

        if (shortcut->kind == BY_FP && fp_slot) {
            if (!read_slot(walker, fp_slot, &fp))
                return false;
            fp_slot = 0;
        }
        const uint64_t cfa =
            (shortcut->kind == BY_SP ? sp : fp) + (uint64_t)(int64_t)shortcut->cfa_offset;
        const uint64_t saved_fp = cfa + (uint64_t)(int64_t)shortcut->fp_offset;
        if (shortcut->fp_offset && saved_fp >= sp) /* else an epilogue has popped it */
            fp_slot = saved_fp;
        slot = cfa + (uint64_t)RETURN_SLOT;
        if (slot < sp || !read_slot(walker, slot, &word))
            return false;
        sp = cfa;
    }
    return false;
}
