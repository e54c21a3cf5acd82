#include "analysis/heap/overview.h"

#include "base/amount.h"
#include "base/scope.h"

#define MOST_WARNINGS 8

struct row {
    struct heap_cells heap;
    struct heap_rank worst;
    const char *host, *label;
    double host_peak_bytes, host_peak_s;
};

static const struct column columns[] = {
    {"peak_bytes", "at peak", HEAP_CELL(HEAP_AT_PEAK)},
    {"peak_error_bytes", NULL, CELL(BYTES, heap.errors[HEAP_AT_PEAK])},
    {"max_peak_bytes", NULL, CELL(BYTES, worst.peak_bytes)},
    {"max_peak_error_bytes", NULL, CELL(BYTES, worst.peak_error)},
    {"max_peak_s", NULL, CELL(SECONDS, worst.peak_s)},
    {"max_rank", NULL, CELL(ID, worst.number)},
    {"max_rss_bytes", NULL, CELL(BYTES, worst.max_rss_bytes)},
    {"max_host", NULL, CELL(TEXT, host)},
    {"host_peak_bytes", NULL, CELL(BYTES, host_peak_bytes)},
    {"host_peak_s", NULL, CELL(SECONDS, host_peak_s)},
    HEAP_COLUMNS,
    {NULL, "in all", CELL(TEXT, label)},
    {0},
};

void heap_overview_deinit(struct heap_overview *overview)
{
    host_heaps_deinit(&overview->hosts);
    rank_groups_deinit(&overview->warnings);
}

static struct error *note_gaps(struct heap_overview *overview, struct profile *profile,
                               const struct slice *slice, const struct heap_slice *heap)
{
    const struct rank_heap *recorded = &slice->rank.heap;
    AUTO_FREE char *warning = NULL;
    if (recorded->probe != RANK_HEAP_OBSERVED)
        TRY(text_set(&warning, "the heap was not observed: %s",
                     recorded->probe ? recorded->problem : "record with prof-run --heap"));
    else if (*recorded->problem)
        TRY(text_set(&warning, "the heap's figures are incomplete: %s", recorded->problem));
    else if (heap->lacks_threads)
        TRY(text_set(&warning, "some blocks came from threads that have no number, and are left "
                               "out by --thread"));
    return warning
               ? rank_groups_add(&overview->warnings, &profile->code.texts, warning, slice->number)
               : NULL;
}

static double step_start(struct window span, size_t step)
{
    return span.from + (span.to - span.from) * (double)step / HOST_HEAP_STEPS;
}

static struct error *add_to_host(struct heap_overview *overview, const struct profile *profile,
                                 const struct slice *slice, const struct heap_rank *rank)
{
    const struct selection *selection = profile->selection;
    overview->span =
        (struct window){0, seconds_of(subtract_or_zero(profile->survey.ended_unix_ns,
                                                       profile->survey.started_unix_ns))};
    if (selection->timed)
        overview->span =
            (struct window){selection->window.from, fmin(selection->window.to, overview->span.to)};
    struct host_heaps_entry *entry;
    TRY(host_heaps_insert(&overview->hosts, rank->host, &entry));
    struct host_heap *host = &entry->value;
    if (!host->ranks++) {
        host->first_peak_bytes = rank->peak_bytes;
        host->first_peak_s = rank->peak_s;
    }
    for (size_t i = 0; i < HOST_HEAP_STEPS; i++) {
        const struct window step = {step_start(overview->span, i),
                                    step_start(overview->span, i + 1)};
        host->steps[i] += fmax(slice_peak_heap(slice, selection, step, NULL), 0);
    }
    return NULL;
}

struct error *heap_overview_add(struct heap_overview *overview, struct analysis *analysis,
                                const struct slice *slice, struct heap_slice *heap,
                                struct heap_rank *rank)
{
    struct profile *profile = analysis->question.profile;
    TRY(heap_slice_fill(heap, slice, profile->selection));
    TRY(note_gaps(overview, profile, slice, heap));
    *rank = (struct heap_rank){slice->number,    NULL,         heap->peak_bytes,
                               heap->peak_error, heap->peak_s, slice->max_rss_bytes};
    TRY(text_pool_intern(&profile->code.texts, slice->rank.info.host, &rank->host));
    if (slice->rank.heap.probe != RANK_HEAP_OBSERVED)
        return NULL;
    if (!overview->observed_ranks++)
        overview->worst = (struct heap_rank){NAN, NULL, NAN, NAN, NAN, NAN};
    overview->paused_ranks += slice->rank.pauses.count > 0;
    overview->summed_ranks += heap->known.measures[HEAP_AT_PEAK];
    heap_known_add(&overview->known, &heap->known);
    heap_sums_add(&overview->sums, &heap->sums);
    if (isnan(rank->peak_bytes))
        return NULL;
    if (!(rank->peak_bytes <= overview->worst.peak_bytes))
        overview->worst = *rank;
    return profile->timeline ? add_to_host(overview, profile, slice, rank) : NULL;
}

double heap_overview_host_peak(const struct heap_overview *overview, const char *name, double *at_s)
{
    const struct host_heaps_entry *entry = host_heaps_find(&overview->hosts, name);
    *at_s = NAN;
    if (!entry)
        return NAN;
    const struct host_heap *host = &entry->value;
    if (host->ranks == 1) {
        *at_s = host->first_peak_s;
        return host->first_peak_bytes;
    }
    size_t highest = 0;
    for (size_t i = 1; i < HOST_HEAP_STEPS; i++)
        if (host->steps[i] > host->steps[highest])
            highest = i;
    *at_s = step_start(overview->span, highest);
    return host->steps[highest];
}

struct error *heap_overview_warn(const struct heap_overview *overview, struct analysis *analysis)
{
    AUTO_FREE char *text = NULL;
    for (size_t i = 0; i < MIN(overview->warnings.count, MOST_WARNINGS); i++) {
        const struct ranks_by_text_entry *group = &overview->warnings.items[i];
        const bool is_all = spans_size(&group->value) == analysis->whole.ranks;
        TRY(spans_name_ranks(&group->value, &text));
        TRY(text_set(&text, "%s%s%s", is_all ? "" : text, is_all ? "" : ": ", group->key));
        TRY(quality_warn(&analysis->question.profile->quality, text));
    }
    return NULL;
}

static struct row totals_of(const struct heap_overview *overview)
{
    struct row row = {
        heap_cells(&overview->sums, &overview->known), overview->worst, NULL, NULL, NAN, NAN};
    vector_for_each (host, &overview->hosts) {
        double at_s, bytes = heap_overview_host_peak(overview, host->key, &at_s);
        if (bytes <= row.host_peak_bytes)
            continue;
        row.host = host->key;
        row.host_peak_bytes = bytes;
        row.host_peak_s = at_s;
    }
    return row;
}

static struct error *write_headline(const struct row *row, struct table *table)
{
    char rank[AMOUNT_SIZE], host[AMOUNT_SIZE];
    if (isnan(row->worst.peak_bytes))
        return NULL;
    bytes_format(row->worst.peak_bytes, rank);
    if (table->ranks == 1 || !row->host)
        return table_print(table, &table->headline, "The heap peaks at %s after %.2f s.", rank,
                           row->worst.peak_s);
    bytes_format(row->host_peak_bytes, host);
    return table_print(table, &table->headline,
                       "The largest heap is rank %.0f's, %s after %.2f s. The fullest host is %s, "
                       "with %s after %.2f s.",
                       row->worst.number, rank, row->worst.peak_s, row->host, host,
                       row->host_peak_s);
}

static struct error *add_note(struct table *table, bool is_due, const char *sentence)
{
    return is_due ? table_print(table, &table->note, "%s%s%s", table->note ? table->note : "",
                                table->note ? " " : "", sentence)
                  : NULL;
}

static struct error *write_notes(const struct heap_overview *overview,
                                 const struct selection *selection, struct table *table)
{
    const struct heap_rank *worst = &overview->worst;
    TRY(add_note(table, overview->known.measures[HEAP_HELD],
                 "\"At the end\" is what was live when a rank was killed, ran out of memory or was "
                 "last saved; it need not be a leak."));
    TRY(add_note(table, worst->peak_bytes > 1.25 * worst->max_rss_bytes,
                 "The peak exceeds the resident size, since memory that was never written to takes "
                 "no room."));
    TRY(add_note(table, overview->paused_ranks,
                 "Pauses are left out of what was allocated, but not of the peak or of what was "
                 "never freed."));
    return add_note(table, selection->timed,
                    "Lines have no timeline: --time keeps only their shares of a peak within it.");
}

struct error *heap_overview_describe(const struct heap_overview *overview,
                                     struct analysis *analysis, struct table *table)
{
    TRY(heap_overview_warn(overview, analysis));
    table->if_empty = overview->observed_ranks ? "No block was sampled in this selection."
                                               : "The heap was not observed.";
    if (!(table->sections = calloc(1, sizeof *table->sections)))
        return error_no_memory();
    table->section_count = 1;
    table->totals = true;
    *table->sections = (struct table){.columns = columns, .ranks = table->ranks};
    if (!overview->observed_ranks)
        return NULL;
    struct row row = totals_of(overview);
    if (overview->summed_ranks)
        TRY(table_print(table, &row.label, "%zu rank%s", overview->summed_ranks,
                        overview->summed_ranks == 1 ? "" : "s"));
    TRY(write_headline(&row, table));
    TRY(write_notes(overview, analysis->question.profile->selection, table));
    return table_add(table->sections, &row, sizeof row, 0);
}
