/*
 * Fits each host's offset and drift. In each period, the links say how far a host can be set back
 * and forward against the first of its group, directly or through others. A line is laid through
 * the middles, by least squares, and all is repeated with what is left of the drift.
 */
#include <math.h>

#include "base/scope.h"
#include "trace/alignment.h"

#define MOST_ROUNDS 8
#define SETTLED_NS 100
#define MOST_DRIFT 0.01
/* Where the links leave more room than this, the calendar is the better guide. */
#define CALENDAR_NS 1e6
#define WRONG_CALENDAR_NS 2e7

/* Of points that are weighted by their precision. */
struct sums {
    double weight, x, y, xx, xy;
    double near_weight; /* as if the host were measured against its nearest neighbours */
};

DEFINE_VECTOR(sums_list, struct sums);

struct fitter {
    struct gates *gates;
    struct clock_lines lines;
    struct shifter shifter;
    struct doubles low, high, nearest, best, spare;
    struct sums_list sums;
    struct periods periods;
};

static void fitter_deinit(struct fitter *fitter)
{
    clock_lines_deinit(&fitter->lines);
    shifter_deinit(&fitter->shifter);
    doubles_deinit(&fitter->low);
    doubles_deinit(&fitter->high);
    doubles_deinit(&fitter->nearest);
    doubles_deinit(&fitter->best);
    doubles_deinit(&fitter->spare);
    sums_list_deinit(&fitter->sums);
    periods_deinit(&fitter->periods);
}

static double middle_of(const struct fitter *fitter, uint32_t host)
{
    return (fitter->low.items[host] + fitter->high.items[host]) / 2;
}

/* With `only` as TRACE_NONE, against the first of each group. */
static void find_bounds(struct fitter *fitter, uint32_t only)
{
    for (uint32_t host = 0; host < fitter->lines.count; host++) {
        const bool is_fixed = host == (only == TRACE_NONE ? fitter->lines.items[host].group : only);
        fitter->low.items[host] = is_fixed ? 0 : -INFINITY;
        fitter->high.items[host] = is_fixed ? 0 : INFINITY;
    }
    shifter_raise(&fitter->shifter, &fitter->low);
    shifter_lower(&fitter->shifter, &fitter->high);
}

static struct period whole_run(const struct fitter *fitter)
{
    return (struct period){.end = fitter->gates->list.count};
}

static bool has_links(const struct u32_vector *starts, uint32_t host)
{
    return starts->items[host] < starts->items[host + 1];
}

/* Also gives each host a first offset. */
static struct error *find_groups(struct fitter *fitter)
{
    struct shifter *shifter = &fitter->shifter;
    struct clock_line *lines = fitter->lines.items;
    const size_t hosts = fitter->lines.count;
    TRY(links_gather(&shifter->links, fitter->gates, whole_run(fitter), NULL, true));
    TRY(shifter_settle(shifter, hosts));
    for (uint32_t host = 0; host < hosts; host++)
        lines[host].group = host;
    for (uint32_t first = 0; first < hosts; first++) {
        if (lines[first].group != first || !has_links(&shifter->starts[0], first) ||
            !has_links(&shifter->starts[1], first))
            continue;
        find_bounds(fitter, first);
        for (uint32_t host = first + 1; host < hosts; host++) {
            if (isfinite(middle_of(fitter, host))) {
                lines[host].group = first;
                lines[host].offset = middle_of(fitter, host);
            }
        }
    }
    return NULL;
}

/* Keeps the links within groups, or else turns those between them into links of their firsts. */
static struct error *choose_links(struct fitter *fitter, struct period period, bool within)
{
    struct link_list *links = &fitter->shifter.links;
    size_t kept = 0;
    TRY(links_gather(links, fitter->gates, period, &fitter->lines, within));
    vector_for_each (link, links) {
        const uint32_t from = fitter->lines.items[link->from].group;
        const uint32_t to = fitter->lines.items[link->to].group;
        if ((from == to) == within)
            links->items[kept++] = within ? *link : (struct link){from, to, link->slack, 0, false};
    }
    links->count = kept;
    return shifter_settle(&fitter->shifter, fitter->lines.count);
}

/* Each host's tightest tie to another. */
static void find_nearest(struct fitter *fitter)
{
    double *nearest = fitter->nearest.items;
    for (size_t host = 0; host < fitter->lines.count; host++)
        nearest[host] = (fitter->high.items[host] - fitter->low.items[host]) / 2;
    /* Bounds that rest on a guess are not as good as they are narrow. */
    vector_for_each (link, &fitter->shifter.links)
        if (link->is_guess)
            nearest[link->from] = nearest[link->to] = link->leeway;
    vector_for_each (link, &fitter->shifter.links) {
        nearest[link->from] = fmin(nearest[link->from], link->leeway);
        nearest[link->to] = fmin(nearest[link->to], link->leeway);
    }
}

static double calendar_shift(const struct clock_line *line, double time)
{
    return -clock_line_shift(line, time - line->offset);
}

/*
 * Fills `best`. The middle of a wide bound is a worse guide than calendars that fit the links, or
 * nearly so. They then decide the loose links, while tight ones stay as they are in the middle.
 */
static void find_best(struct fitter *fitter, double time)
{
    const struct clock_line *lines = fitter->lines.items;
    double *raised = fitter->best.items, *lowered = fitter->spare.items, worst = 0;
    vector_for_each (link, &fitter->shifter.links) {
        const double spare =
            link->slack + middle_of(fitter, link->to) - middle_of(fitter, link->from);
        link->slack = isfinite(spare) ? link->slack - fmin(spare - 1, CALENDAR_NS) : INFINITY;
    }
    for (uint32_t host = 0; host < fitter->lines.count; host++)
        raised[host] = lowered[host] = calendar_shift(&lines[host], time);
    shifter_raise(&fitter->shifter, &fitter->best);
    shifter_lower(&fitter->shifter, &fitter->spare);
    for (uint32_t host = 0; host < fitter->lines.count; host++) {
        worst = fmax(worst, raised[host] - lowered[host]);
        lowered[host] = (raised[host] + lowered[host]) / 2;
    }
    const bool fit = worst < WRONG_CALENDAR_NS + LIKELY_DRIFT * time;
    for (uint32_t host = 0; host < fitter->lines.count; host++)
        raised[host] = fit ? lowered[host] - lowered[lines[host].group] : middle_of(fitter, host);
}

static double weight_of(double leeway)
{
    return 1 / pow(fmax(leeway, SETTLED_NS), 2);
}

static struct error *add_points(struct fitter *fitter, struct period period)
{
    TRY(choose_links(fitter, period, true));
    find_bounds(fitter, TRACE_NONE);
    find_nearest(fitter);
    find_best(fitter, period.time);
    for (uint32_t host = 0; host < fitter->lines.count; host++) {
        const struct clock_line *line = &fitter->lines.items[host];
        const double low = fitter->low.items[host], high = fitter->high.items[host];
        if (!isfinite(high - low))
            continue;
        const double time = period.time - line->offset, x = time - (line->first + line->last) / 2;
        const double y = fitter->best.items[host];
        const double weight = weight_of((high - low) / 2);
        struct sums *sums = &fitter->sums.items[host];
        /* Sums about the running means, which keep their digits. */
        const double from_mean = x - sums->x;
        sums->weight += weight;
        sums->near_weight += weight_of(fitter->nearest.items[host]);
        sums->x += from_mean * weight / sums->weight;
        sums->y += (y - sums->y) * weight / sums->weight;
        sums->xx += weight * from_mean * (x - sums->x);
        sums->xy += weight * from_mean * (y - sums->y);
    }
    return NULL;
}

/* Returns the most that it moved. Points that say little of the drift leave it near 0. Those of a
 * distant host are rough, but out alike with its neighbours', with which it must keep step. */
static double move_line(struct clock_line *line, const struct sums *sums)
{
    if (sums->weight == 0)
        return 0;
    const double pull = sums->weight / sums->near_weight / (LIKELY_DRIFT * LIKELY_DRIFT);
    const double wanted = line->drift + (sums->xy - pull * line->drift) / (sums->xx + pull);
    const double drift = fmax(-MOST_DRIFT, fmin(wanted, MOST_DRIFT)) - line->drift;
    const double offset = sums->y - drift * sums->x;
    line->offset += offset;
    line->drift += drift;
    return fabs(offset) + fabs(drift) * (line->last - line->first) / 2;
}

/* For hosts that no single period ties to their group. */
static struct error *weigh_calendars(struct fitter *fitter)
{
    double end = 0;
    vector_for_each (line, &fitter->lines)
        end = fmax(end, line->last + line->offset);
    TRY(choose_links(fitter, whole_run(fitter), true));
    find_bounds(fitter, TRACE_NONE);
    find_best(fitter, end);
    for (size_t host = 0; host < fitter->lines.count; host++)
        if (isfinite(fitter->best.items[host]))
            fitter->lines.items[host].offset += fitter->best.items[host];
    return NULL;
}

static struct error *refine(struct fitter *fitter)
{
    double moved = INFINITY;
    for (int round = 0; round < MOST_ROUNDS && moved > SETTLED_NS; round++) {
        /* Once the drift is known roughly, no gate changes its period by much. */
        if (round < 2)
            TRY(periods_cut(&fitter->periods, fitter->gates, &fitter->lines, LINE_PERIODS));
        fitter->sums.count = 0;
        TRY(sums_list_resize(&fitter->sums, fitter->lines.count));
        vector_for_each (period, &fitter->periods)
            TRY(add_points(fitter, *period));
        moved = 0;
        for (size_t host = 0; host < fitter->lines.count; host++)
            moved = fmax(moved, move_line(&fitter->lines.items[host], &fitter->sums.items[host]));
    }
    return NULL;
}

/* A group that only receives from another is moved as a whole, and no further than it must be. */
static struct error *order_groups(struct fitter *fitter)
{
    TRY(choose_links(fitter, whole_run(fitter), false));
    vector_for_each (shift, &fitter->low)
        *shift = 0;
    shifter_raise(&fitter->shifter, &fitter->low);
    vector_for_each (line, &fitter->lines)
        if (fitter->low.items[line->group] > 0)
            line->offset += fitter->low.items[line->group] + SETTLED_NS;
    return NULL;
}

struct error *fit_lines(struct gates *gates, struct warps *warps)
{
    AUTO(fitter) struct fitter fitter = {.gates = gates};
    TRY(clock_lines_start(&fitter.lines, gates));
    TRY(doubles_resize(&fitter.low, gates->hosts));
    TRY(doubles_resize(&fitter.high, gates->hosts));
    TRY(doubles_resize(&fitter.nearest, gates->hosts));
    TRY(doubles_resize(&fitter.best, gates->hosts));
    TRY(doubles_resize(&fitter.spare, gates->hosts));
    TRY(find_groups(&fitter));
    TRY(weigh_calendars(&fitter));
    TRY(refine(&fitter));
    TRY(order_groups(&fitter));
    for (size_t host = 0; host < gates->hosts; host++) {
        const struct clock_line *line = &fitter.lines.items[host];
        const double ends[] = {line->first, line->last};
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            TRY(warp_add(&warps->items[host], (uint64_t)ends[i],
                         llround(clock_line_shift(line, ends[i]))));
    }
    return NULL;
}
