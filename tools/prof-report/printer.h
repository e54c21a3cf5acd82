/* Sends a report's tables to their file, in the format that was asked for. */
#ifndef RANKPROF_PROF_REPORT_PRINTER_H
#define RANKPROF_PROF_REPORT_PRINTER_H

#include "output/json.h"
#include "recall.h"

/* Start with the first three members, and zeroes. */
struct printer {
    const struct options *options;
    bool unicode, *misused;
    struct screen screen; /* has no stream before the first table, unless it is holding back */
    bool begun;
    struct json_report json;
    struct printout *held; /* or NULL */
};

void printer_deinit(struct printer *printer);

/* From now on all goes to `held`, laid out for the real screen. */
MUST_USE struct error *printer_hold_back(struct printer *printer, struct printout *held);

/* Ends that, and prints what is held, or was recalled. */
MUST_USE struct error *printer_release(struct printer *printer, const struct printout *printout);

/* `profile` is NULL for a list, and `slice` unless the table is of that one rank. */
MUST_USE struct error *printer_add(struct printer *printer, struct table *table,
                                   const struct profile *profile, const struct slice *slice);
MUST_USE struct error *printer_end(struct printer *printer, const struct profile *profile,
                                   const struct text_vector *warnings);

/* What the report's stream will be able to show. */
struct screen printer_foresee(const struct printer *printer);

#endif
