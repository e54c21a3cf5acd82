/*
 * What a module's files say of one address. It does not depend on which other addresses were looked
 * up, or in what order, so it can be kept in a glossary and given again on another machine.
 */
#ifndef RANKPROF_SYMBOLS_ANSWER_H
#define RANKPROF_SYMBOLS_ANSWER_H

#include "base/text.h"

/* What one symbol or one DWARF entry says of a function. It serves as a map's key. */
struct function_facts {
    const char *identity; /* equal for all code of one function, and for no other */
    const char *name;
    const char *symbol, *file; /* or NULL */
    uint32_t line;
    uint32_t has_code; /* 1 if the symbol table confirmed the entry, which then outranks others */
};

struct answer_step {
    const struct function_facts *function;
    const char *file; /* or NULL */
    uint32_t line;
};

DEFINE_VECTOR(answer_steps, struct answer_step);

/* It owns only the vector. */
struct answer {
    struct answer_steps steps;      /* at least one; each is inlined into the next */
    const char *compiler, *problem; /* or NULL */
};

static inline void answer_deinit(struct answer *answer)
{
    answer_steps_deinit(&answer->steps);
}

/* Puts the pool's strings in place of those in `facts`. */
MUST_USE static inline struct error *function_facts_intern(struct function_facts *facts,
                                                           struct text_pool *texts)
{
    const char **fields[] = {&facts->identity, &facts->name, &facts->symbol, &facts->file};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (*fields[i])
            TRY(text_pool_intern(texts, *fields[i], fields[i]));
    return NULL;
}

#endif
