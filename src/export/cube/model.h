/* A launch in Cube's three dimensions: metrics, a tree of calls between functions, and threads. */
#ifndef RANKPROF_EXPORT_CUBE_MODEL_H
#define RANKPROF_EXPORT_CUBE_MODEL_H

#include <stdio.h>

#include "analysis/waiting.h"
#include "export/cube/tree.h"
#include "export/sheet.h"

/* In the order of their tree. A parent's values include its children's. */
enum {
    CUBE_TIME,
    CUBE_VISITS,
    CUBE_MPI_TIME,
    CUBE_MPI_WAIT,
    CUBE_MPI_WAIT_KINDS, /* and the next ones, by enum wait_kind */
    CUBE_OPENMP_WAIT = CUBE_MPI_WAIT_KINDS + WAIT_OPENMP_BARRIER,
    CUBE_OPENMP_BARRIER,
    CUBE_OPENMP_LOCK,
    CUBE_OPENMP_IDLE,
    CUBE_BYTES_SENT,
    CUBE_BYTES_RECEIVED,
    CUBE_EVENTS, /* and the next ones, in the sheet's order */
};

static inline bool cube_is_whole_number(size_t metric)
{
    return metric == CUBE_VISITS || metric == CUBE_BYTES_SENT || metric == CUBE_BYTES_RECEIVED;
}

/* A key may repeat. */
struct cube_value {
    uint32_t node, location;
    double value;
};

DEFINE_VECTOR(cube_values, struct cube_value);

struct cube_metric {
    bool is_measured;
    struct cube_values values;
};

DEFINE_VECTOR(cube_metrics, struct cube_metric);

/* Start with the first two members, and zeroes. */
struct cube_model {
    const struct profile *profile;
    struct sheet *sheet;
    struct cube_metrics metrics;
    struct cube_tree tree;
    struct u32_vector strands; /* by location; those of a host are together */
};

/* Uses up the sheet's amounts. `waits` is NULL if MPI's are not known. */
MUST_USE struct error *cube_model_fill(struct cube_model *model, const struct thread_waits *waits);
void cube_model_deinit(struct cube_model *model);

/* The file anchor.xml, which describes the dimensions. It numbers the measured metrics from 0. */
MUST_USE struct error *cube_print_anchor(const struct cube_model *model, FILE *file);

#endif
