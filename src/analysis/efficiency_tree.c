/* How much of the threads' time was useful, and where did the rest go? */
#include "analysis/analysis.h"
#include "analysis/efficiency.h"
#include "analysis/waiting.h"
#include "base/scope.h"

#define NOTABLE_LOSS 0.05

struct row {
    const char *metric, *parent, *label, *meaning;
    double value, depth, ideal_wall_s, from_trace;
};

static const struct column columns[] = {
    {"metric", NULL, CELL(TEXT, metric)},
    {"value", "value", CELL(SHARE, value), .show_unknown = true},
    {NULL, "efficiency", CELL(TEXT, label), .keep_whole = true},
    {"depth", NULL, CELL(ID, depth)},
    {"parent", NULL, CELL(TEXT, parent)},
    {"meaning", "what it measures", CELL(TEXT, meaning)},
    {"ideal_wall_s", NULL, CELL(SECONDS, ideal_wall_s)},
    {"from_trace", NULL, CELL(FLAG, from_trace)},
    {0},
};

static const struct {
    const char *name, *label, *meaning;
    int depth;
    const char *loss; /* of a leaf, or of a parent whose children can be unknown */
} tree[METRIC_COUNT] = {
    {"parallel", "parallel", "the threads' time that is the program's work", 0, NULL},
    {"mpi_parallel", "MPI", "the ranks' time that is outside MPI", 1, NULL},
    {"mpi_load_balance", "load balance", "the mean rank's work over the busiest one's", 2,
     "ranks with unequal work"},
    {"mpi_communication", "communication", "the busiest rank's time that is outside MPI", 2,
     "MPI communication"},
    {"mpi_serialisation", "serialisation", "low if ranks take turns to wait for each other", 3,
     "ranks that take turns to wait"},
    {"mpi_transfer", "transfer", "low if moving the data takes long", 3, "moving data in MPI"},
    {"openmp", "OpenMP", "the threads' time outside MPI that is work", 1, "idle threads"},
    {"openmp_serial", "serial code", "low if workers idle between parallel regions", 2,
     "serial code between regions"},
    {"openmp_region", "regions", "the time in parallel regions that is work", 2, NULL},
    {"openmp_load_balance", "load balance", "low if threads wait at barriers", 3,
     "threads with unequal work"},
    {"openmp_locks", "locks", "low if they wait for locks or critical sections", 3,
     "OpenMP's locks"},
    {"openmp_overhead", "overhead", "low if the runtime itself takes long", 3, "OpenMP's overhead"},
};

struct state {
    struct efficiency efficiency;
    struct waiting waiting;
};

static void deinit(void *state)
{
    waiting_deinit(&((struct state *)state)->waiting);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    struct profile *profile = analysis->question.profile;
    TRY(efficiency_add(&state->efficiency, &profile->code, slice));
    question_direct(&analysis->question, &state->waiting, false);
    return waiting_add(&state->waiting, profile, slice);
}

static struct error *write_headline(struct table *table, const struct efficiency *efficiency,
                                    const double *metrics)
{
    /* That also makes calls and regions look slow, so no loss is singled out. */
    if (efficiency->no_cpu_s > NOTABLE_LOSS * efficiency->useful_s)
        return table_print(table, &table->headline,
                           "Parallel efficiency is %.0f%%, but %.0f%% of what counts as work was "
                           "waiting for a CPU. See the summary first.",
                           100 * metrics[METRIC_PARALLEL],
                           100 * efficiency->no_cpu_s / efficiency->useful_s);
    int worst = METRIC_PARALLEL;
    for (int i = 0; i < METRIC_COUNT; i++) {
        bool split =
            i + 1 < METRIC_COUNT && tree[i + 1].depth > tree[i].depth && !isnan(metrics[i + 1]);
        if (tree[i].loss && !split && metrics[i] < (worst ? metrics[worst] : 1 - NOTABLE_LOSS))
            worst = i;
    }
    return table_print(table, &table->headline, "Parallel efficiency is %.0f%%%s%s.",
                       100 * metrics[METRIC_PARALLEL], worst ? "; the largest loss is to " : "",
                       worst ? tree[worst].loss : "");
}

static struct error *write_note(struct table *table, const struct state *state, double wall_s,
                                double ideal_s)
{
    const struct efficiency *efficiency = &state->efficiency;
    int decimals = wall_s < 100 ? 2 : 0;
    AUTO_FREE char *note = NULL;
    TRY(text_set(&note, "%s", ""));
    if (isnan(ideal_s) && state->waiting.mpi_unknown)
        TRY(text_set(&note, "Transfer is not told from waiting: %s. ", state->waiting.mpi_unknown));
    else if (!isnan(ideal_s) && efficiency->ranks > 1 && !isnan(state->waiting.network_s))
        TRY(text_set(
            &note, "Replayed from its trace on an ideal network, this run of %.*f s takes %.*f s. ",
            decimals, wall_s, decimals, ideal_s));
    else if (!isnan(ideal_s) && efficiency->ranks > 1)
        TRY(text_set(&note,
                     "On an ideal network this run of %.*f s would take an estimated %.*f s. ",
                     decimals, wall_s, decimals, ideal_s));
    if (efficiency->lifetime_s > 0)
        TRY(text_set(&note, "%sMPI_Init and MPI_Finalize (%.2f s a rank) are left out. ", note,
                     efficiency->lifetime_s / (double)efficiency->ranks));
    return table_print(table, &table->note, "%s%s", note,
                       state->waiting.mpi_unknown ? ""
                                                  : "--waits says which code caused the waiting.");
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct state *state = analysis->state;
    struct profile *profile = analysis->question.profile;
    const struct efficiency *efficiency = &state->efficiency;
    const char *parents[METRIC_COUNT] = {0};
    double metrics[METRIC_COUNT], network_s = NAN;
    TRY(waiting_conclude(&state->waiting, profile));
    const struct waiting *waiting = &state->waiting;
    const bool is_replayed = !isnan(waiting->network_s);
    efficiency_conclude(efficiency,
                        is_replayed ? waiting->network_s
                                    : (waiting->mpi_transfer_s + waiting->mpi_carried_s) /
                                          (double)efficiency->ranks,
                        metrics);
    for (int i = 0; i < METRIC_COUNT; i++) {
        struct row row = {.metric = tree[i].name,
                          .parent = parents[tree[i].depth],
                          .meaning = tree[i].meaning,
                          .value = metrics[i],
                          .depth = tree[i].depth,
                          .from_trace = is_replayed && tree[i].depth == 3 && i < METRIC_OPENMP,
                          .ideal_wall_s = profile->wall_s - efficiency->run_s * (1 - metrics[i])};
        parents[tree[i].depth + 1] = tree[i].name;
        if (i == METRIC_MPI_TRANSFER)
            network_s = row.ideal_wall_s;
        TRY(table_print(table, &row.label, "%*s%s", 2 * tree[i].depth, "", tree[i].label));
        TRY(table_add(table, &row, sizeof row, 0));
    }
    if (isnan(metrics[METRIC_PARALLEL])) {
        table->note = "Without samples, work is not told from waiting.";
        return NULL;
    }
    TRY(write_headline(table, efficiency, metrics));
    TRY(write_note(table, state, profile->wall_s, network_s));
    if (profile->quality.ranks_read >= profile->quality.ranks_expected)
        return NULL;
    return quality_warn(&profile->quality,
                        "these efficiencies compare only the ranks in this report");
}

const struct view efficiency_view = {
    .columns = columns,
    .caption = "POP efficiencies: each is the product of those indented under it",
    .meetings = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
