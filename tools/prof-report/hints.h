/* Errors for slips on the command line, which say what was probably meant. */
#ifndef RANKPROF_PROF_REPORT_HINTS_H
#define RANKPROF_PROF_REPORT_HINTS_H

#include <getopt.h>

#include "base/error.h"

/* For a word that getopt refused. */
MUST_USE NEVER_NULL struct error *hint_for_option(const char *word, const struct option *known);
MUST_USE NEVER_NULL struct error *hint_for_missing_value(const char *word);

/* NULL unless the operand looks meant for the option before it. */
MUST_USE struct error *hint_for_operand(const char *word, const char *before);

/* For a value of --export that is no format, or NULL for none. */
MUST_USE struct error *hint_for_export(const char *word);

#endif
