/* Which call paths fail to scale? */
#include "analysis/branches.h"
#include "analysis/diff/comparison.h"
#include "base/scope.h"

#define NOTABLE_LOSS 0.01
#define NOTABLE_PART 0.1 /* of the largest loss */
#define ROWS_AT_A_GLANCE 30
#define MOSTLY 0.6

struct row {
    struct function_cells function;
    double depth, old_s, new_s, loss, self_loss, noise, share, significant;
    double old_shown, new_shown;
    const char *verdict;
};

static const struct column columns[] = {
    {"depth", NULL, CELL(ID, depth)},
    {"loss", "loss", CELL(SHARE, loss)},
    {"self_loss", "self", CELL(SHARE, self_loss)},
    {"loss_noise", "noise", CELL(SHARE, noise), .spare = 2},
    {"share", NULL, CELL(SHARE, share)},
    {"old_s", NULL, CELL(SECONDS, old_s)},
    {NULL, "old", CELL(SECONDS, old_shown)},
    {"new_s", NULL, CELL(SECONDS, new_s)},
    {NULL, "new", CELL(SECONDS, new_shown)},
    {"significant", NULL, CELL(FLAG, significant)},
    {NULL, "", CELL(TEXT, verdict)},
    FUNCTION_COLUMNS(0, NULL),
    {0},
};

/* Its key's `function` is a pair. */
struct limb {
    struct change total; /* costs: summed for strong scaling, and per unit for weak */
    double self_growth_s;
    double loss, weight; /* the second is the largest loss in it or under it */
    uint32_t row;
};

DEFINE_MAP(limbs, struct branch_key, struct limb);

struct scale {
    const struct comparison *comparison;
    struct limbs limbs;
    struct change whole;
    bool by_threads;
    double units[SIDES], divisors[SIDES];
    int large;
};

static void scale_deinit(struct scale *scale)
{
    limbs_deinit(&scale->limbs);
}

static struct error *find_units(struct scale *scale)
{
    const struct side *sides = scale->comparison->sides;
    scale->by_threads = sides[OLD].profile.most_threads != sides[NEW].profile.most_threads;
    for (int side = 0; side < SIDES; side++) {
        scale->units[side] =
            side_ranks(&sides[side]) * (scale->by_threads ? sides[side].profile.most_threads : 1);
        scale->divisors[side] =
            scale->comparison->what == COMPARING_WEAK_SCALING ? scale->units[side] : 1;
    }
    scale->large = scale->units[NEW] > scale->units[OLD] ? NEW : OLD;
    if (scale->units[OLD] != scale->units[NEW])
        return NULL;
    return error_new("--scaling needs launches of different sizes, and both have %.0f %s%s; leave "
                     "it out to compare them with --diff",
                     scale->units[OLD], scale->by_threads ? "thread" : "rank",
                     scale->units[OLD] == 1 ? "" : "s");
}

static struct error *grow(struct scale *scale, int side)
{
    const struct side *own = &scale->comparison->sides[side];
    AUTO(u32_vector) struct u32_vector steps = {0};
    vector_for_each (path, &own->details) {
        struct amount amount = path->value;
        struct limbs_entry *limb = NULL;
        amount_scale(&amount, 1 / scale->divisors[side]);
        amount_add(&scale->whole.amounts[side], &amount);
        TRY(path_unroll(side_code(own), path->key, &steps));
        for (uint32_t id = 0; steps.count; id = (uint32_t)(limb - scale->limbs.items) + 1) {
            uint32_t function = code_place(side_code(own), steps.items[--steps.count])->function;
            struct branch_key key = {id, scale->comparison->pairing.pair_of[side].items[function]};
            TRY(limbs_insert(&scale->limbs, key, &limb));
            amount_add(&limb->value.total.amounts[side], &amount);
            limb->value.total.untested = function_is_untested(side_code(own), function);
        }
        if (limb)
            limb->value.self_growth_s += side == scale->large ? amount.seconds : -amount.seconds;
    }
    return NULL;
}

static double loss_of(const struct scale *scale, const struct change *change)
{
    return (change->amounts[scale->large].seconds - change->amounts[!scale->large].seconds) /
           scale->whole.amounts[scale->large].seconds;
}

/* The least weight of a row that is shown. */
static struct error *find_cut(const struct scale *scale, double *least)
{
    const struct comparison *comparison = scale->comparison;
    AUTO(numbers) struct numbers weights = {0};
    size_t most = comparison->at_a_glance ? ROWS_AT_A_GLANCE : comparison->top;
    *least = -INFINITY;
    if (!most || !scale->limbs.count)
        return NULL;
    vector_for_each (limb, &scale->limbs)
        TRY(numbers_push(&weights, limb->value.weight));
    double largest = numbers_quantile(&weights, 1);
    *least = weights.items[weights.count - MIN(most, weights.count)];
    if (comparison->at_a_glance)
        *least = fmin(fmax(*least, fmax(NOTABLE_LOSS, NOTABLE_PART * largest)), largest);
    return NULL;
}

static struct error *add_rows(struct scale *scale, struct table *table)
{
    const struct comparison *comparison = scale->comparison;
    double whole_s = scale->whole.amounts[scale->large].seconds, least;
    TRY(find_cut(scale, &least));
    vector_for_each (entry, &scale->limbs) {
        struct limb *limb = &entry->value;
        const struct amount *amounts = limb->total.amounts;
        if (limb->weight < least) {
            table->rows_cut++;
            continue;
        }
        uint32_t parent =
            entry->key.parent ? scale->limbs.items[entry->key.parent - 1].value.row : 0;
        struct row row = {
            .function = pair_cells(&comparison->pairing.pairs.items[entry->key.function],
                                   comparison->sides),
            .depth = parent ? table->rows.items[parent - 1].depth + 1 : 0,
            .old_s = amounts[OLD].seconds * scale->divisors[OLD],
            .new_s = amounts[NEW].seconds * scale->divisors[NEW],
            .loss = limb->loss,
            .self_loss = limb->self_growth_s / whole_s,
            .noise = limb->total.noise_s / whole_s,
            .share = fmin(amounts[scale->large].seconds / whole_s, 1),
            .significant = limb->total.significant,
            .old_shown = amounts[OLD].seconds,
            .new_shown = amounts[NEW].seconds,
            .verdict = limb->total.significant ? "*" : NULL,
        };
        TRY(table_add(table, &row, sizeof row, parent));
        limb->row = (uint32_t)table->rows.count;
    }
    return table_sort(table, column_find(columns, "loss"));
}

static const char *name_of(const struct scale *scale, const struct limbs_entry *limb)
{
    const struct comparison *comparison = scale->comparison;
    return pair_cells(&comparison->pairing.pairs.items[limb->key.function], comparison->sides)
        .label;
}

/* Follows the largest loss down for as long as one callee has most of it. */
static const struct limbs_entry *find_culprit(const struct scale *scale)
{
    const struct limbs_entry *culprit = NULL;
    for (;;) {
        const struct limbs_entry *next = NULL;
        vector_for_each (limb, &scale->limbs)
            if (limb->key.parent == (culprit ? culprit - scale->limbs.items + 1 : 0) &&
                (!next || limb->value.weight > next->value.weight))
                next = limb;
        if (!next || next->value.weight <= 0 ||
            (culprit && next->value.weight < MOSTLY * culprit->value.weight))
            return culprit;
        culprit = next;
    }
}

static struct error *write_headline(const struct scale *scale, struct table *table)
{
    const struct comparison *comparison = scale->comparison;
    const struct limbs_entry *culprit = find_culprit(scale);
    int large = scale->large;
    AUTO_FREE char *text = NULL;
    TRY(text_set(&text,
                 "%s scaling from %.0f to %.0f %s is %.0f%% efficient: wall time went from %.2f s "
                 "to %.2f s.",
                 comparison->what == COMPARING_WEAK_SCALING ? "Weak" : "Strong",
                 scale->units[!large], scale->units[large], scale->by_threads ? "threads" : "ranks",
                 100 * comparison->efficiency, comparison->sides[!large].profile.wall_s,
                 comparison->sides[large].profile.wall_s));
    if (culprit && culprit->value.loss >= NOTABLE_LOSS) {
        const struct change *total = &culprit->value.total;
        uint32_t parent = culprit->key.parent;
        TRY(text_set(&text, "%s The largest loss, %.0f%% of the larger run, is in %s%s%s%s.", text,
                     100 * culprit->value.loss, name_of(scale, culprit), parent ? " under " : "",
                     parent ? name_of(scale, &scale->limbs.items[parent - 1]) : "",
                     total->significant || total->untested ? "" : ", but is within the noise"));
    }
    return table_print(table, &table->headline, "%s", text);
}

struct error *scaling_tabulate(struct comparison *comparison, struct table *table)
{
    AUTO(scale) struct scale scale = {.comparison = comparison};
    struct noise *noise = &comparison->noise;
    bool cut_short = comparison_cut_short(comparison);
    TRY(find_units(&scale));
    for (int side = 0; side < SIDES; side++) {
        TRY(grow(&scale, side));
        noise->all[side] = scale.whole.amounts[side];
    }
    noise->ranks /= scale.divisors[scale.large];
    noise_judge(noise, &scale.whole, NULL);
    /* Children come after their parents. */
    for (size_t i = scale.limbs.count; i > 0; i--) {
        struct limbs_entry *limb = &scale.limbs.items[i - 1];
        limb->value.total.untested |= cut_short;
        noise_judge(noise, &limb->value.total, NULL);
        limb->value.loss = loss_of(&scale, &limb->value.total);
        limb->value.weight = fmax(limb->value.weight, limb->value.loss);
        if (limb->key.parent) {
            double *above = &scale.limbs.items[limb->key.parent - 1].value.weight;
            *above = fmax(*above, limb->value.weight);
        }
    }
    /* A path can stand out where the noise of all the others hides it in the whole. */
    bool significant = scale.whole.significant;
    vector_for_each (limb, &scale.limbs)
        significant |= limb->value.total.significant && limb->value.loss >= NOTABLE_LOSS;
    comparison->slowdown = significant ? loss_of(&scale, &scale.whole) : 0;

    int large = scale.large;
    bool weak = comparison->what == COMPARING_WEAK_SCALING;
    if (!cut_short)
        comparison->efficiency = comparison->sides[!large].profile.wall_s /
                                 comparison->sides[large].profile.wall_s *
                                 (weak ? 1 : scale.units[!large] / scale.units[large]);
    table->columns = columns;
    table->tree = true;
    table->ranks = 1;
    table->caption = !weak ? "Call paths: the larger run's share lost, and summed seconds"
                     : scale.by_threads
                         ? "Call paths: the larger run's share lost, and seconds per thread"
                         : "Call paths: the larger run's share lost, and seconds per rank";
    table->note = "*: more than noise. self: the loss without callees. For a loss in MPI or at a "
                  "barrier, --waits on the larger launch names the code that others wait for.";
    TRY(add_rows(&scale, table));
    return cut_short ? headline_decline(comparison, table) : write_headline(&scale, table);
}
