#include "export/sheet.h"

#include "base/scope.h"

#define MOST_AMOUNTS 50e6    /* of 16 bytes */
#define FEWEST_TO_FORESEE 32 /* ranks */

struct error *export_check_size(const struct profile *profile, size_t ranks, double used,
                                double limit, const char *unit)
{
    size_t selected = 0;
    /* The first ranks can be busier than the rest, so a forecast needs a margin. */
    if (ranks == FEWEST_TO_FORESEE || used > limit)
        vector_for_each (number, &profile->launch->ranks)
            selected += spans_admit(&profile->selection->ranks, *number);
    double foreseen = used * (double)selected / (double)MAX(ranks, 1);
    if (used <= limit && foreseen <= 2 * limit)
        return NULL;
    return error_new("this export would have about %.0f %s, and its limit is %.0f; choose up to "
                     "about %.0f ranks with --rank, or fewer threads with --thread",
                     foreseen, unit, limit, MAX(1, 0.9 * limit / used * (double)ranks));
}

void sheet_deinit(struct sheet *sheet)
{
    vector_for_each (strand, &sheet->strands) {
        amounts_deinit(&strand->amounts);
        counted_list_deinit(&strand->counted);
        rank_traffic_list_deinit(&strand->sizes);
    }
    strands_deinit(&sheet->strands);
    u32_vector_deinit(&sheet->metrics);
    sheet_index_deinit(&sheet->amount_index);
    sheet_index_deinit(&sheet->counted_index);
}

static struct strand *last_strand(const struct sheet *sheet)
{
    return &sheet->strands.items[sheet->strands.count - 1];
}

static struct error *add_amount(struct sheet *sheet, struct amount amount)
{
    struct amounts *amounts = &last_strand(sheet)->amounts;
    struct sheet_index_entry *entry;
    TRY(sheet_index_insert(&sheet->amount_index, (struct sheet_key){amount.path, amount.metric},
                           &entry));
    if (entry->value) {
        amounts->items[entry->value - 1].value += amount.value;
        return NULL;
    }
    entry->value = (uint32_t)amounts->count + 1;
    sheet->size++;
    return amounts_push(amounts, amount);
}

static struct error *add_counted(struct sheet *sheet, struct code *code, const struct rank *rank,
                                 uint32_t frame, struct counted counted)
{
    TRY(code_frame_path(code, rank, frame, &counted.frame, NULL));
    /* An inlined binding is part of the call, and the runtime's frames are never shown. */
    counted.frame = code_traits(code, counted.frame)->folded;
    while (code_path_function(code, counted.frame)->call || code_in_runtime(code, counted.frame))
        counted.frame = code_caller(code, counted.frame);
    if (counted.frame == PATH_ROOT)
        counted.frame = PATH_UNKNOWN;

    struct counted_list *list = &last_strand(sheet)->counted;
    struct sheet_index_entry *entry;
    TRY(sheet_index_insert(&sheet->counted_index,
                           (struct sheet_key){counted.frame, counted.function}, &entry));
    if (!entry->value) {
        entry->value = (uint32_t)list->count + 1;
        sheet->size += 3; /* it takes as much room */
        return counted_list_push(list, counted);
    }
    struct counted *sum = &list->items[entry->value - 1];
    sum->calls += counted.calls;
    sum->ns += counted.ns;
    sum->bytes_sent += counted.bytes_sent;
    sum->bytes_received += counted.bytes_received;
    return NULL;
}

static struct error *add_mpi(struct sheet *sheet, struct code *code, const struct rank *rank,
                             const struct rank_thread_mpi *mpi)
{
    vector_for_each (calls, &mpi->calls) {
        const struct rank_site *site = &rank->mpi.sites.items[calls->site];
        struct counted counted = {.calls = calls->calls,
                                  .ns = calls->ns,
                                  .bytes_sent = calls->bytes_sent,
                                  .bytes_received = calls->bytes_received};
        TRY(code_call(code, site->function, &counted.function));
        if (calls->calls)
            TRY(add_counted(sheet, code, rank, site->frame, counted));
    }
    for (size_t i = 0; i < mpi->sizes.count && !sheet->is_merged; i++)
        TRY(rank_traffic_list_push(&last_strand(sheet)->sizes, mpi->sizes.items[i]));
    return NULL;
}

static struct error *add_regions(struct sheet *sheet, struct code *code, const struct rank *rank,
                                 const struct rank_openmp_totals *totals)
{
    vector_for_each (total, totals) {
        const struct rank_construct *construct = &rank->openmp.constructs.items[total->construct];
        if (construct->kind != CONSTRUCT_REGION || construct->body == RANK_UNKNOWN_FRAME ||
            !total->entries)
            continue;
        uint32_t body;
        sheet->counts_regions = true;
        TRY(code_frame_path(code, rank, construct->body, &body, NULL));
        while (code_caller(code, body) != PATH_ROOT)
            body = code_caller(code, body);
        TRY(add_counted(sheet, code, rank, construct->frame,
                        (struct counted){.function = code_place(code, body)->function,
                                         .calls = total->entries}));
    }
    return NULL;
}

static struct error *add_hit(struct sheet *sheet, const struct measures *measures,
                             const struct slice *slice, const struct hit *hit)
{
    const struct factor *factors = slice_factors(slice, hit->counter);
    for (uint32_t i = 0; i < hit->source->list.count; i++)
        if (hit->source->list.items[i].measured && !measures->list.items[i].metric &&
            factors[i].above != 0)
            TRY(add_amount(sheet,
                           (struct amount){hit->path, i + 1, factors[i].above * hit->count}));
    return NULL;
}

static struct error *begin_strand(struct sheet *sheet, struct code *code, const struct slice *slice,
                                  const struct slice_thread *thread)
{
    if (sheet->is_merged && sheet->strands.count)
        return NULL;
    struct strand strand = {.rank = slice->number, .thread = thread->number};
    if (slice->openmp_timed && !role_is_helper(thread->role))
        strand.openmp = thread->openmp;
    TRY(text_pool_intern(&code->texts, slice->rank.info.host, &strand.host));
    TRY(text_pool_intern(&code->texts, thread->recorded->name, &strand.name));
    sheet_index_deinit(&sheet->amount_index);
    sheet_index_deinit(&sheet->counted_index);
    return strands_push(&sheet->strands, strand);
}

static struct error *note_metric(struct sheet *sheet, uint32_t metric)
{
    vector_for_each (known, &sheet->metrics)
        if (*known == metric)
            return NULL;
    return u32_vector_push(&sheet->metrics, metric);
}

struct error *sheet_add(struct sheet *sheet, struct profile *profile, const struct slice *slice)
{
    struct code *code = &profile->code;
    const struct measures *measures = &profile->measures;
    TRY(note_metric(sheet, METRIC_TIME));
    for (uint32_t i = 0; i < slice->readings.list.count; i++)
        if (slice->readings.list.items[i].measured && !measures->list.items[i].metric)
            TRY(note_metric(sheet, i + 1));
    sheet->counts_mpi |= slice->counted;
    sheet->times_openmp |= slice->openmp_timed;
    if (!sheet->program && slice->cast.count)
        TRY(text_pool_intern(&code->texts, slice->cast.items->thread->program, &sheet->program));

    /* Both lists are in the order of the threads. The rank's own hits come last. */
    size_t cost = 0, hit = 0;
    bool is_first = true;
    for (uint32_t i = 0; i < slice->threads.count; i++) {
        const struct slice_thread *thread = &slice->threads.items[i];
        const struct rank_thread *recorded = thread->recorded;
        /* Reports count a helper's MPI calls, but not its time. */
        if (role_is_helper(thread->role) && !(slice->counted && recorded->mpi.calls.count))
            continue;
        TRY(begin_strand(sheet, code, slice, thread));
        for (; cost < slice->costs.count && slice->costs.items[cost].thread == i; cost++)
            TRY(add_amount(sheet, (struct amount){slice->costs.items[cost].path, METRIC_TIME,
                                                  slice->costs.items[cost].seconds}));
        for (; hit < slice->hits.count && slice->hits.items[hit].source == &thread->readings; hit++)
            TRY(add_hit(sheet, measures, slice, &slice->hits.items[hit]));
        for (size_t own = hit; is_first && own < slice->hits.count; own++)
            if (slice->hits.items[own].source == &slice->readings)
                TRY(add_hit(sheet, measures, slice, &slice->hits.items[own]));
        if (slice->counted)
            TRY(add_mpi(sheet, code, &slice->rank, &recorded->mpi));
        if (slice->openmp_timed)
            TRY(add_regions(sheet, code, &slice->rank, &recorded->openmp.totals));
        if (slice->openmp_timed && is_first && !profile->selection->threads.count)
            TRY(add_regions(sheet, code, &slice->rank, &slice->rank.openmp.others));
        is_first = false;
    }
    sheet->ranks++;
    return sheet->is_merged ? NULL
                            : export_check_size(profile, sheet->ranks, (double)sheet->size,
                                                MOST_AMOUNTS, "values");
}
