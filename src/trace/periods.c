/* Cuts the run into periods, so short that a clock's error is about constant within one. */
#include <math.h>

#include "base/sort.h"
#include "trace/alignment.h"

#define MOST_PERIODS 2048
#define CROSSINGS_PER_PERIOD 16 /* of a host, on average */

struct error *clock_lines_start(struct clock_lines *lines, const struct gates *gates)
{
    TRY(clock_lines_resize(lines, gates->hosts));
    vector_for_each (line, lines)
        *line = (struct clock_line){.first = INFINITY};
    vector_for_each (crossing, &gates->crossings) {
        struct clock_line *line = &lines->items[crossing->host];
        line->first = MIN(line->first, (double)crossing->time);
        line->last = MAX(line->last, (double)crossing->time);
    }
    vector_for_each (line, lines)
        line->first = MIN(line->first, line->last);
    return NULL;
}

size_t periods_finest(const struct gates *gates)
{
    const size_t count = gates->crossings.count / gates->hosts / CROSSINGS_PER_PERIOD;
    return MAX(MIN(count, MOST_PERIODS), LINE_PERIODS);
}

/* Microseconds are fine enough, and quicker to sort. */
static uint64_t gate_key(const void *gate)
{
    return ((const struct gate *)gate)->time >> 10;
}

struct error *periods_cut(struct periods *periods, struct gates *gates,
                          const struct clock_lines *lines, size_t count)
{
    struct gate_list *list = &gates->list;
    bool is_sorted = true;
    vector_for_each (gate, list) {
        const struct crossing *crossing = &gates->crossings.items[gate->first];
        const double time = (double)crossing->time;
        /* A line can put it before the launch's start. */
        const double shift = lines ? clock_line_shift(&lines->items[crossing->host], time) : 0;
        gate->time = crossing->time + (uint64_t)(int64_t)shift + 2 * TRACE_LATEST;
        is_sorted &= gate == list->items || gate_key(gate - 1) <= gate_key(gate);
    }
    if (!is_sorted)
        TRY(vector_sort_by_key(list, gate_key));
    const uint64_t start = gate_key(&list->items[0]);
    const uint64_t length = (gate_key(&list->items[list->count - 1]) - start) / count + 1;
    periods->count = 0;
    for (struct period period = {0}; period.end < list->count;) {
        const uint64_t limit = ((gate_key(&list->items[period.end]) - start) / length + 1) * length;
        period = (struct period){.first = period.end, .end = period.end};
        while (period.end < list->count && gate_key(&list->items[period.end]) - start < limit)
            period.time += (double)(int64_t)(list->items[period.end++].time - 2 * TRACE_LATEST);
        period.time /= (double)(period.end - period.first);
        TRY(periods_push(periods, period));
    }
    return NULL;
}
