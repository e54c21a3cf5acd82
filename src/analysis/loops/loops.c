/* Which loops take the time, and are they vector code? */
#include <inttypes.h>

#include "analysis/loops/census.h"
#include "analysis/portions.h"
#include "base/scope.h"

#define LEAST_SHARE 0.0002
#define MOST_BYTES (8 * MIB)
#define NOTABLE_UNKNOWN 0.02 /* of the computing */

struct row {
    struct tally_cells time;
    struct function_cells function;
    double self_s, calls_s, total_s, first_line, last_line, depth, innermost, versions;
    double vector_bits, scalable, widest_bits, scalar_s, vector_flops;
    double instructions, flops, loads, stores, accesses, divides, gathers, calls;
    const char *file, *address, *location, *width;
};

static const struct column columns[] = {
    SHARE_COLUMNS,
    {"time_s", NULL, CELL(SECONDS, time.seconds)},
    {NULL, "time", CELL(SECONDS, time.mean_s)},
    SPREAD_COLUMNS,
    {"self_s", NULL, CELL(SECONDS, self_s)},
    {"calls_s", NULL, CELL(SECONDS, calls_s)},
    {NULL, "in calls", CELL(SECONDS_PER_RANK, calls_s), .spare = 1, .hide_zeroes = true},
    {"total_s", NULL, CELL(SECONDS, total_s)},
    FIGURE_COLUMNS,
    {"vector_bits", NULL, CELL(COUNT, vector_bits)},
    {NULL, "vector", CELL(TEXT, width), .keep_whole = true},
    {"scalable", NULL, CELL(FLAG, scalable)},
    {"widest_bits", NULL, CELL(COUNT, widest_bits)},
    {"scalar_s", NULL, CELL(SECONDS, scalar_s)},
    {"instructions", NULL, CELL(COUNT, instructions)},
    {"flops", "flops", CELL(COUNT, flops), .spare = 2},
    {"vector_flops", NULL, CELL(COUNT, vector_flops)},
    {"memory_accesses", "mem", CELL(COUNT, accesses), .spare = 2},
    {"loads", NULL, CELL(COUNT, loads)},
    {"stores", NULL, CELL(COUNT, stores)},
    {"divides", NULL, CELL(COUNT, divides)},
    {"gathers", NULL, CELL(COUNT, gathers)},
    {"calls", NULL, CELL(COUNT, calls)},
    {"depth", NULL, CELL(COUNT, depth)},
    {"innermost", NULL, CELL(FLAG, innermost)},
    {"versions", NULL, CELL(COUNT, versions)},
    {"file", NULL, CELL(PATH, file)},
    {"first_line", NULL, CELL(ID, first_line)},
    {"last_line", NULL, CELL(ID, last_line)},
    {"address", NULL, CELL(TEXT, address)},
    {NULL, "loop", CELL(PATH, location)},
    FUNCTION_COLUMNS(0, NULL),
    {0},
};

DEFINE_VECTOR(portions, struct portion);

struct state {
    struct census census;
    struct portions portions; /* by loop */
    struct coverage coverage;
    double in_loops_s, outside_s, unknown_s;
};

static void deinit(void *memory)
{
    struct state *state = memory;
    census_deinit(&state->census);
    vector_for_each (portion, &state->portions)
        portion_deinit(portion);
    portions_deinit(&state->portions);
    coverage_deinit(&state->coverage);
}

static struct error *add_events(struct state *state, struct profile *profile,
                                const struct slice *slice)
{
    struct code *code = &profile->code;
    vector_for_each (hit, &slice->hits) {
        struct charge charge;
        if (code_call_of(code, hit->path) || code_traits(code, hit->path)->in_openmp)
            continue;
        TRY(census_charge(&state->census, code, slice, hit->node, &charge));
        TRY(portions_resize(&state->portions, state->census.catalogue.loops.count));
        if (charge.placing)
            TRY(portion_add_hit(&state->portions.items[charge.loop], slice, hit));
    }
    return coverage_add(&state->coverage, &profile->measures, slice);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    struct profile *profile = analysis->question.profile;
    struct census *census = &state->census;
    census->least_share = LEAST_SHARE;
    census->most_bytes = MOST_BYTES;
    TRY(census_prepare(census, &profile->code, slice, &slice->costs));
    TRY(census_find_drivers(census, &profile->code, slice));
    vector_for_each (cost, &slice->costs) {
        struct charge charge;
        if (!cost_computes(cost))
            continue;
        TRY(census_add(census, &profile->code, slice, cost, &charge));
        if (!charge.placing) {
            *(charge.loop == CHARGE_NONE ? &state->outside_s : &state->unknown_s) += cost->seconds;
            continue;
        }
        state->in_loops_s += cost->seconds;
        TRY(portions_resize(&state->portions, census->catalogue.loops.count));
        TRY(portion_add_cost(&state->portions.items[charge.loop], &profile->measures, slice, cost));
    }
    return add_events(state, profile, slice);
}

static double bits_of(const struct mix *mix)
{
    return mix->unknown || mix->scalable ? NAN : (double)mix->vector_bits;
}

static struct error *describe_work(struct table *table, const struct source_loop *loop,
                                   struct row *row)
{
    const struct mix *mix = &loop->hottest->shape->mix;
    enum pace pace = source_loop_pace(loop);
    /* If an unrolled remainder takes the time, no iteration of the code describes it. */
    double known = pace == pace_of(mix) && !mix->unknown ? 1 : NAN;
    row->vector_bits = pace == PACE_SCALAR ? 0 : known * bits_of(mix);
    row->scalable = pace == PACE_SCALAR ? 0 : known * mix->scalable;
    row->widest_bits = bits_of(&loop->widest->shape->mix);
    row->instructions = known * mix->instructions;
    row->flops = mix->scalable ? NAN : known * mix->flops;
    row->vector_flops = mix->scalable ? NAN : known * mix->vector_flops;
    row->loads = known * mix->loads;
    row->stores = known * mix->stores;
    row->accesses = row->loads + row->stores;
    row->divides = known * mix->divides;
    row->gathers = known * mix->gathers;
    row->calls = known * mix->calls;
    row->width = pace == PACE_SCALAR ? "scalar" : row->scalable == 1 ? "SVE" : "?";
    if (pace == PACE_SCALAR && !loop->hottest->shape->innermost)
        row->width = "outer";
    else if (pace == PACE_SCALAR && is_mixed(mix))
        row->width = "mixed";
    return row->vector_bits > 0 ? table_print(table, &row->width, "%.0f bit", row->vector_bits)
                                : NULL;
}

static struct error *add_row(struct analysis *analysis, struct table *table, size_t index)
{
    const struct state *state = analysis->state;
    const struct catalogue *catalogue = &state->census.catalogue;
    const struct source_loop *loop = &catalogue->loops.items[index];
    const struct version *hottest = loop->hottest;
    struct row row = {
        .time = tally_cells(loop->time, &analysis->whole),
        .function = function_cells(&analysis->question.profile->code, loop->function),
        .self_s = loop->self_s,
        .calls_s = loop->calls_s,
        .total_s = loop->total_s,
        .scalar_s = loop->scalar.seconds,
        .file = hottest->span.file,
        .first_line = loop->first_line ? (double)loop->first_line : NAN,
        .last_line = loop->last_line ? (double)loop->last_line : NAN,
        .depth = catalogue_depth(catalogue, hottest),
        .innermost = hottest->shape->innermost,
        .versions = loop->versions,
    };
    TRY(describe_work(table, loop, &row));
    TRY(table_print(table, &row.address, "0x%" PRIx64,
                    hottest->routine->listing->instructions.items[hottest->shape->header].address));
    TRY(source_loop_locate(loop, table, &row.location));
    if (!row.location)
        row.location = row.address;
    TRY(table_add(table, &row, sizeof row, 0));
    return portion_add_figures(&state->portions.items[index], loop->function, &state->coverage,
                               analysis, table);
}

static double seconds_without_lines(const struct catalogue *catalogue)
{
    double seconds = 0;
    vector_for_each (loop, &catalogue->loops)
        seconds += loop->hottest->span.file ? 0 : loop->time.seconds;
    return seconds;
}

static struct error *account(struct analysis *analysis, struct table *table)
{
    const struct state *state = analysis->state;
    double percent = analysis->whole.thread_s > 0 ? 100 / analysis->whole.thread_s : 0;
    double rest_s =
        analysis->whole.thread_s - state->in_loops_s - state->outside_s - state->unknown_s;
    TRY(table_print(table, &table->note,
                    "In loops: %.1f%%. In no loop: %.1f%%. Not examined: %.1f%%. In MPI or OpenMP, "
                    "waiting or not sampled: %.1f%%.",
                    percent * state->in_loops_s, percent * state->outside_s,
                    percent * state->unknown_s, percent * fmax(rest_s, 0)));
    if (seconds_without_lines(&state->census.catalogue) > state->in_loops_s / 2)
        TRY(table_print(table, &table->note,
                        "%s For lines in place of addresses, compile with -g and do not strip.",
                        table->note));
    if (state->unknown_s <=
        NOTABLE_UNKNOWN * (state->in_loops_s + state->outside_s + state->unknown_s))
        return NULL;
    const char *problem = state->census.problem;
    if (!state->census.catalogue.routines.count && problem)
        return error_new("cannot find loops: %s", problem);
    AUTO_FREE char *warning = NULL;
    TRY(text_set(&warning, "%.1f%% of the time is in code that was not examined for loops: %s",
                 percent * state->unknown_s,
                 problem ? problem
                         : "it is spread over too many functions; --functions lists them"));
    return quality_warn(&analysis->question.profile->quality, warning);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct state *state = analysis->state;
    struct catalogue *catalogue = &state->census.catalogue;
    TRY(catalogue_conclude(catalogue));
    TRY(portions_resize(&state->portions, catalogue->loops.count));
    for (size_t i = 0; i < catalogue->loops.count; i++) {
        /* A loop whose time is all in inner ones tells only of the nesting. */
        bool holds_others = catalogue->loops.items[i].total_s > 0;
        if (state->portions.items[i].visits || (holds_others && !analysis->question.at_a_glance))
            TRY(add_row(analysis, table, i));
    }
    table->if_empty = "No sample was in a loop.";
    TRY(coverage_warn(&state->coverage, analysis->question.profile));
    return account(analysis, table);
}

const struct view loops_view = {
    .columns = columns,
    .caption = "Loops: seconds per rank in each, without the loops inside it",
    .order = "time_s",
    .ranked = true,
    .addresses = true,
    .figures = FIGURES_SAMPLED,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
