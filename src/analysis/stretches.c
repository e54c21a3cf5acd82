#include "analysis/stretches.h"

#include <math.h>

#include "base/scope.h"
#include "base/sort.h"

/* Taking a sample stalls the thread, which moves that very stretch to a longer class. */
#define LONGEST_STALL_S 30e-6
#define CLASS_WIDTH 1.1
#define STALL_MATTERS_BELOW_S 1e-3

void stretch_book_deinit(struct stretch_book *book)
{
    blind_spots_deinit(&book->threads);
    booked_list_deinit(&book->booked);
    u32_vector_deinit(&book->firsts);
}

static struct blind_spot blind_spot_of(const struct rank_thread *thread)
{
    const uint64_t *ledger = thread->ledger.ns;
    double values[RANK_METRIC_COUNT] = {0}, samples[RANK_METRIC_COUNT] = {0};
    vector_for_each (weight, &thread->weights) {
        values[weight->metric] += (double)weight->value;
        samples[weight->metric] += (double)weight->samples;
    }
    struct blind_spot spot = {0};
    double seen_s = 0, unseen_s = seconds_of(ledger[RANK_RUNQUEUE] + ledger[RANK_UNSAMPLED]);
    for (int metric = 0; metric < RANK_METRIC_COUNT; metric++) {
        const double seconds = seconds_of(ledger[metric]);
        if (values[metric] <= 0 || samples[metric] <= 0) {
            unseen_s += seconds;
            continue;
        }
        spot.factors[metric] = seconds / values[metric];
        spot.sample_s += seconds * seconds / samples[metric];
        seen_s += seconds;
    }
    spot.sample_s = seen_s > 0 ? spot.sample_s / seen_s : 0;
    if (unseen_s > 0 && seen_s > 0) {
        spot.no_cpu_share = seconds_of(ledger[RANK_RUNQUEUE]) / unseen_s;
        spot.kernel_share =
            values[RANK_KERNEL] > 0 ? 0 : seconds_of(ledger[RANK_KERNEL]) / unseen_s;
    }
    return spot;
}

static double class_seconds(const struct rank *rank, uint32_t class)
{
    return (double)rank->meetings.stretches.items[class].time * 1e3 /
           (double)rank->meetings.beats_per_ks;
}

static double class_count(const struct rank *rank, uint32_t class)
{
    return (double)MAX(rank->meetings.stretches.items[class].count, 1);
}

static uint64_t class_and_path(const void *item)
{
    const struct booked *booked = item;
    return (uint64_t)booked->class << 32 | booked->path;
}

static struct error *sort_booked(struct stretch_book *book)
{
    TRY(vector_sort_by_key(&book->booked, class_and_path));
    book->firsts.count = 0;
    TRY(u32_vector_resize(&book->firsts, book->rank->meetings.stretches.count + 1));
    vector_for_each (booked, &book->booked)
        book->firsts.items[booked->class + 1]++;
    for (size_t i = 1; i < book->firsts.count; i++)
        book->firsts.items[i] += book->firsts.items[i - 1];
    return NULL;
}

static struct error *book_hits(struct stretch_book *book, const struct slice *slice,
                               const struct code *code, size_t most)
{
    const struct rank_meetings *recorded = &slice->rank.meetings;
    double all_s = 0;
    vector_for_each (hit, &recorded->hits) {
        const uint32_t thread = recorded->stretches.items[hit->stretches].thread;
        const double seconds =
            (double)hit->value * book->threads.items[thread].factors[hit->metric];
        all_s += seconds;
        TRY(booked_list_push(
            &book->booked, (struct booked){hit->stretches,
                                           code_traits(code, slice->paths.items[hit->node])->folded,
                                           hit->metric != RANK_BLOCKED, seconds,
                                           seconds * seconds / (double)MAX(hit->samples, 1)}));
    }
    if (book->booked.count <= most)
        return NULL;
    const double least_s = all_s / (double)MAX(most, 1);
    uint64_t random = slice->number;
    size_t kept = 0;
    vector_for_each (booked, &book->booked) {
        if ((double)random_below(&random, 1 << 30) * least_s >= (1 << 30) * booked->seconds)
            continue;
        if (booked->seconds < least_s)
            *booked = (struct booked){booked->class, booked->path, booked->timer, least_s,
                                      least_s * least_s};
        book->booked.items[kept++] = *booked;
    }
    book->booked.count = kept;
    return NULL;
}

struct rung {
    uint32_t thread, site, class;
    double length_s, time_s;
    double timer_s, left; /* of its own samples, and the share of them that no class has taken */
};

DEFINE_VECTOR(rungs, struct rung);

/* Threads and sites beyond 16 bits only get mixed up, which leaves their samples where they are. */
static uint64_t place_and_length(const void *item)
{
    const struct rung *rung = item;
    return (uint64_t)(rung->thread << 16 ^ rung->site) << 32 | key_of_float((float)rung->length_s);
}

static struct error *take(const struct stretch_book *book, struct rung *from, double share,
                          uint32_t class, struct booked_list *moved)
{
    from->left -= share;
    for (size_t i = book->firsts.items[from->class]; i < book->firsts.items[from->class + 1]; i++) {
        const struct booked *booked = &book->booked.items[i];
        /* The variance falls only in proportion, since the shares are added up again. */
        if (booked->timer && share > 0)
            TRY(booked_list_push(moved,
                                 (struct booked){class, booked->path, true, share * booked->seconds,
                                                 share * booked->variance}));
    }
    return NULL;
}

/* From the shortest class of a site up, each takes what it is due from those just above. */
static struct error *unstall_site(const struct stretch_book *book, struct rung *first,
                                  struct rung *end, struct booked_list *moved)
{
    double time_s = 0, timer_s = 0;
    for (const struct rung *rung = first; rung < end && rung->length_s < STALL_MATTERS_BELOW_S;
         rung++) {
        time_s += rung->time_s;
        timer_s += rung->timer_s;
    }
    for (struct rung *rung = first; rung < end; rung++) {
        double due_s = rung->length_s < STALL_MATTERS_BELOW_S && time_s > 0
                           ? rung->time_s * fmin(timer_s / time_s, 1) - rung->left * rung->timer_s
                           : 0;
        TRY(take(book, rung, rung->left, rung->class, moved));
        const double reach_s = rung->length_s * CLASS_WIDTH + LONGEST_STALL_S;
        for (struct rung *above = rung + 1; above < end && due_s > 0 && above->length_s < reach_s;
             above++) {
            const double share = above->timer_s > 0 ? fmin(above->left, due_s / above->timer_s) : 0;
            due_s -= share * above->timer_s;
            TRY(take(book, above, share, rung->class, moved));
        }
    }
    return NULL;
}

static struct error *unstall(struct stretch_book *book)
{
    const struct rank *rank = book->rank;
    AUTO(rungs) struct rungs rungs = {0};
    AUTO(booked_list) struct booked_list moved = {0};
    TRY(rungs_resize(&rungs, rank->meetings.stretches.count));
    for (uint32_t class = 0; class < rungs.count; class ++) {
        const struct rank_stretches *recorded = &rank->meetings.stretches.items[class];
        const double seconds = class_seconds(rank, class);
        rungs.items[class] = (struct rung){recorded->thread,
                                           recorded->site,
                                           class,
                                           seconds / class_count(rank, class),
                                           seconds,
                                           0,
                                           1};
    }
    vector_for_each (booked, &book->booked) {
        if (booked->timer)
            rungs.items[booked->class].timer_s += booked->seconds;
        else
            TRY(booked_list_push(&moved, *booked));
    }
    TRY(vector_sort_by_key(&rungs, place_and_length));
    for (size_t first = 0, end = 0; first < rungs.count; first = end) {
        while (end < rungs.count && rungs.items[end].thread == rungs.items[first].thread &&
               rungs.items[end].site == rungs.items[first].site)
            end++;
        TRY(unstall_site(book, rungs.items + first, rungs.items + end, &moved));
    }
    const struct booked_list old = book->booked;
    book->booked = moved;
    moved = old;
    return NULL;
}

struct error *stretch_book_init(struct stretch_book *book, const struct slice *slice,
                                const struct code *code, size_t most_hits)
{
    *book = (struct stretch_book){.rank = &slice->rank};
    vector_for_each (thread, slice_whole_threads(slice))
        TRY(blind_spots_push(&book->threads, blind_spot_of(thread)));
    TRY(book_hits(book, slice, code, most_hits));
    TRY(sort_booked(book));
    TRY(unstall(book));
    return sort_booked(book);
}

static struct error *add_outlay(struct outlays *outlays, size_t first, uint32_t path,
                                double seconds, double variance)
{
    if (outlays->count == first || outlays->items[outlays->count - 1].path != path)
        TRY(outlays_push(outlays, (struct outlay){.path = path}));
    outlays->items[outlays->count - 1].seconds += (float)seconds;
    outlays->items[outlays->count - 1].variance += (float)variance;
    return NULL;
}

struct error *stretch_book_copy(const struct stretch_book *book, uint32_t class,
                                struct outlays *outlays)
{
    const struct rank *rank = book->rank;
    const struct blind_spot *spot =
        &book->threads.items[rank->meetings.stretches.items[class].thread];
    const double count = class_count(rank, class);
    const size_t first = outlays->count;
    double unseen_s = class_seconds(rank, class), variance = 0;
    for (size_t i = book->firsts.items[class]; i < book->firsts.items[class + 1]; i++) {
        const struct booked *booked = &book->booked.items[i];
        unseen_s -= booked->seconds;
        variance += booked->variance;
        TRY(add_outlay(outlays, first, booked->path, booked->seconds / count,
                       booked->variance / (count * count)));
    }
    /* Few samples may just be chance. */
    variance = fmax(variance, class_seconds(rank, class) * spot->sample_s) / (count * count);
    const double no_cpu = spot->no_cpu_share, kernel = spot->kernel_share;
    if (no_cpu > 0)
        TRY(add_outlay(outlays, first, PATH_RUNQUEUE, no_cpu * unseen_s / count,
                       no_cpu * variance));
    return kernel > 0 ? add_outlay(outlays, first, PATH_KERNEL, kernel * unseen_s / count,
                                   kernel * variance)
                      : NULL;
}
