/* How far the aligned clocks can still be out, by causality alone. Between two periods that pin a
 * clock down, it is taken to run evenly, but for the wander that was seen. */
#include <math.h>

#include "base/scope.h"
#include "trace/alignment.h"

struct survey {
    struct shifter shifter;
    struct periods periods;
    struct clock_lines lines;
    struct doubles low, high;
    struct doubles leeways; /* by period, and then by host */
};

static void survey_deinit(struct survey *survey)
{
    shifter_deinit(&survey->shifter);
    periods_deinit(&survey->periods);
    clock_lines_deinit(&survey->lines);
    doubles_deinit(&survey->low);
    doubles_deinit(&survey->high);
    doubles_deinit(&survey->leeways);
}

/* Appends how far each host could be moved in that period. */
static struct error *add_leeways(struct survey *survey, const struct gates *gates, uint32_t anchor,
                                 struct period period)
{
    TRY(links_gather(&survey->shifter.links, gates, period, NULL, false));
    TRY(shifter_settle(&survey->shifter, gates->hosts));
    for (uint32_t host = 0; host < gates->hosts; host++) {
        survey->low.items[host] = host == anchor ? 0 : -INFINITY;
        survey->high.items[host] = host == anchor ? 0 : INFINITY;
    }
    shifter_raise(&survey->shifter, &survey->low);
    shifter_lower(&survey->shifter, &survey->high);
    for (uint32_t host = 0; host < gates->hosts; host++)
        TRY(doubles_push(&survey->leeways,
                         fmax(fabs(survey->low.items[host]), fabs(survey->high.items[host]))));
    return NULL;
}

/* The most that a line can be out while the host communicates, by its two most telling periods. */
static double line_doubt(const struct survey *survey, size_t host)
{
    const struct clock_line *line = &survey->lines.items[host];
    const struct period *periods = survey->periods.items;
    const double *leeways = survey->leeways.items + host;
    const size_t step = survey->lines.count;
    double best = INFINITY;
    for (size_t i = 0; i < survey->periods.count; i++) {
        for (size_t j = i + 1; j < survey->periods.count; j++) {
            const double early = leeways[i * step], late = leeways[j * step];
            const double slope = (early + late) / (periods[j].time - periods[i].time);
            if (isfinite(slope))
                best = fmin(best, fmax(early + slope * fmax(periods[i].time - line->first, 0),
                                       late + slope * fmax(line->last - periods[j].time, 0)));
        }
    }
    return best;
}

static struct error *add_wander(struct survey *survey, struct gates *gates, uint32_t anchor,
                                double wander, struct doubles *doubts)
{
    AUTO(doubles) struct doubles widest = {0};
    TRY(doubles_resize(&widest, gates->hosts));
    TRY(periods_cut(&survey->periods, gates, NULL, periods_finest(gates)));
    vector_for_each (period, &survey->periods) {
        survey->leeways.count = 0;
        TRY(add_leeways(survey, gates, anchor, *period));
        for (size_t host = 0; host < gates->hosts; host++)
            widest.items[host] = fmax(widest.items[host], survey->leeways.items[host]);
    }
    for (size_t host = 0; host < gates->hosts; host++)
        doubts->items[host] =
            fmax(doubts->items[host], fmin(widest.items[host], doubts->items[host] + wander));
    return NULL;
}

struct error *measure_doubts(struct gates *gates, uint32_t anchor, struct strays strays,
                             struct doubles *doubts)
{
    AUTO(survey) struct survey survey = {0};
    TRY(clock_lines_start(&survey.lines, gates));
    TRY(doubles_resize(&survey.low, gates->hosts));
    TRY(doubles_resize(&survey.high, gates->hosts));
    TRY(doubles_resize(doubts, gates->hosts));
    TRY(add_leeways(&survey, gates, anchor, (struct period){.end = gates->list.count}));
    for (size_t host = 0; host < gates->hosts; host++) {
        const struct clock_line *line = &survey.lines.items[host];
        doubts->items[host] =
            survey.leeways.items[host] + strays.tilt + LIKELY_DRIFT * (line->last - line->first);
    }
    survey.leeways.count = 0;
    TRY(periods_cut(&survey.periods, gates, NULL, LINE_PERIODS));
    vector_for_each (period, &survey.periods)
        TRY(add_leeways(&survey, gates, anchor, *period));
    for (size_t host = 0; host < gates->hosts; host++)
        doubts->items[host] = fmin(doubts->items[host], line_doubt(&survey, host));
    if (strays.wander > 0)
        TRY(add_wander(&survey, gates, anchor, strays.wander, doubts));
    doubts->items[anchor] = 0;
    return NULL;
}
