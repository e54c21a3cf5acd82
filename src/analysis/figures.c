#include "analysis/figures.h"

#include <math.h>

double measure_value(const struct measure *measure, double above, double below)
{
    above = above < 0 ? 0 : above;
    if (!measure->metric)
        return round(above);
    double value = below > 0 ? measure->metric->factor * above / below : NAN;
    return measure->metric->share && value > 1 ? 1 : value;
}

struct figure figure_of_reading(const struct measures *measures, const struct readings *readings,
                                size_t index)
{
    const struct measure *measure = &measures->list.items[index];
    struct reading reading = readings_get(readings, index);
    struct figure figure = {.value = NAN,
                            .error = NAN,
                            .samples = NAN,
                            .counted = NAN,
                            .partial = NAN,
                            .style = !measure->metric         ? FIGURE_COUNT
                                     : measure->metric->share ? FIGURE_SHARE
                                                              : FIGURE_RATIO};
    if (!reading.measured)
        return figure;
    figure.value = measure_is_rate(measure) ? measure_value(measure, reading.per_second, 1)
                                            : measure_value(measure, reading.above, reading.below);
    figure.counted =
        reading.running_s < reading.enabled_s ? reading.running_s / reading.enabled_s : 1;
    figure.partial = reading.accounted < readings->threads;
    return figure;
}

struct error *figures_add_exact(struct table *table, const struct measures *measures,
                                const struct readings *readings)
{
    for (size_t i = 0; i < measures->list.count; i++)
        TRY(table_add_figure(table, figure_of_reading(measures, readings, i)));
    return NULL;
}

/* What a narrow table keeps longest: metrics, then the events that no metric speaks for. */
static unsigned priority_of(const struct measure *measure, size_t index)
{
    return 1 + (unsigned)index + MOST_MEASURES * (measure->metric ? 0 : 1U + measure->feeds_metric);
}

static struct error *add_for_people(struct columns *columns, const struct measures *measures,
                                    const struct readings *whole, size_t offset, bool derived)
{
    for (size_t i = 0; i < measures->list.count; i++) {
        const struct measure *measure = &measures->list.items[i];
        bool measured = readings_get(whole, i).measured;
        if (derived != !!measure->metric || (derived && !measured))
            continue;
        TRY(columns_push(columns, (struct column){
                                      .heading = derived ? measure->metric->heading : measure->name,
                                      .type = COLUMN_FIGURE,
                                      .offset = offset + i * sizeof(struct figure),
                                      .priority = measured ? priority_of(measure, i) : 0,
                                      .spare = measured ? 0 : 3,
                                      .show_unknown = true,
                                  }));
    }
    return NULL;
}

static struct error *add_for_programs(struct columns *columns, const struct measures *measures,
                                      size_t offset, bool sampled)
{
    static const struct {
        const char *name;
        size_t offset;
        enum column_type type;
        bool derived, only_sampled;
    } groups[] = {
        {"events", offsetof(struct figure, value), COLUMN_FIGURE, false, false},
        {"derived", offsetof(struct figure, value), COLUMN_FIGURE, true, false},
        {"events_error", offsetof(struct figure, error), COLUMN_COUNT, false, true},
        {"derived_error", offsetof(struct figure, error), COLUMN_REAL, true, true},
        {"events_samples", offsetof(struct figure, samples), COLUMN_COUNT, false, true},
        {"events_counted", offsetof(struct figure, counted), COLUMN_SHARE, false, false},
        {"events_partial", offsetof(struct figure, partial), COLUMN_FLAG, false, false},
    };
    for (size_t group = 0; group < COUNT_OF(groups); group++) {
        for (size_t i = 0; i < measures->list.count; i++) {
            const struct measure *measure = &measures->list.items[i];
            if (groups[group].derived == !!measure->metric &&
                (sampled || !groups[group].only_sampled))
                TRY(columns_push(columns, (struct column){
                                              .key = measure->name,
                                              .group = groups[group].name,
                                              .type = groups[group].type,
                                              .offset = offset + i * sizeof(struct figure) +
                                                        groups[group].offset,
                                          }));
        }
    }
    return NULL;
}

struct error *figures_add_columns(struct table *table, const struct measures *measures,
                                  const struct readings *whole, enum figures kind)
{
    struct columns *all = &table->own_columns, *second = &table->second_grid;
    struct columns *shown = kind == FIGURES_EXACT ? second : all;
    size_t offset = 0;
    if (!measures->list.count)
        return NULL;
    for (const struct column *column = table->columns; column_exists(column); column++) {
        TRY(columns_push(all, *column));
        bool names_rows = column->type <= COLUMN_ID && column->heading && !column->spare;
        if (shown == second && names_rows)
            TRY(columns_push(second, *column));
        if (column->type == COLUMN_GROUP && column->offset) {
            offset = column->offset;
            TRY(add_for_people(shown, measures, whole, offset, true));
            TRY(add_for_people(shown, measures, whole, offset, false));
        }
    }
    TRY(add_for_programs(all, measures, offset, kind == FIGURES_SAMPLED));
    TRY(columns_push(all, (struct column){0}));
    table->columns = all->items;
    vector_for_each (measure, &measures->list)
        if (measure_is_rate(measure) &&
            readings_get(whole, (size_t)(measure - measures->list.items)).measured)
            table->rate_basis = kind == FIGURES_EXACT ? "wall time" : "the row's CPU time";
    return shown == second ? columns_push(second, (struct column){0}) : NULL;
}
