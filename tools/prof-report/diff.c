#include "diff.h"

#include "analysis/diff/comparison.h"
#include "base/scope.h"
#include "output/progress.h"
#include "report.h"

struct two_launches {
    struct launch items[SIDES];
};

static void two_launches_deinit(struct two_launches *launches)
{
    for (int side = 0; side < SIDES; side++)
        launch_deinit(&launches->items[side]);
}

static struct error *find_launches(const struct options *options, struct launch launches[SIDES])
{
    if (!options->new_profile)
        return launch_find_last_two(options->profile, &launches[OLD], &launches[NEW]);
    TRY(launch_find(options->profile, &launches[OLD]));
    return launch_find(options->new_profile, &launches[NEW]);
}

static struct error *read_side(const struct printer *printer, const struct launch *launch,
                               enum detail detail, struct side *side)
{
    const struct options *options = printer->options;
    struct screen errors = screen_of(stderr, printer->unicode);
    AUTO(progress) struct progress progress = progress_start(&errors);
    TRY(side_open(side, launch, &options->selection, &options->source_folders, detail));
    for (const struct slice *slice;;) {
        TRY(profile_next(&side->profile, &slice));
        if (!slice)
            return side_conclude(side);
        TRY(side_add(side, slice));
        progress_update(&progress, side->profile.files_done, side->profile.wanted.count);
    }
}

/* On stderr, where a CI job's log has it in any format. */
static struct error *tell_gate(const struct comparison *comparison)
{
    AUTO_FREE char *text = NULL;
    const char *reason = comparison->gate_reason;
    TRY(text_set(&text, "--fail-above %g: %s%s", comparison->fail_above,
                 comparison->gate == GATE_PASSED   ? "passed"
                 : comparison->gate == GATE_FAILED ? "failed: "
                                                   : "cannot be judged: ",
                 reason ? reason : ""));
    report_message("", text);
    return NULL;
}

static enum comparing what_to_compare(const struct options *options)
{
    if (options->scaling)
        return options->scaling == SCALING_WEAK ? COMPARING_WEAK_SCALING : COMPARING_STRONG_SCALING;
    return options->view == &lines_view ? COMPARING_LINES : COMPARING_FUNCTIONS;
}

struct error *diff_run(struct printer *printer, bool *regressed)
{
    const struct options *options = printer->options;
    const struct question question = options_question(options, NULL, NULL);
    AUTO(two_launches) struct two_launches launches = {0};
    AUTO(comparison)
    struct comparison comparison = {.what = what_to_compare(options),
                                    .fail_above = options->fail_above,
                                    .at_a_glance = question.at_a_glance,
                                    .top = options->top == SIZE_MAX ? 0 : options->top};
    AUTO(table) struct table rows = {0};
    AUTO(table) struct table overall = {0};
    TRY(find_launches(options, launches.items));
    for (int side = 0; side < SIDES; side++) {
        struct error *error = read_side(printer, &launches.items[side],
                                        comparison_detail(&comparison), &comparison.sides[side]);
        if (error)
            return error_wrap(error, "the %s launch", side == OLD ? "old" : "new");
    }
    TRY(comparison_tabulate(&comparison, &rows, &overall));

    const struct profile *profile = &comparison.sides[NEW].profile;
    if (options->format == FORMAT_TABLE)
        TRY(headline_name_launches(&comparison, &rows));
    TRY(printer_add(printer, &rows, NULL, NULL));
    if (options->format == FORMAT_JSON) {
        TRY(json_report_finish_diff(&printer->json, profile, &comparison.sides[OLD].profile,
                                    &overall));
        if (fflush(printer->json.out) || ferror(printer->json.out))
            return error_from_errno("cannot write %s",
                                    options->output ? options->output : "the report");
    } else {
        TRY(printer_end(printer, profile, &profile->quality.warnings));
    }
    *regressed = comparison.gate == GATE_FAILED || comparison.gate == GATE_UNDECIDED;
    return comparison.gate == GATE_NONE ? NULL : tell_gate(&comparison);
}
