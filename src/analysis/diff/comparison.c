#include "analysis/diff/comparison.h"

#include "base/scope.h"

struct row {
    double old_wall_s, new_wall_s, slowdown, common_change, drift, efficiency, fail_above;
    const char *gate, *gate_reason;
};

static const struct column overall_columns[] = {
    {"old_wall_s", NULL, CELL(SECONDS, old_wall_s)},
    {"new_wall_s", NULL, CELL(SECONDS, new_wall_s)},
    {"slowdown", NULL, CELL(REAL, slowdown)},
    {"common_change", NULL, CELL(REAL, common_change)},
    {"drift", NULL, CELL(REAL, drift)},
    {"scaling_efficiency", NULL, CELL(REAL, efficiency)},
    {"fail_above", NULL, CELL(REAL, fail_above)},
    {"gate", NULL, CELL(TEXT, gate)},
    {"gate_reason", NULL, CELL(TEXT, gate_reason)},
    {0},
};

void comparison_deinit(struct comparison *comparison)
{
    free(comparison->gate_reason);
    changes_deinit(&comparison->functions);
    pairing_deinit(&comparison->pairing);
    for (int side = 0; side < SIDES; side++)
        side_deinit(&comparison->sides[side]);
}

struct error *comparison_warn(struct comparison *comparison, const char *format, ...)
{
    AUTO_FREE char *warning = NULL;
    va_list args;
    va_start(args, format);
    struct error *error = text_vset(&warning, format, args);
    va_end(args);
    TRY(error);
    return quality_warn(&comparison->sides[NEW].profile.quality, warning);
}

const char *comparison_cut_short(const struct comparison *comparison)
{
    for (int side = 0; side < SIDES; side++)
        if (comparison->sides[side].profile.quality.partial ||
            comparison->sides[side].failed_ranks > comparison->sides[!side].failed_ranks)
            return side == OLD ? "the old launch did not end well"
                               : "the new launch did not end well";
    /* A faster program gets further in the same time. */
    if (comparison->sides[OLD].outlasts_window || comparison->sides[NEW].outlasts_window)
        return "--time ends before a launch does, so they may have done different work";
    return NULL;
}

static bool listed(const struct text_vector *list, const char *text)
{
    vector_for_each (item, list)
        if (!strcmp(*item, text))
            return true;
    return false;
}

static struct error *pass_warnings_on(struct comparison *comparison, const struct text_vector *new)
{
    const struct text_vector *old = &comparison->sides[OLD].profile.quality.warnings;
    vector_for_each (warning, new)
        TRY(comparison_warn(comparison, "%s: %s",
                            listed(old, *warning) ? "both launches" : "new launch", *warning));
    vector_for_each (warning, old)
        if (!listed(new, *warning))
            TRY(comparison_warn(comparison, "old launch: %s", *warning));
    return NULL;
}

static struct error *judge_functions(struct comparison *comparison)
{
    struct changes *functions = &comparison->functions;
    TRY(changes_resize(functions, comparison->pairing.pairs.count));
    for (int side = 0; side < SIDES; side++) {
        comparison->noise.all[side] = comparison->sides[side].all;
        vector_for_each (function, &comparison->sides[side].functions) {
            struct change *change =
                &functions->items[comparison->pairing.pair_of[side].items[function->key]];
            amount_add(&change->amounts[side], &function->value);
            change->untested =
                function_is_untested(side_code(&comparison->sides[side]), function->key);
        }
    }
    bool cut_short = comparison_cut_short(comparison);
    if (!cut_short)
        TRY(noise_fit(&comparison->noise, functions));
    /* Time that was not sampled in one launch, or never came, is missing from its functions. */
    bool blind = cut_short || comparison->sides[OLD].profile.quality.unsampled.count ||
                 comparison->sides[NEW].profile.quality.unsampled.count;
    vector_for_each (change, functions) {
        change->untested |= blind;
        noise_judge(&comparison->noise, change, change);
    }
    return NULL;
}

static double own_s(const struct amount *all)
{
    return all->seconds - all->parts[PART_RUNQUEUE];
}

static double find_slowdown(const struct comparison *comparison)
{
    const struct noise *noise = &comparison->noise;
    /* Sums over different numbers of threads do not say which run was the faster. */
    if (!comparison->same_layout) {
        double ratio = comparison_wall_ratio(comparison);
        return fabs(log(ratio)) > DRIFT_LIMIT * noise->drift ? ratio - 1 : 0;
    }
    if (noise_common_is_real(noise))
        return own_s(&noise->all[NEW]) / own_s(&noise->all[OLD]) - 1;
    double excess_s = 0;
    vector_for_each (change, &comparison->functions)
        excess_s += change->significant ? change->excess_s : 0;
    double expected_s = own_s(&noise->all[NEW]) - excess_s;
    return expected_s > 0 ? excess_s / expected_s : 0;
}

static struct error *add_overall(const struct comparison *comparison, struct table *table)
{
    static const char *const gates[] = {
        [GATE_PASSED] = "passed", [GATE_FAILED] = "failed", [GATE_UNDECIDED] = "undecided"};
    const struct noise *noise = &comparison->noise;
    struct row row = {.old_wall_s = comparison->sides[OLD].profile.wall_s,
                      .new_wall_s = comparison->sides[NEW].profile.wall_s,
                      .slowdown = comparison_cut_short(comparison) ? NAN : comparison->slowdown,
                      .common_change = noise->voters > 1 ? expm1(noise->common) : NAN,
                      .drift = noise->drift,
                      .efficiency = comparison->efficiency,
                      .fail_above = comparison->fail_above,
                      .gate = gates[comparison->gate],
                      .gate_reason = comparison->gate_reason};
    table->columns = overall_columns;
    return table_add(table, &row, sizeof row, 0);
}

struct error *comparison_tabulate(struct comparison *comparison, struct table *rows,
                                  struct table *overall)
{
    for (int side = 0; side < SIDES; side++)
        if (comparison->sides[side].all.seconds <= 0)
            return error_new("nothing to compare: the selection holds no time of %s; --threads "
                             "shows what ran",
                             comparison->sides[side].profile.launch->path);
    struct text_vector *warnings = &comparison->sides[NEW].profile.quality.warnings;
    AUTO(text_list) struct text_vector of_new = *warnings;
    *warnings = (struct text_vector){0};
    comparison->efficiency = NAN;
    comparison->noise.ranks =
        fmax(side_ranks(&comparison->sides[OLD]), side_ranks(&comparison->sides[NEW]));
    TRY(conditions_compare(comparison));
    TRY(pairing_init(&comparison->pairing, comparison->sides));
    if (comparison_is_of_scaling(comparison)) {
        TRY(scaling_tabulate(comparison, rows));
    } else {
        TRY(judge_functions(comparison));
        comparison->slowdown = find_slowdown(comparison);
        TRY(comparison->what == COMPARING_LINES ? rows_of_lines(comparison, rows)
                                                : rows_of_functions(comparison, rows));
        TRY(headline_write(comparison, rows));
    }
    TRY(gate_decide(comparison));
    TRY(pass_warnings_on(comparison, &of_new));
    return add_overall(comparison, overall);
}
