/* Why do ranks and threads wait, and which line is to blame? */
#include "analysis/analysis.h"
#include "analysis/finding.h"
#include "analysis/waiting.h"
#include "base/scope.h"

#define FEW_MEETINGS 256 /* of a rank */

struct row {
    const char *kind, *call, *verdict, *ranks, *cause_ranks, *cause_threads, *cause_call,
        *sentences;
    struct finding_place site, cause;
    double wait_s, share, share_error, chained_s, from_trace;
};

static const struct column columns[] = {
    {"kind", NULL, CELL(TEXT, kind)},
    {"wait_s", NULL, CELL(SECONDS, wait_s)},
    {"share", NULL, CELL(SHARE, share)},
    {"share_error", NULL, CELL(SHARE, share_error)},
    {"call", NULL, CELL(TEXT, call)},
    {"function", NULL, CELL(FUNCTION, site.function)},
    {"file", NULL, CELL(PATH, site.file)},
    {"line", NULL, CELL(ID, site.line)},
    {"ranks", NULL, CELL(RANKS, ranks)},
    {"verdict", NULL, CELL(TEXT, verdict)},
    {"cause_function", NULL, CELL(FUNCTION, cause.function)},
    {"cause_file", NULL, CELL(PATH, cause.file)},
    {"cause_line", NULL, CELL(ID, cause.line)},
    {"cause_call", NULL, CELL(TEXT, cause_call)},
    {"cause_ranks", NULL, CELL(RANKS, cause_ranks)},
    {"cause_threads", NULL, CELL(RANKS, cause_threads)},
    {"chained_s", NULL, CELL(SECONDS, chained_s)},
    {"from_trace", NULL, CELL(FLAG, from_trace)},
    {NULL, "wait", CELL(UNDER, sentences)},
    {0},
};

struct state {
    struct waiting waiting;
    struct whole selected; /* the analysis counts all ranks */
};

static void deinit(void *state)
{
    waiting_deinit(&((struct state *)state)->waiting);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    struct profile *profile = analysis->question.profile;
    if (spans_admit(&profile->selection->ranks, slice->number)) {
        state->selected.ranks++;
        state->selected.thread_s += slice->thread_s;
    }
    TRY(waiting_warn_of_unreturned(profile, slice));
    question_direct(&analysis->question, &state->waiting, false);
    return waiting_add(&state->waiting, profile, slice);
}

static struct error *describe_place(struct table *table, const struct code *code, uint32_t path,
                                    struct finding_place *cells)
{
    const struct place *place = code_place(code, path);
    *cells = (struct finding_place){NULL, place->file, place->line ? (double)place->line : NAN};
    if (path < PATH_STAND_IN_COUNT)
        return NULL;
    return finding_name(table, code_path_function(code, path)->name, &cells->function);
}

static struct error *add_row(struct table *table, const struct profile *profile,
                             const struct state *state, const struct delay *delay)
{
    static const char *const verdicts[VERDICT_COUNT] = {[VERDICT_UNCLEAR] = "unclear",
                                                        [VERDICT_CODE] = "code",
                                                        [VERDICT_KERNEL] = "kernel",
                                                        [VERDICT_NO_CPU] = "no_cpu"};
    const struct code *code = &profile->code;
    const struct whole *whole = &state->selected;
    struct row row = {
        .kind = wait_kind_name(delay->kind),
        .call = delay->call,
        .verdict = verdicts[delay->verdict],
        .cause_call = delay->cause_call ? code_function(code, delay->cause_call)->name : NULL,
        .wait_s = delay->wait_s,
        .share = fmin(delay->wait_s / whole->thread_s, 1),
        .share_error = fmin(delay->error_s / whole->thread_s, 1),
        .chained_s = delay->chained_s,
        .from_trace = state->waiting.from_trace,
    };
    TRY(describe_place(table, code, delay->site, &row.site));
    TRY(describe_place(table, code, delay->cause, &row.cause));
    TRY(finding_list(table, &delay->ranks, &row.ranks));
    TRY(finding_list(table, &delay->cause_ranks, &row.cause_ranks));
    TRY(finding_list(table, &delay->cause_threads, &row.cause_threads));
    AUTO_FREE char *cost = NULL, *wait = NULL, *cause = NULL;
    TRY(cost_describe(delay->wait_s, whole, &cost));
    TRY(delay_describe(delay, profile, &wait, &cause));
    TRY(table_print(table, &row.sentences, "%s lost %s\n%s", cost, wait, cause));
    return table_add(table, &row, sizeof row, 0);
}

static struct error *describe_mpi(struct table *table, struct profile *profile,
                                  const struct state *state)
{
    const struct waiting *waiting = &state->waiting;
    AUTO_FREE char *wait = NULL, *transfer = NULL;
    if (waiting->mpi_unknown) {
        TRY(text_set(&wait, "waiting in MPI is %s: %s",
                     table->rows.count ? "not all shown" : "not known", waiting->mpi_unknown));
        table->if_empty = "No waits can be shown.";
        return quality_warn(&profile->quality, wait);
    }
    if (waiting->mpi_is_estimate && waiting->from_trace)
        TRY(quality_warn(&profile->quality,
                         "the hosts' clocks are not aligned closely enough for waits this short, "
                         "so some waiting and transfer can be mixed up"));
    else if (waiting->mpi_is_estimate)
        TRY(quality_warn(
            &profile->quality,
            "the hosts' clocks could not be aligned closely enough, so MPI's waits are "
            "estimated from the lengths of calls"));
    size_t meetings = LAUNCH_MOST_MEETINGS / profile->launch->ranks.count;
    if (meetings < FEW_MEETINGS && !waiting->from_trace) {
        TRY(text_set(&wait,
                     "with so many ranks, MPI's waits rest on %zu messages and collectives of "
                     "each, so they are rough and can be too low",
                     meetings));
        TRY(quality_warn(&profile->quality, wait));
    }
    if (profile->quality.ranks_expected < 2)
        return NULL;
    TRY(cost_describe(waiting->mpi_wait_s, &state->selected, &wait));
    TRY(cost_describe(waiting->mpi_transfer_s, &state->selected, &transfer));
    return table_print(table, &table->note, "In MPI, %s is waiting and %s is transfer.", wait,
                       transfer);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct state *state = analysis->state;
    struct profile *profile = analysis->question.profile;
    table->ranks = state->selected.ranks;
    table->if_empty = "No rank or thread waited for another.";
    if (!(state->selected.thread_s > 0))
        return NULL;
    TRY(waiting_conclude(&state->waiting, profile));
    TRY(code_label(&profile->code));
    if (state->waiting.from_trace)
        table->caption = "Every wait in the trace: seconds per rank, and shares of all thread time";
    vector_for_each (delay, &state->waiting.delays)
        if (delay->wait_s > 0)
            TRY(add_row(table, profile, state, delay));
    return state->waiting.mpi || state->waiting.mpi_wait_s > 0 ? describe_mpi(table, profile, state)
                                                               : NULL;
}

const struct view waits_view = {
    .columns = columns,
    .caption = "Seconds per rank, and shares of all thread time",
    .order = "wait_s",
    .ranked = true,
    .meetings = true,
    .every_rank = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
