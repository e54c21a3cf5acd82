#include "analysis/branches.h"

struct row {
    struct tally_cells time;
    struct function_cells function;
    double depth, self_s;
};

const struct column branch_columns[] = {
    {"depth", NULL, CELL(ID, depth)},
    SHARE_COLUMNS,
    {"total_s", NULL, CELL(SECONDS, time.seconds)},
    {NULL, "total", CELL(SECONDS, time.mean_s)},
    {"self_s", NULL, CELL(SECONDS, self_s)},
    {NULL, "self", CELL(SECONDS_PER_RANK, self_s)},
    FUNCTION_COLUMNS(0, "module"),
    {0},
};

struct error *branches_descend(struct branches *branches, uint32_t *id, uint32_t function,
                               uint32_t rank, const struct cost *cost)
{
    struct branches_entry *branch;
    TRY(branches_insert(branches, (struct branch_key){*id, function}, &branch));
    tally_add(&branch->value.total, rank, cost);
    *id = (uint32_t)(branch - branches->items) + 1;
    return NULL;
}

struct error *branches_tabulate(const struct branches *branches, const struct analysis *analysis,
                                struct table *table)
{
    table->tree = true;
    vector_for_each (branch, branches) {
        uint32_t parent = branch->key.parent;
        struct row row = {
            .time = tally_cells(branch->value.total, &analysis->whole),
            .function = function_cells(&analysis->question.profile->code, branch->key.function),
            .depth = parent ? table->rows.items[parent - 1].depth + 1 : 0,
            .self_s = branch->value.self_s,
        };
        TRY(table_add(table, &row, sizeof row, parent));
    }
    return NULL;
}

struct error *path_unroll(const struct code *code, uint32_t path, struct u32_vector *steps)
{
    steps->count = 0;
    for (; path != PATH_ROOT; path = code_caller(code, path))
        TRY(u32_vector_push(steps, path));
    return NULL;
}
