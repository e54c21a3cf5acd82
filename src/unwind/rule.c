#include "unwind/rule.h"

#include <assert.h>
#include <stddef.h>

static_assert(sizeof(struct rule) == 8 + 8 * (1 + ARCH_REGISTERS), "no padding");

enum rule_outcome registers_get(struct registers *registers, unsigned number,
                                const struct memory *memory, uint64_t *value)
{
    if (!(registers->known >> number & 1))
        return RULE_NO_REGISTER;
    *value = registers->value[number];
    if (registers->in_memory >> number & 1) {
        if (!memory->read(memory->context, *value, value))
            return RULE_NO_MEMORY;
        registers_set(registers, number, *value);
    }
    return RULE_DONE;
}

const struct rule_formula *rule_formula_for(const struct rule *rule, unsigned number)
{
    for (unsigned i = 0; i < rule->count; i++)
        if (rule->saved[i].target == number)
            return &rule->saved[i];
    return NULL;
}

static uint64_t offset_of(const struct rule_formula *formula, const struct registers *registers)
{
    int64_t scaled =
        ARCH_HAS_SCALED_FRAMES ? formula->scaled * (int64_t)registers->vector_length : 0;
    return (uint64_t)(formula->offset + scaled);
}

void rule_apply_at(const struct rule *rule, uint64_t cfa, struct registers *registers,
                   const struct memory *memory)
{
    /* Every formula speaks of the callee's registers, so none is changed before all are read. */
    uint64_t results[ARCH_REGISTERS];
    register_set failed = 0, popped = 0;
    for (unsigned i = 0; i < rule->count; i++) {
        const struct rule_formula *formula = &rule->saved[i];
        uint64_t base = cfa;
        if (formula->base != RULE_CFA &&
            registers_get(registers, formula->base, memory, &base) != RULE_DONE)
            failed |= REGISTER_BIT(formula->target);
        results[i] = base + offset_of(formula, registers);
        /* Compilers do not note an epilogue's pops, so the slot can lie below SP. */
        if (formula->load && rule->kind == RULE_CALL && results[i] < registers->value[ARCH_SP])
            popped |= REGISTER_BIT(i);
    }
    registers->known &= ARCH_CALLEE_SAVED;
    registers_set(registers, ARCH_SP, cfa);
    for (unsigned i = 0; i < rule->count; i++) {
        if (popped >> i & 1)
            continue;
        if (rule->saved[i].load)
            registers_set_address(registers, rule->saved[i].target, results[i]);
        else
            registers_set(registers, rule->saved[i].target, results[i]);
    }
    registers->known &= ~failed;
}

enum rule_outcome rule_apply(const struct rule *rule, struct registers *registers,
                             const struct memory *memory)
{
    uint64_t cfa;
    enum rule_outcome outcome = registers_get(registers, rule->cfa.base, memory, &cfa);
    if (outcome != RULE_DONE)
        return outcome;
    cfa += offset_of(&rule->cfa, registers);
    if (rule->cfa.load && !memory->read(memory->context, cfa, &cfa))
        return RULE_NO_MEMORY;
    rule_apply_at(rule, cfa + (uint64_t)(int64_t)rule->cfa_addend, registers, memory);
    return RULE_DONE;
}
