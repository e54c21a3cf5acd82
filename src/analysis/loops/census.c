#include "analysis/loops/census.h"

#include <fnmatch.h>

#include "base/scope.h"

void census_deinit(struct census *census)
{
    catalogue_deinit(&census->catalogue);
    spots_deinit(&census->spots);
    demands_deinit(&census->functions);
    u32_vector_deinit(&census->modules);
    u32_vector_deinit(&census->frames);
    u32_vector_deinit(&census->guesses);
}

/* To its user exp() is one operation, whatever loops it has. */
static bool is_opaque(const struct module *module, const char *function)
{
    static const char *const libraries[] = {"libm[.-]*",  "libmvec[.-]*", "libimf.*",
                                            "libsvml.*",  "libamdlibm.*", "libamath.*",
                                            "\\[vdso\\]", "ld-*"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (!fnmatch(libraries[i], module->symbols->name, 0))
            return true;
    return module->probe || module->origin == ORIGIN_OPENMP || module->origin == ORIGIN_MPI ||
           strstr(function, "@plt");
}

static struct error *describe(struct census *census, struct code *code, struct site_key key,
                              struct spot *spot)
{
    uint32_t index;
    TRY(code_add_site(code, (uint32_t)key.module, key.address, &index));
    const struct site *site = &code->sites.items[index].value;
    const uint32_t *places = &code->site_places.items[site->first];
    const struct function *function =
        code_function(code, code->places.items[places[0]].key.function);
    bool user = false;
    for (uint32_t i = 0; i < site->count; i++)
        user |= code->places.items[places[i]].value.user;

    struct demands_entry *demand;
    TRY(demands_insert(&census->functions, function->symbol, &demand));
    spot->function = (uint32_t)(demand - census->functions.items);
    spot->settled = (census->user_only && !user) ||
                    is_opaque(&code->modules.items[key.module].value, function->name);
    spot->leaf_only = code->modules.items[key.module].value.origin == ORIGIN_LIBC;
    spot->loop = spot->settled ? CHARGE_NONE : CHARGE_UNKNOWN;
    return NULL;
}

static struct error *find_spot(struct census *census, struct code *code, const struct rank *rank,
                               uint32_t index)
{
    const struct rank_frame *frame = &rank->frames.items[index];
    uint32_t *module = &census->modules.items[frame->module];
    if (!*module) {
        TRY(code_add_module(code, rank, frame->module, module));
        ++*module;
    }
    /* Ranks list their frames in much the same order. */
    struct site_key key = {*module - 1, frame->address};
    uint32_t *guess = &census->guesses.items[index];
    if (!*guess || memcmp(&census->spots.items[*guess - 1].key, &key, sizeof key) != 0) {
        size_t known = census->spots.count;
        struct spots_entry *entry;
        TRY(spots_insert(&census->spots, key, &entry));
        if (census->spots.count > known)
            TRY(describe(census, code, key, &entry->value));
        *guess = (uint32_t)(entry - census->spots.items) + 1;
    }
    census->frames.items[index] = *guess;
    return NULL;
}

/* Goes out from a sample's node to the first frame that is in a loop, or may be. `*found` is NULL
 * if there is none, and `*node` is where it stopped. */
static struct error *walk(struct census *census, struct code *code, const struct rank *rank,
                          uint32_t leaf, uint32_t *node, struct spots_entry **found)
{
    *found = NULL;
    for (*node = leaf; *node != RANK_ROOT_NODE; *node = rank->nodes.items[*node].parent) {
        uint32_t frame = rank->nodes.items[*node].frame;
        if (frame == RANK_UNKNOWN_FRAME)
            break;
        if (!census->frames.items[frame])
            TRY(find_spot(census, code, rank, frame));
        struct spots_entry *spot = &census->spots.items[census->frames.items[frame] - 1];
        if (spot->value.loop != CHARGE_NONE && (*node == leaf || !spot->value.leaf_only)) {
            *found = spot;
            break;
        }
    }
    return NULL;
}

/* A cost that waits at a spot which is not settled. */
struct waiter {
    uint32_t spot, node;
    double seconds, function_s;
};

DEFINE_VECTOR(waiters, struct waiter);

static struct error *advance(struct census *census, struct code *code, const struct rank *rank,
                             struct waiter waiter, struct waiters *waiting)
{
    struct spots_entry *spot;
    TRY(walk(census, code, rank, waiter.node, &(uint32_t){0}, &spot));
    if (!spot || spot->value.settled)
        return NULL;
    waiter.spot = (uint32_t)(spot - census->spots.items);
    return waiters_push(waiting, waiter);
}

static struct demand *demand_of(const struct census *census, const struct waiter *waiter)
{
    return &census->functions.items[census->spots.items[waiter->spot].value.function].value;
}

static int by_falling_demand(const void *left, const void *right)
{
    const struct waiter *a = left, *b = right;
    return a->function_s != b->function_s ? COMPARE(b->function_s, a->function_s)
                                          : COMPARE(a->spot, b->spot);
}

/* Asks for the code that is worth it, the costliest first. Leaves in `chosen` who waits for it. */
static struct error *choose(struct census *census, struct code *code, double least_s,
                            struct waiters *waiting, struct waiters *chosen)
{
    vector_for_each (waiter, waiting)
        demand_of(census, waiter)->rank_s = 0;
    vector_for_each (waiter, waiting)
        demand_of(census, waiter)->rank_s += waiter->seconds;
    size_t kept = 0;
    vector_for_each (waiter, waiting) {
        const struct demand *demand = demand_of(census, waiter);
        waiter->function_s = demand->rank_s;
        if (demand->examined || (demand->rank_s >= least_s && census->bytes < census->most_bytes))
            TRY(waiters_push(chosen, *waiter));
        else
            waiting->items[kept++] = *waiter;
    }
    waiting->count = kept;

    waiters_sort(chosen, by_falling_demand);
    kept = 0;
    vector_for_each (waiter, chosen) {
        struct site_key key = census->spots.items[waiter->spot].key;
        size_t bytes;
        if (!(demand_of(census, waiter)->examined |= census->bytes < census->most_bytes))
            continue;
        TRY(disassembler_request(code->disassembler, code->modules.items[key.module].value.symbols,
                                 key.address, &bytes));
        census->bytes += bytes;
        chosen->items[kept++] = *waiter;
    }
    chosen->count = kept;
    return NULL;
}

static struct error *settle(struct census *census, struct code *code, const struct waiter *waiter)
{
    struct site_key key = census->spots.items[waiter->spot].key;
    struct spot *spot = &census->spots.items[waiter->spot].value;
    const struct routine *routine;
    const char *problem;
    if (spot->settled)
        return NULL;
    spot->settled = true;
    TRY(disassembler_find(code->disassembler, code->modules.items[key.module].value.symbols,
                          key.address, &routine, &problem));
    if (!routine && waiter->function_s > census->problem_s) {
        census->problem = problem;
        census->problem_s = waiter->function_s;
    }
    if (!routine)
        return NULL;
    TRY(catalogue_place(&census->catalogue, code, (uint32_t)key.module, routine, key.address,
                        &spot->placing));
    uint32_t version = spot->placing.version;
    spot->loop = version == NO_LOOP ? CHARGE_NONE : census->catalogue.versions.items[version].loop;
    return NULL;
}

struct error *census_prepare(struct census *census, struct code *code, const struct slice *slice,
                             const struct costs *costs)
{
    const struct rank *rank = &slice->rank;
    census->modules.count = census->frames.count = 0;
    TRY(u32_vector_resize(&census->modules, rank->modules.count));
    TRY(u32_vector_resize(&census->frames, rank->frames.count));
    TRY(u32_vector_resize(&census->guesses, MAX(census->guesses.count, rank->frames.count)));

    AUTO(waiters) struct waiters waiting = {0};
    AUTO(waiters) struct waiters chosen = {0};
    vector_for_each (cost, costs)
        if (cost_computes(cost))
            TRY(advance(census, code, rank,
                        (struct waiter){.node = cost->node, .seconds = cost->seconds}, &waiting));
    /* Each round is one run of objdump. Where it finds no loop, the next looks at the callers. */
    do {
        chosen.count = 0;
        TRY(choose(census, code, census->least_share * slice->thread_s, &waiting, &chosen));
        vector_for_each (waiter, &chosen)
            TRY(settle(census, code, waiter));
        vector_for_each (waiter, &chosen)
            TRY(advance(census, code, rank, *waiter, &waiting));
    } while (chosen.count);
    return NULL;
}

static bool may_settle(const struct census *census, const struct spots_entry *spot)
{
    return !spot->value.settled && census->functions.items[spot->value.function].value.examined;
}

static struct error *settle_now(struct census *census, struct code *code,
                                const struct spots_entry *spot)
{
    return settle(census, code, &(struct waiter){.spot = (uint32_t)(spot - census->spots.items)});
}

DEFINE_VECTOR(node_seconds, double);

struct error *census_find_drivers(struct census *census, struct code *code,
                                  const struct slice *slice)
{
    const struct rank *rank = &slice->rank;
    AUTO(node_seconds) struct node_seconds below = {0};
    struct spots_entry *spot;
    TRY(node_seconds_resize(&below, rank->nodes.count));
    census->computing_s = 0;
    vector_for_each (loop, &census->catalogue.loops)
        loop->driven_s = 0;
    vector_for_each (cost, &slice->costs) {
        uint32_t at;
        if (!cost_computes(cost))
            continue;
        census->computing_s += cost->seconds;
        TRY(walk(census, code, rank, cost->node, &at, &spot));
        if (spot && spot->value.loop < CHARGE_NONE)
            below.items[rank->nodes.items[at].parent] += cost->seconds;
    }
    for (size_t node = rank->nodes.count; node-- > RANK_ROOT_NODE + 1;) {
        uint32_t frame = rank->nodes.items[node].frame;
        below.items[rank->nodes.items[node].parent] += below.items[node];
        if (below.items[node] == 0 || frame == RANK_UNKNOWN_FRAME)
            continue;
        if (!census->frames.items[frame])
            TRY(find_spot(census, code, rank, frame));
        spot = &census->spots.items[census->frames.items[frame] - 1];
        if (may_settle(census, spot))
            TRY(settle_now(census, code, spot));
        if (spot->value.loop < CHARGE_NONE)
            census->catalogue.loops.items[spot->value.loop].driven_s += below.items[node];
    }
    return NULL;
}

struct error *census_charge(struct census *census, struct code *code, const struct slice *slice,
                            uint32_t node, struct charge *charge)
{
    struct spots_entry *spot;
    uint32_t at;
    TRY(walk(census, code, &slice->rank, node, &at, &spot));
    /* An event's sample can be at an address that the timer never saw. */
    while (spot && may_settle(census, spot)) {
        TRY(settle_now(census, code, spot));
        TRY(walk(census, code, &slice->rank, node, &at, &spot));
    }
    *charge = (struct charge){.loop = spot ? spot->value.loop : CHARGE_NONE, .in_call = at != node};
    if (!spot || charge->loop >= CHARGE_NONE)
        return NULL;
    if (charge->in_call &&
        census->catalogue.loops.items[charge->loop].driven_s > census->computing_s / 2)
        charge->loop = CHARGE_NONE;
    else
        charge->placing = &spot->value.placing;
    return NULL;
}

struct error *census_add(struct census *census, struct code *code, const struct slice *slice,
                         const struct cost *cost, struct charge *charge)
{
    TRY(census_charge(census, code, slice, cost->node, charge));
    if (!charge->placing)
        return NULL;
    struct source_loop *loop = &census->catalogue.loops.items[charge->loop];
    struct version *version = &census->catalogue.versions.items[charge->placing->version];
    tally_add(&loop->time, slice->number, cost);
    version->seconds += cost->seconds;
    if (!charge->placing->remainder)
        version->inside_s += cost->seconds;
    *(charge->in_call ? &loop->calls_s : &loop->self_s) += cost->seconds;
    loop->pace_s[charge->placing->pace] += cost->seconds;
    if (!charge->in_call && charge->placing->pace == PACE_SCALAR)
        tally_add(&loop->scalar, slice->number, cost);
    return NULL;
}
