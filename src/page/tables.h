/* The views that a page holds, all fed by one pass over the ranks. */
#ifndef RANKPROF_PAGE_TABLES_H
#define RANKPROF_PAGE_TABLES_H

#include "analysis/analysis.h"
#include "analysis/waiting.h"
#include "page/values.h"

#define TABLE_COUNT 17

/* All zeroes is one with no views. */
struct tables {
    struct analysis analyses[TABLE_COUNT]; /* without a view if it is left out */
    struct waiting waiting; /* three of them need it, and it takes most of the time and memory */
    struct profile *profile;
    unsigned recorded; /* what any rank had of the data that a run need not have */
};

/* Which of them: views that read every rank, whatever is selected, can need a pass of their own. */
enum table_set {
    TABLES_ALL,
    TABLES_OF_SELECTED,
    TABLES_OF_EVERY_RANK,
};

MUST_USE struct error *tables_init(struct tables *tables, enum table_set set,
                                   struct question question);
void tables_deinit(struct tables *tables);
MUST_USE struct error *tables_add(struct tables *tables, const struct slice *slice);

/* As the model's Table. */
json_t *table_value(const struct table *table);

/* Once. Sets a key of the object to the model's Table for each view. */
MUST_USE struct error *tables_write(struct tables *tables, json_t **object);

/* A copy of such an object, with as many first rows of each as fit their part of the page. */
json_t *tables_fit(json_t *object, double scale);

#endif
