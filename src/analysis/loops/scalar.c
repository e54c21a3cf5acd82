#include "analysis/loops/scalar.h"

#include "base/scope.h"

#define LEAST_SHARE 0.02 /* of a rank's time, for a function to be disassembled */
#define MOST_BYTES (256 * KIB)
#define MOST_FINDINGS 2
#define MOST_INSTRUCTIONS_PER_FLOP 12

void scalar_loops_deinit(struct scalar_loops *loops)
{
    census_deinit(&loops->census);
    costs_deinit(&loops->costs);
}

static bool may_matter(const struct code *code, uint32_t path)
{
    const struct path_traits *traits = code_traits(code, path);
    return traits->user_path != PATH_ROOT && !traits->in_openmp && !traits->in_mpi;
}

/* A slice merges a whole thread's samples by call path, and one line can be both a vector loop and
 * its scalar fallback. So this shares out the thread's time again, by address. */
static struct error *split_stratum(struct scalar_loops *loops, const struct code *code,
                                   const struct slice *slice, struct cost cost)
{
    const struct rank_thread *thread = slice->threads.items[cost.thread].recorded;
    double value = 0;
    vector_for_each (weight, &thread->weights)
        value += weight->metric == RANK_USER ? (double)weight->value : 0;
    vector_for_each (weight, &thread->weights) {
        if (weight->metric != RANK_USER || !may_matter(code, slice->paths.items[weight->node]))
            continue;
        cost.node = weight->node;
        cost.seconds = cost.stratum.seconds * (double)weight->value / value;
        TRY(costs_push(&loops->costs, cost));
    }
    return NULL;
}

/* Time in the kernel, as for page faults, would stay the same in a vector loop. */
static struct error *list_costs(struct scalar_loops *loops, const struct code *code,
                                const struct slice *slice)
{
    uint64_t split = 0;
    loops->costs.count = 0;
    vector_for_each (cost, &slice->costs) {
        if (cost->stratum.id == split || !cost->timer || cost->part != PART_COMPUTE ||
            !may_matter(code, cost->path))
            continue;
        const struct slice_thread *thread = &slice->threads.items[cost->thread];
        /* A part of a thread's life comes from its timeline, sample by sample. */
        if (cost->stratum.seconds != seconds_of(thread->recorded->ledger.ns[RANK_USER])) {
            TRY(costs_push(&loops->costs, *cost));
        } else {
            TRY(split_stratum(loops, code, slice, *cost));
            split = cost->stratum.id;
        }
    }
    return NULL;
}

struct error *scalar_loops_add(struct scalar_loops *loops, struct code *code,
                               const struct slice *slice)
{
    struct census *census = &loops->census;
    census->least_share = LEAST_SHARE;
    census->most_bytes = MOST_BYTES;
    census->user_only = true;
    TRY(list_costs(loops, code, slice));
    if (!loops->costs.count)
        return NULL;
    TRY(census_prepare(census, code, slice, &loops->costs));
    vector_for_each (cost, &loops->costs)
        TRY(census_add(census, code, slice, cost, &(struct charge){0}));
    return NULL;
}

/* Whether vectors are a likely cure. */
static bool is_finding(const struct source_loop *loop, const struct whole *whole)
{
    const struct loop *shape = loop->hottest->shape;
    struct tally_cells time = tally_cells(loop->scalar, whole);
    return loop->hottest->span.file && source_loop_pace(loop) == PACE_SCALAR &&
           !is_mixed(&shape->mix) && time.share >= fmax(FAULT_SHARE, 2 * time.share_error) &&
           loop->self_s > loop->calls_s && loop->time.seconds > loop->total_s / 2 &&
           shape->mix.flops * MOST_INSTRUCTIONS_PER_FLOP >= shape->mix.instructions;
}

static struct error *add_finding(const struct source_loop *loop, const struct code *code,
                                 const struct whole *whole, struct table *table)
{
    struct finding finding = finding_of(SCALAR_LOOP_KIND, loop->scalar.seconds, whole);
    const char *file = loop->hottest->span.file, *location, *what;
    finding.tier = TIER_GENERAL;
    finding.share_error = tally_cells(loop->scalar, whole).share_error;
    finding.place = (struct finding_place){.file = file, .line = loop->first_line};
    finding.last_line = loop->last_line;
    TRY(finding_name(table, code_function(code, loop->function)->name, &finding.place.function));
    TRY(source_loop_locate(loop, table, &location));
    TRY(table_print(table, &what, "in a scalar loop in %s, %s", finding.place.function, location));
    TRY(table_print(
        table, &finding.advice,
        pace_of(&loop->widest->shape->mix) == PACE_VECTOR
            ? "its vector version seldom runs (short, or aliased?): see --annotate %s:%u"
            : "try to get it vectorised: see --annotate %s:%u --asm",
        basename(file), loop->first_line));
    return finding_add_loss(table, whole, finding, what, NULL);
}

DEFINE_VECTOR(candidates, const struct source_loop *);

static int by_falling_time(const void *left, const void *right)
{
    const struct source_loop *const *a = left, *const *b = right;
    return COMPARE((*b)->scalar.seconds, (*a)->scalar.seconds);
}

struct error *scalar_loops_find(struct scalar_loops *loops, const struct code *code,
                                const struct whole *whole, struct table *table)
{
    AUTO(candidates) struct candidates found = {0};
    TRY(catalogue_conclude(&loops->census.catalogue));
    vector_for_each (loop, &loops->census.catalogue.loops)
        if (is_finding(loop, whole))
            TRY(candidates_push(&found, loop));
    candidates_sort(&found, by_falling_time);
    for (size_t i = 0; i < MIN(found.count, MOST_FINDINGS); i++)
        TRY(add_finding(found.items[i], code, whole, table));
    return NULL;
}
