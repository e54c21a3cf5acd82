/* How often did each event occur, what follows from that, and how do the ranks differ? */
#include <math.h>

#include "analysis/analysis.h"

struct row {
    const char *event, *label, *kind, *meaning, *problem;
    struct figure total, min, mean, max;
    double max_rank, ranks, scaled, scaled_from;
};

static const struct column columns[] = {
    {"event", NULL, CELL(TEXT, event)},
    {NULL, "event", CELL(TEXT, label), .keep_whole = true},
    {"kind", NULL, CELL(TEXT, kind)},
    {"total", "total", CELL(FIGURE, total), .show_unknown = true, .spell_unknown = true},
    {"min", "min", CELL(FIGURE, min), .spare = 1, .across_ranks = true},
    {"mean", "mean", CELL(FIGURE, mean), .spare = 2, .across_ranks = true},
    {"max", "max", CELL(FIGURE, max), .spare = 1, .across_ranks = true},
    {"max_rank", "at", CELL(ID, max_rank), .spare = 3, .across_ranks = true},
    {"ranks", NULL, CELL(COUNT, ranks)},
    {"partial", NULL, CELL(FLAG, total.partial)},
    {"scaled", NULL, CELL(FLAG, scaled)},
    {"counted", NULL, CELL(SHARE, total.counted)},
    {NULL, "counted", CELL(SHARE, scaled_from)},
    {"meaning", "meaning", CELL(TEXT, meaning), .spare = 4},
    {"problem", NULL, CELL(TEXT, problem)},
    {0},
};

/* Of the ranks that have a value. */
struct spread {
    double min, max, sum, ranks;
    uint32_t max_rank;
};

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    const struct measures *measures = &analysis->question.profile->measures;
    for (size_t i = 0; i < measures->list.count; i++) {
        struct spread *spread = (struct spread *)analysis->state + i;
        double value = figure_of_reading(measures, &slice->readings, i).value;
        if (isnan(value))
            continue;
        if (spread->ranks == 0 || value < spread->min)
            spread->min = value;
        if (spread->ranks == 0 || value > spread->max) {
            spread->max = value;
            spread->max_rank = slice->number;
        }
        spread->sum += value;
        spread->ranks++;
    }
    return NULL;
}

/* The total alone carries the marks. */
static struct figure plain(struct figure total, const struct spread *spread, double value)
{
    return (struct figure){
        .value = spread->ranks > 0 ? value : NAN, .counted = 1, .style = total.style};
}

static const char *problem_of(struct reading reading, struct figure total)
{
    if (!isnan(total.value) && total.partial == 0)
        return NULL;
    if (reading.measured && isnan(total.value))
        return "its divisor is 0";
    if (reading.problem)
        return reading.problem;
    return reading.measured ? "some ranks lack it" : "no thread that counts is selected";
}

static struct error *add_row(struct analysis *analysis, struct table *table, size_t index)
{
    const struct measures *measures = &analysis->question.profile->measures;
    const struct measure *measure = &measures->list.items[index];
    const struct spread *spread = (const struct spread *)analysis->state + index;
    struct figure total = figure_of_reading(measures, &analysis->readings, index);
    /* Rounding must not take it out of their range. */
    double mean = fmin(fmax(spread->sum / fmax(spread->ranks, 1), spread->min), spread->max);
    struct row row = {
        .event = measure->name,
        .label = measure->metric ? measure->metric->heading : measure->name,
        .kind = measure->metric ? "derived" : "event",
        .meaning = measure->metric ? measure->metric->meaning : NULL,
        .problem = problem_of(readings_get(&analysis->readings, index), total),
        .total = total,
        .min = plain(total, spread, spread->min),
        .mean = plain(total, spread, mean),
        .max = plain(total, spread, spread->max),
        .max_rank = spread->ranks > 0 ? (double)spread->max_rank : NAN,
        .ranks = spread->ranks,
        .scaled = total.counted < 1,
        .scaled_from = total.counted < 1 ? total.counted : NAN,
    };
    if (measure_is_rate(measure) && !isnan(total.value))
        table->rate_basis = "wall time";
    return table_add(table, &row, sizeof row, 0);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    const struct measure_list *measures = &analysis->question.profile->measures.list;
    table->if_empty = "No events were recorded. To count some, run as in: "
                      "prof-run -e cycles,instructions,flops PROGRAM. "
                      "prof-run --list-events shows what a machine offers.";
    for (int derived = 0; derived < 2; derived++)
        for (size_t i = 0; i < measures->count; i++)
            if (derived == !!measures->items[i].metric)
                TRY(add_row(analysis, table, i));
    return NULL;
}

const struct view counters_view = {
    .columns = columns,
    .caption = "Counters: totals of all selected threads",
    .figures = FIGURES_OWN,
    .state_size = MOST_MEASURES * sizeof(struct spread),
    .add = add,
    .tabulate = tabulate,
};
