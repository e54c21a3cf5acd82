/* An instruction's text, taken apart. Not for use outside this folder. */
#ifndef RANKPROF_MACHINE_SYNTAX_H
#define RANKPROF_MACHINE_SYNTAX_H

#include "machine/operation.h"

#define MOST_OPERANDS 6

/* The strings point into `text`, so it cannot be copied. Operands that it lacks are "". */
struct syntax {
    const char *name; /* without prefixes */
    const char *operands[MOST_OPERANDS];
    size_t count;
    char text[128];
};

void syntax_init(struct syntax *syntax, const char *text);

static inline const char *syntax_last(const struct syntax *syntax)
{
    return syntax->operands[syntax->count ? syntax->count - 1 : 0];
}

/* Whether `word` is in a list of words with spaces between them. A final * stands for any ending.
 */
bool word_among(const char *word, const char *list);

struct operation operation_of_x86_64(const struct syntax *syntax);
struct operation operation_of_aarch64(const struct syntax *syntax);

#endif
