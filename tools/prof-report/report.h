/* Joins the stages: find the launch, fold its ranks into the view, and print the table. */
#ifndef RANKPROF_PROF_REPORT_REPORT_H
#define RANKPROF_PROF_REPORT_REPORT_H

#include "options.h"

/* `unicode` is the screen's. Sets `*misused` if the error is one of usage. */
MUST_USE struct error *report_run(const struct options *options, bool unicode, bool *misused,
                                  bool *regressed);

/* Prints any bytes on stderr, after the command's name. */
void report_message(const char *kind, const char *text);

#endif
