/*
 * Remembers what reports on large launches printed. An answer is recalled only for the same
 * question, screen and program, and if no file that went into it has changed, come or gone.
 * It only saves time, so a failure to store one is no error.
 */
#ifndef RANKPROF_PROF_REPORT_RECALL_H
#define RANKPROF_PROF_REPORT_RECALL_H

#include <time.h>

#include "options.h"
#include "output/screen.h"

/* All zeroes recalls and stores nothing. */
struct recall {
    char *folder, *path;
    struct buffer question, consulted;
    time_t asked;
    bool unsettled; /* a file changed while the report ran */
};

/* What went to the report's stream, and to stderr. */
struct printout {
    struct buffer text;
    struct text_vector messages;
};

void printout_deinit(struct printout *printout);

/* Call it before reading the launch. Leaves `path` NULL if this report is not to be remembered. */
MUST_USE struct error *recall_init(struct recall *recall, const struct options *options,
                                   const struct screen *screen, const struct launch *launch);
void recall_deinit(struct recall *recall);

/* Fills an empty printout, and returns whether it is still true. */
bool recall_find(const struct recall *recall, struct printout *printout);

/* Notes files that the report read or looked for. */
void recall_depend(struct recall *recall, const struct text_vector *paths);
void recall_store(const struct recall *recall, const struct printout *printout);

#endif
