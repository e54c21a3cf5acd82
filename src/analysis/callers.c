/* Who calls a function, or reaches a line, and for how much of its time? */
#include "analysis/branches.h"
#include "base/scope.h"
#include "profile/mpi_names.h"

#define MOST_SUGGESTIONS 3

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

/* Whether `text` ends in the first `length` bytes of `tail`, after a `separator` or nothing. */
static bool ends_in(const char *text, const char *tail, size_t length, char separator)
{
    size_t all = strlen(text);
    return all >= length && !memcmp(text + all - length, tail, length) &&
           (all == length || text[all - length - 1] == separator);
}

static void strip_templates(char *name)
{
    char *out = name;
    unsigned depth = 0;
    for (const char *at = name; *at; at++) {
        if (!depth && text_starts_with(at, "operator")) {
            memmove(out, at, strlen(at) + 1);
            return;
        }
        depth += *at == '<';
        if (!depth)
            *out++ = *at;
        depth -= depth && *at == '>';
    }
    *out = '\0';
}

static struct error *place_matches(const struct code *code, const struct place *place,
                                   const char *wanted, bool *matches)
{
    const char *colon = strrchr(wanted, ':');
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")]) {
        *matches = place->file && place->line == strtoul(colon + 1, NULL, 10) &&
                   ends_in(place->file, wanted, (size_t)(colon - wanted), '/');
        return NULL;
    }
    const struct function *function = code_function(code, place->function);
    const char *symbol = function->symbol ? function->symbol->symbol : NULL;
    char call[MPI_NAME_SIZE];
    if (function->call) {
        *matches = !strcmp(function->name, mpi_name_of(wanted, call) ? call : wanted);
        return NULL;
    }
    AUTO_FREE char *plain = NULL;
    TRY(text_set(&plain, "%s", function->name));
    strip_templates(plain);
    *matches = ends_in(function->name, wanted, strlen(wanted), ':') ||
               ends_in(plain, wanted, strlen(wanted), ':') || (symbol && !strcmp(symbol, wanted));
    return NULL;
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
        TRY(place_matches(code, place, analysis->question.argument, &verdict->value));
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
        TRY(place_matches(code, &code->places.items[i].key, question->argument, &matches));
        if (matches && on_a_path.items[i])
            return NULL;
    }
    AUTO_FREE char *similar = NULL;
    int count = 0;
    vector_for_each (function, &code->functions) {
        const char *name = function->value.name;
        if (strcasestr(name, question->argument) && strcmp(name, question->argument) != 0 &&
            count++ < MOST_SUGGESTIONS)
            TRY(text_set(&similar, "%s%s'%.100s'", similar ? similar : "", similar ? " or " : "",
                         name));
    }
    if (similar)
        return error_new("no sample has '%s' on its path; did you mean %s?", question->argument,
                         similar);
    return error_new("no sample has '%s' on its path; --functions and --lines show what has",
                     question->argument);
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
