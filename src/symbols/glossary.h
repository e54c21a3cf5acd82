/* The answers for a set of addresses, which stand in for the modules' files. */
#ifndef RANKPROF_SYMBOLS_GLOSSARY_H
#define RANKPROF_SYMBOLS_GLOSSARY_H

#include "symbols/answer.h"

struct module_key {
    const char *path, *id; /* interned */
};

/* As in `struct symbol_module`, after a look-up. */
struct glossary_module {
    const char *name;
    bool has_lines;
    uint64_t modified_unix_ns, saved_unix_ns;
};

struct glossary_address {
    uint64_t module; /* an index */
    uint64_t address;
};

struct glossary_step {
    const char *file;
    uint32_t function; /* an index */
    uint32_t line;
};

struct glossary_entry {
    uint32_t first, count; /* a stretch of `steps` */
    const char *compiler, *problem;
};

DEFINE_MAP(glossary_modules, struct module_key, struct glossary_module);
DEFINE_MAP(glossary_functions, struct function_facts, bool); /* a set */
DEFINE_MAP(glossary_entries, struct glossary_address, struct glossary_entry);
DEFINE_VECTOR(glossary_steps, struct glossary_step);

/* Every string is in `texts`. All zeroes is an empty one. */
struct glossary {
    struct text_pool texts;
    struct glossary_modules modules;
    struct glossary_functions functions;
    struct glossary_entries entries;
    struct glossary_steps steps;
};

void glossary_deinit(struct glossary *glossary);

/* These two copy the strings, and leave alone what the glossary has already. */
MUST_USE struct error *glossary_add_module(struct glossary *glossary, struct module_key key,
                                           struct glossary_module module, uint64_t *index);
MUST_USE struct error *glossary_add(struct glossary *glossary, struct glossary_address address,
                                    const struct answer *answer);

/* Adds all of another glossary. */
MUST_USE struct error *glossary_merge(struct glossary *glossary, const struct glossary *other);

/* NULL if there is none. The strings need not be the glossary's. */
const struct glossary_modules_entry *glossary_find_module(const struct glossary *glossary,
                                                          struct module_key key);

/* Replaces `*answer` by one that is valid until the glossary changes. */
MUST_USE struct error *glossary_answer(const struct glossary *glossary,
                                       const struct glossary_entry *entry, struct answer *answer);

#endif
