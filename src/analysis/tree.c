/* By which calls is the time reached, from the top down? */
#include "analysis/branches.h"

DEFINE_MAP(function_by_name, const char *, uint32_t);

struct state {
    struct branches branches;
    struct function_by_name namesakes;
    struct u32_vector steps;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    branches_deinit(&state->branches);
    function_by_name_deinit(&state->namesakes);
    u32_vector_deinit(&state->steps);
}

static struct error *first_namesake(struct state *state, const struct code *code,
                                    uint32_t *function)
{
    struct function_by_name_entry *first;
    TRY(function_by_name_insert(&state->namesakes, code_function(code, *function)->name, &first));
    if (!first->value)
        first->value = *function;
    *function = first->value;
    return NULL;
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    const struct code *code = &analysis->question.profile->code;
    vector_for_each (cost, &slice->costs) {
        uint32_t id = 0;
        TRY(path_unroll(code, cost->path, &state->steps));
        for (size_t i = state->steps.count; i > 0; i--) {
            uint32_t function = code_place(code, state->steps.items[i - 1])->function;
            if (analysis->view == &stacks_view)
                TRY(first_namesake(state, code, &function));
            TRY(branches_descend(&state->branches, &id, function, slice->number, cost));
        }
        state->branches.items[id - 1].value.self_s += cost->seconds;
    }
    return NULL;
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    const struct state *state = analysis->state;
    return branches_tabulate(&state->branches, analysis, table);
}

const struct view tree_view = {
    .columns = branch_columns,
    .caption = "Call tree: seconds per rank, with each function's callees under it",
    .order = "total_s",
    .ranked = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};

/* The same for formats that know a function by its name alone. */
const struct view stacks_view = {
    .columns = branch_columns,
    .order = "function",
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
