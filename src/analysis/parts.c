/* What kind of time was it: compute, MPI, OpenMP, I/O, kernel, blocked, or waiting for a CPU? */
#include "analysis/analysis.h"

struct row {
    struct tally_cells time;
    const char *part;
};

static const struct column columns[] = {
    SHARE_COLUMNS,
    {"time_s", NULL, CELL(SECONDS, time.seconds)},
    {NULL, "time", CELL(SECONDS, time.mean_s)},
    SPREAD_COLUMNS,
    {"part", "where the time went", CELL(TEXT, part)},
    {0},
};

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct tally *parts = analysis->state;
    double sampled[PART_COUNT] = {0};
    vector_for_each (cost, &slice->costs) {
        if ((cost->part == PART_MPI && slice->mpi_exact && !cost->uncounted) ||
            (cost->part == PART_OPENMP && slice->openmp_timed) || cost->part == PART_IO)
            continue;
        tally_add(&parts[cost->part], slice->number, cost);
        sampled[cost->part] += cost->seconds;
    }
    /* What the probe's clock moved. */
    const bool timed = slice->counted || slice->openmp_timed || slice->io_timed;
    for (int part = 0; part < PART_COUNT && timed; part++)
        tally_add(&parts[part], slice->number,
                  &(struct cost){.seconds = slice->parts[part] - sampled[part]});
    return NULL;
}

/* A row for each part, in the order of `enum part`. */
static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    static const char *const names[PART_COUNT] = {
        [PART_COMPUTE] = "compute",
        [PART_MPI] = "MPI",
        [PART_OPENMP] = "OpenMP waiting and overhead",
        [PART_KERNEL] = "kernel",
        [PART_BLOCKED] = "blocked",
        [PART_RUNQUEUE] = "waiting for a CPU",
        [PART_IO] = "I/O",
    };
    const struct tally *parts = analysis->state;
    for (int part = 0; part < PART_COUNT; part++) {
        struct row row = {tally_cells(parts[part], &analysis->whole), names[part]};
        if (part == PART_COMPUTE && !analysis->whole.sampled)
            row.part = "user mode, not sampled";
        TRY(table_add(table, &row, sizeof row, 0));
    }
    return NULL;
}

const struct view parts_view = {
    .columns = columns,
    .state_size = PART_COUNT * sizeof(struct tally),
    .add = add,
    .tabulate = tabulate,
};
