/* Which MPI functions take the time, in how many calls, and for how many bytes? */
#include "analysis/mpi_sums.h"

struct row {
    struct call_cells call;
};

static const struct column columns[] = {
    CALL_COLUMNS,
    {0},
};

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    return call_sums_add(analysis, slice, false);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    const struct call_sums *sums = analysis->state;
    vector_for_each (entry, &sums->rows) {
        struct row row = {call_cells(analysis, entry)};
        TRY(table_add(table, &row, sizeof row, 0));
    }
    return call_sums_describe(analysis, table);
}

const struct view mpi_view = {
    .columns = columns,
    .caption = "MPI calls: seconds per rank; calls and bytes are sums over the ranks",
    .order = "time_s",
    .ranked = true,
    .calls = true,
    .state_size = sizeof(struct call_sums),
    .add = add,
    .tabulate = tabulate,
    .deinit = call_sums_deinit,
};
