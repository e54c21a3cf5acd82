/* What a FUNCTION argument names: a function, qualified or not, its symbol, or FILE:LINE. */
#ifndef RANKPROF_ANALYSIS_NAMING_H
#define RANKPROF_ANALYSIS_NAMING_H

#include "profile/code.h"

/* The LINE of FILE:LINE; 0 for a name. */
uint32_t naming_line(const char *wanted);

/* Whether `path`, which may be NULL, is the FILE of FILE:LINE. */
bool naming_matches_file(const char *path, const char *wanted);

/* `name` is the function's, or the part of it that counts. */
MUST_USE struct error *naming_matches_name(const struct function *function, const char *name,
                                           const char *wanted, bool *matches);

MUST_USE struct error *naming_matches_place(const struct code *code, const struct place *place,
                                            const char *wanted, bool *matches);

/* Unlike name_drop_template_arguments, it leaves an operator's name alone. */
void naming_strip_templates(char *name);

/* The error for an argument that matches nothing, with names that are like it. */
MUST_USE NEVER_NULL struct error *naming_not_found(const struct code *code, const char *wanted);

#endif
