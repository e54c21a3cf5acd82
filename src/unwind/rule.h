/*
 * The unwinder's core: a rule says how to get from a frame's registers to its caller's.
 * Needs libc only, allocates nothing and is safe in a signal handler.
 */
#ifndef RANKPROF_UNWIND_RULE_H
#define RANKPROF_UNWIND_RULE_H

#include <stdbool.h>

#include "unwind/arch.h"

#define RULE_CFA ARCH_REGISTERS /* as a base: the frame's canonical address */

/* target = base + offset + scaled * vector length, or the word stored at that address. */
struct rule_formula {
    int32_t offset;
    uint8_t target;
    uint8_t base;
    signed scaled : 15;
    unsigned load : 1;
};

#define RULE_SAVED_AT(number, at)                                                                  \
    {                                                                                              \
        .target = (number), .base = RULE_CFA, .offset = (at), .load = true                         \
    }

enum rule_kind {
    RULE_NONE,   /* no usable unwind information */
    RULE_CALL,   /* the caller stopped after a call */
    RULE_SIGNAL, /* the caller was interrupted, at any instruction */
    RULE_ROOT,   /* a thread's entry: there is no caller */
};

/* No padding, so that rules can be interned. */
struct rule {
    uint8_t kind;
    bool undescribed; /* worked out for code that has no CFI */
    uint16_t count;
    int32_t cfa_addend; /* added after the load */
    struct rule_formula cfa;
    struct rule_formula saved[ARCH_REGISTERS];
};

/* A saved register is fetched only once something needs it: most never are. */
struct registers {
    uint64_t value[ARCH_REGISTERS];
    register_set known;     /* bits by register */
    register_set in_memory; /* of those, the ones whose `value` is still their address */
    uint32_t vector_length; /* see struct arch_cpu */
};

struct memory {
    bool (*read)(void *context, uint64_t address, uint64_t *word);
    void *context;
};

enum rule_outcome {
    RULE_DONE,
    RULE_NO_REGISTER,
    RULE_NO_MEMORY,
};

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= REGISTER_BIT(number);
    registers->in_memory &= ~REGISTER_BIT(number);
}

static inline void registers_set_address(struct registers *registers, unsigned number,
                                         uint64_t address)
{
    registers_set(registers, number, address);
    registers->in_memory |= REGISTER_BIT(number);
}

/* False if it is more than a formula holds. */
static inline bool rule_formula_scale(struct rule_formula *formula, int64_t scaled)
{
    formula->scaled = (int)(scaled & 0x3fff);
    if (scaled < 0)
        formula->scaled |= -0x4000;
    return formula->scaled == scaled;
}

/* Where the rule finds a register of the caller, or NULL if it is unchanged. */
const struct rule_formula *rule_formula_for(const struct rule *rule, unsigned number);

enum rule_outcome registers_get(struct registers *registers, unsigned number,
                                const struct memory *memory, uint64_t *value);

/* Turns a frame's registers into its caller's, or leaves their meaning unchanged. */
enum rule_outcome rule_apply(const struct rule *rule, struct registers *registers,
                             const struct memory *memory);

/* The same for a frame whose canonical address was found by other means. */
void rule_apply_at(const struct rule *rule, uint64_t cfa, struct registers *registers,
                   const struct memory *memory);

/* For a function that has not touched the stack. */
extern const struct rule rule_at_entry;

/* For one that has set up a frame pointer and saved nothing else. */
extern const struct rule rule_by_frame_pointer;

/* What hand-written CFI says, whatever the code does. */
static inline bool rule_is_empty(const struct rule *rule)
{
    return rule->cfa.base == ARCH_SP && rule->cfa.offset == rule_at_entry.cfa.offset &&
           !rule->cfa.scaled;
}

#endif
