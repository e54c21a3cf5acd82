/* Who calls a function, or reaches a line, and for how much of its time? */
#include "analysis/branches.h"
#include "analysis/naming.h"
#include "base/scope.h"

DEFINE_MAP(verdict_by_place, struct place, bool);

struct state {
    struct branches branches;
    struct branches unfolded; /* the answer if the function ran only inside MPI */
    struct verdict_by_place verdicts;
    struct u32_vector steps, found, starts;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    branches_deinit(&state->branches);
    branches_deinit(&state->unfolded);
    verdict_by_place_deinit(&state->verdicts);
    u32_vector_deinit(&state->steps);
    u32_vector_deinit(&state->found);
    u32_vector_deinit(&state->starts);
}

/* Whether a step is the outermost match in its function, so that recursion counts once. */
static struct error *is_first_match(struct analysis *analysis, uint32_t step, bool *first)
{
    struct state *state = analysis->state;
    const struct code *code = &analysis->question.profile->code;
    const struct place *place = code_place(code, step);
    size_t known = state->verdicts.count;
    struct verdict_by_place_entry *verdict;
    TRY(verdict_by_place_insert(&state->verdicts, *place, &verdict));
    if (state->verdicts.count > known)
        TRY(naming_matches_place(code, place, analysis->question.argument, &verdict->value));
    *first = verdict->value;
    vector_for_each (function, &state->found)
        *first &= *function != place->function;
    return *first ? u32_vector_push(&state->found, place->function) : NULL;
}

static struct error *add_chain(struct analysis *analysis, struct branches *branches, uint32_t step,
                               uint32_t rank, const struct cost *cost)
{
    struct state *state = analysis->state;
    const struct code *code = &analysis->question.profile->code;
    const struct place *leaf = code_place(code, cost->path);
    const struct verdict_by_place_entry *verdict = verdict_by_place_find(&state->verdicts, *leaf);
    bool self = leaf->function == code_place(code, step)->function && verdict && verdict->value;
    for (uint32_t id = 0; step != PATH_ROOT; step = code_caller(code, step)) {
        TRY(branches_descend(branches, &id, code_place(code, step)->function, rank, cost));
        if (self)
            branches->items[id - 1].value.self_s += cost->seconds;
    }
    return NULL;
}

static struct error *add_cost(struct analysis *analysis, struct branches *branches, uint32_t rank,
                              const struct cost *cost)
{
    struct state *state = analysis->state;
    TRY(path_unroll(&analysis->question.profile->code, cost->path, &state->steps));
    state->found.count = 0;
    for (size_t i = state->steps.count; i > 0; i--) {
        bool first;
        TRY(is_first_match(analysis, state->steps.items[i - 1], &first));
        if (first)
            TRY(u32_vector_push(&state->starts, state->steps.items[i - 1]));
    }
    vector_for_each (start, &state->starts)
        TRY(add_chain(analysis, branches, *start, rank, cost));
    state->starts.count = 0;
    return NULL;
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    const struct code *code = &analysis->question.profile->code;
    vector_for_each (cost, &slice->costs)
        TRY(add_cost(analysis, &state->branches, slice->number, cost));
    if (state->branches.count)
        return NULL;
    vector_for_each (cost, &slice->costs) {
        struct cost whole = *cost;
        whole.path = slice->paths.items[cost->node];
        if (whole.path != cost->path && code_traits(code, whole.path)->folded == cost->path)
            TRY(add_cost(analysis, &state->unfolded, slice->number, &whole));
    }
    return NULL;
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    const struct state *state = analysis->state;
    if (state->branches.count || !state->unfolded.count)
        return branches_tabulate(&state->branches, analysis, table);
    TRY(table_print(table, &table->note, "'%s' ran only inside MPI, so this is with --unfold-mpi.",
                    analysis->question.argument));
    return branches_tabulate(&state->unfolded, analysis, table);
}

static struct error *check(const struct question *question)
{
    const struct code *code = &question->profile->code;
    AUTO(u32_vector) struct u32_vector on_a_path = {0};
    TRY(u32_vector_resize(&on_a_path, code->places.count));
    vector_for_each (path, &code->paths)
        on_a_path.items[path->key.place] = true;
    for (size_t i = 0; i < code->places.count; i++) {
        bool matches;
        TRY(naming_matches_place(code, &code->places.items[i].key, question->argument, &matches));
        if (matches && on_a_path.items[i])
            return NULL;
    }
    return naming_not_found(code, question->argument);
}

const struct view callers_view = {
    .columns = branch_columns,
    .caption = "Callers: the first function's seconds per rank, split by the callers under it",
    .order = "total_s",
    .ranked = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
    .check = check,
};
