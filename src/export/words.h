/* Text for the files that exporters write. */
#ifndef RANKPROF_EXPORT_WORDS_H
#define RANKPROF_EXPORT_WORDS_H

#include <stdio.h>

#include "profile/profile.h"

/* Each prints any bytes as one line of valid UTF-8. The last adds the quotes. */
MUST_USE struct error *words_print_plain(FILE *file, const char *text);
MUST_USE struct error *words_print_xml(FILE *file, const char *text);
MUST_USE struct error *words_print_json(FILE *file, const char *text);

/* Adds what a later reader of the file should know: the launch, the selection and the warnings. */
MUST_USE struct error *words_add_remarks(struct text_vector *remarks,
                                         const struct profile *profile);

/* Adds `name` with only letters, digits and `allowed`, and a number if the list has it already. */
MUST_USE struct error *words_add_identifier(struct text_vector *names, const char *name,
                                            const char *allowed);

/* Where a function is defined. NULL and 0 if that is not known. */
static inline const char *function_file(const struct function *function)
{
    return function->symbol ? function->symbol->file : NULL;
}

static inline uint32_t function_line(const struct function *function)
{
    return function->symbol ? function->symbol->line : 0;
}

#endif
