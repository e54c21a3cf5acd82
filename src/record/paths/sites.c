/* Turns the unwinder's rules into the probe's steps. */
#include <assert.h>

#include "record/paths/state.h"

static_assert(PATH_MAX_SITES <= UINT16_MAX + 1, "a path's words hold sites");

static bool is_in_frame(const struct rule_formula *saved)
{
    return saved && saved->base == RULE_CFA && saved->load && !saved->scaled && saved->offset < 0;
}

/* Usual is a frame that is found by SP or FP, and has those and its return address at fixed places.
 */
static enum path_step summarize(const struct rule *rule, struct path_site *site)
{
    if (rule->kind != RULE_CALL || rule->cfa.load || rule->cfa.scaled || rule->cfa_addend ||
        (rule->cfa.base != ARCH_SP && rule->cfa.base != ARCH_FP) || rule_formula_for(rule, ARCH_SP))
        return STEP_BY_RULE;
    const struct rule_formula *pc = rule_formula_for(rule, ARCH_PC);
    const struct rule_formula *fp = rule_formula_for(rule, ARCH_FP);
    if (!is_in_frame(pc) || (fp && !is_in_frame(fp)))
        return STEP_BY_RULE;
    const int64_t fp_offset = fp ? (int64_t)fp->offset - pc->offset : 0;
    if (fp_offset != (int16_t)fp_offset)
        return STEP_BY_RULE;
    site->pc_offset = pc->offset;
    site->fp_offset = (int16_t)fp_offset;
    site->cfa_offset = rule->cfa.offset;
    return rule->cfa.base == ARCH_SP ? STEP_BY_SP : STEP_BY_FP;
}

static struct error *describe(struct paths *paths, struct rule rule, bool interrupted,
                              struct path_site *site)
{
    site->step = rule.kind == RULE_ROOT ? STEP_ROOT : STEP_NONE;
    /* A caller must have aligned its stack, or saved its link. This is hand-written CFI, which says
     * the same whatever the code does. */
    const bool lies = rule.kind == RULE_CALL && !interrupted && rule_is_empty(&rule);
    const bool is_bare = rule.kind == RULE_NONE;
    if (rule.kind == RULE_ROOT || lies || (is_bare && ARCH_HAS_LINK_REGISTER))
        return NULL;
    if (is_bare)
        rule = rule_by_frame_pointer;
    struct published_rules_entry *entry = published_rules_find(&paths->rules, rule);
    if (!entry && paths->rules.count < PATH_MAX_RULES - 1) {
        TRY(published_rules_insert(&paths->rules, rule, &entry));
        paths->memory->rules[paths->rules.count] = rule;
    }
    /* Rule 0 is all zeroes, and leads nowhere. */
    site->rule = entry ? (uint16_t)(entry - paths->rules.items + 1) : 0;
    const enum path_step step = summarize(&rule, site);
    site->step = (uint8_t)(is_bare ? STEP_BY_FRESH_FP : step);
    return NULL;
}

struct error *paths_publish(struct paths *paths, struct site site, bool interrupted,
                            struct published **published)
{
    if (!site.code->elf && module_of(site)->path[0] != '/') /* generated code has no end */
        site.address = 0;
    const struct published_key key = {site, interrupted};
    struct published_sites_entry *entry = published_sites_find(&paths->sites, key);
    *published = entry ? &entry->value : NULL;
    if (entry)
        return NULL;
    /* A signal's return trampoline is never called. Generated code cannot be checked. */
    const struct rule rule = *code_rule(site.code, site.address);
    if (!interrupted && rule.kind != RULE_SIGNAL && site.code->elf && !site_is_call(site))
        return NULL;
    if (paths->sites.count == PATH_MAX_SITES - 1) {
        paths_tell(paths->memory, PATH_CROWDED);
        return NULL;
    }
    struct path_site made = {
        .number = (uint16_t)(paths->sites.count + 1),
        .is_probe = text_starts_with(basename(module_of(site)->path), PRELOAD_PREFIX),
    };
    TRY(describe(paths, rule, interrupted, &made));
    TRY(published_sites_insert(&paths->sites, key, &entry));
    entry->value.site = made;
    *published = &entry->value;
    return NULL;
}
