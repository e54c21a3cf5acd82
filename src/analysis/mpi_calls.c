#include "analysis/mpi_calls.h"

#include <math.h>

#include "base/scope.h"
#include "profile/mpi_names.h"

/* One thread's samples under a site. */
struct under_key {
    uint32_t thread, frame;
};

DEFINE_MAP(costs_under, struct under_key, struct u32_vector);
DEFINE_MAP(seconds_by_route, uint32_t, double);

struct finder {
    struct call_pieces *pieces;
    const struct slice *slice;
    struct code *code;
    bool sites;
    unsigned depth;
    struct costs_under under; /* indexes of the slice's costs */
    struct u32_vector
        site_nodes; /* by node: the outermost above it at a counted site, or the root */
    struct u32_vector places;
};

static void finder_deinit(struct finder *finder)
{
    vector_for_each (entry, &finder->under)
        u32_vector_deinit(&entry->value);
    costs_under_deinit(&finder->under);
    u32_vector_deinit(&finder->site_nodes);
    u32_vector_deinit(&finder->places);
}

static bool is_main(const struct code *code, uint32_t path)
{
    const struct function *function = code_path_function(code, path);
    const char *symbol = function->symbol ? function->symbol->symbol : NULL;
    return !strcmp(function->name, "main") || (symbol && !strcmp(symbol, "MAIN__"));
}

/* Cuts a path that ends in a site's frame to the site's place and `depth` callers. `*whole` says
 * whether no longer path could have given more. */
static struct error *find_route(struct finder *finder, uint32_t path, uint32_t frame_path,
                                uint32_t *route, bool *whole)
{
    struct code *code = finder->code;
    for (uint32_t step = code_site_step(code, frame_path); frame_path != step;
         frame_path = code_caller(code, frame_path))
        path = code_caller(code, path);
    finder->places.count = 0;
    for (*whole = false; path != PATH_ROOT && !*whole; path = code_caller(code, path)) {
        uint32_t place = code->paths.items[path].key.place;
        /* In a stripped program, main has no name. */
        if (text_starts_with(code_path_function(code, path)->name, "__libc_start") &&
            finder->places.count)
            break;
        if (!finder->places.count || code->places.items[place].value.origin != ORIGIN_LIBC)
            TRY(u32_vector_push(&finder->places, place));
        *whole = finder->places.count > finder->depth || is_main(code, path);
    }
    *route = PATH_ROOT;
    while (finder->places.count)
        TRY(code_extend(code, finder->places.items[--finder->places.count], route));
    return NULL;
}

/* `node` is one at that frame, or the root to go by the frame alone. */
static struct error *locate(struct finder *finder, uint32_t frame, uint32_t node,
                            struct call_key *key, bool *whole)
{
    uint32_t path;
    TRY(code_frame_path(finder->code, &finder->slice->rank, frame, &path, &key->site));
    key->frame = code_site_step(finder->code, path);
    return find_route(finder, node == RANK_ROOT_NODE ? path : finder->slice->paths.items[node],
                      path, &key->route, whole);
}

static struct error *add_sampled(struct finder *finder, const struct cost *cost)
{
    const struct slice *slice = finder->slice;
    const struct rank_node *nodes = slice->rank.nodes.items;
    struct call_piece piece = {.key.function = code_call_of(finder->code, cost->path),
                               .cost = *cost};
    if (finder->sites) {
        uint32_t node = cost->node;
        bool whole;
        while (code_call_of(finder->code, slice->paths.items[node]))
            node = nodes[node].parent;
        TRY(locate(finder, node == RANK_ROOT_NODE ? RANK_UNKNOWN_FRAME : nodes[node].frame, node,
                   &piece.key, &whole));
    }
    return call_pieces_push(finder->pieces, piece);
}

static struct error *sort_samples(struct finder *finder)
{
    const struct slice *slice = finder->slice;
    const struct rank *rank = &slice->rank;
    AUTO(u32_vector) struct u32_vector is_site = {0};
    TRY(u32_vector_resize(&is_site, rank->frames.count));
    vector_for_each (site, &rank->mpi.sites)
        is_site.items[site->frame] = site->frame != RANK_UNKNOWN_FRAME;
    TRY(u32_vector_resize(&finder->site_nodes, rank->nodes.count));
    uint32_t *site_nodes = finder->site_nodes.items;
    for (uint32_t i = RANK_ROOT_NODE + 1; i < rank->nodes.count; i++) {
        uint32_t parent = rank->nodes.items[i].parent;
        /* A wrapper that ends in a tail call leaves its caller's frame as the site, and that frame
         * is above the wrapper's other sites too. So the frame must lead straight into MPI. */
        bool enters = parent != RANK_ROOT_NODE && is_site.items[rank->nodes.items[parent].frame] &&
                      code_call_of(finder->code, slice->paths.items[i]);
        site_nodes[i] = site_nodes[parent] ? site_nodes[parent] : enters ? parent : RANK_ROOT_NODE;
    }
    for (uint32_t i = 0; i < slice->costs.count; i++) {
        const struct cost *cost = &slice->costs.items[i];
        uint32_t node = site_nodes[cost->node];
        struct costs_under_entry *entry;
        if (node == RANK_ROOT_NODE)
            continue;
        TRY(costs_under_insert(&finder->under,
                               (struct under_key){cost->thread, rank->nodes.items[node].frame},
                               &entry));
        TRY(u32_vector_push(&entry->value, i));
    }
    return NULL;
}

/* Shares a counted piece out among the routes that its thread's samples took. */
static struct error *add_split(struct finder *finder, struct call_piece piece, uint32_t thread,
                               uint32_t frame)
{
    static const struct u32_vector none;
    const struct costs_under_entry *under =
        costs_under_find(&finder->under, (struct under_key){thread, frame});
    AUTO(seconds_by_route) struct seconds_by_route routes = {0};
    double seconds = 0, squares = 0;
    vector_for_each (index, under ? &under->value : &none) {
        const struct cost *cost = &finder->slice->costs.items[*index];
        uint32_t function = code_call_of(finder->code, cost->path);
        /* One site can call several functions through a pointer. */
        if (function != piece.key.function &&
            strcmp(code_function(finder->code, function)->name, MPI_NAME_UNKNOWN) != 0)
            continue;
        struct call_key key;
        struct seconds_by_route_entry *route;
        bool whole;
        TRY(locate(finder, frame, finder->site_nodes.items[cost->node], &key, &whole));
        TRY(seconds_by_route_insert(&routes, key.route, &route));
        route->value += cost->seconds;
        seconds += cost->seconds;
        squares += cost->seconds * cost->stratum.seconds / fmax(cost->stratum.samples, 1);
    }
    if (!routes.count)
        piece.key.reach = REACH_UNSAMPLED;
    else
        piece.key.route = routes.items[0].key;
    if (!routes.count || (routes.count == 1 && piece.counted->calls == 1))
        return call_pieces_push(finder->pieces, piece);

    /* Looks at a sleeping thread weigh more than timer samples, so this is the effective number.
     * The error allows for two unseen samples on each side, or one sample would seem certain. */
    double samples = seconds * seconds / squares, all = piece.cost.seconds;
    vector_for_each (route, &routes) {
        double share = route->value / seconds, guarded = (share * samples + 2) / (samples + 4);
        piece.key.route = route->key;
        TRY(call_pieces_push(
            finder->pieces,
            (struct call_piece){.key = piece.key,
                                .cost.seconds = all * share,
                                .variance = all * all * guarded * (1 - guarded) / (samples + 4),
                                .split = true}));
    }
    return NULL;
}

static struct error *add_counted(struct finder *finder, uint32_t thread,
                                 const struct rank_calls *calls)
{
    const struct rank_site *site = &finder->slice->rank.mpi.sites.items[calls->site];
    struct call_piece piece = {.cost.seconds = seconds_of(calls->ns), .counted = calls};
    bool whole = true;
    TRY(code_call(finder->code, site->function, &piece.key.function));
    if (finder->sites)
        TRY(locate(finder, site->frame, RANK_ROOT_NODE, &piece.key, &whole));
    if (finder->sites && site->frame == RANK_UNKNOWN_FRAME)
        piece.key.reach = REACH_SPILLED;
    else if (!whole)
        return add_split(finder, piece, thread, site->frame);
    return call_pieces_push(finder->pieces, piece);
}

struct error *call_pieces_find(struct call_pieces *pieces, const struct slice *slice,
                               struct code *code, bool sites, unsigned depth)
{
    AUTO(finder)
    struct finder finder = {
        .pieces = pieces, .slice = slice, .code = code, .sites = sites, .depth = depth};
    vector_for_each (cost, &slice->costs)
        if (cost->uncounted)
            TRY(add_sampled(&finder, cost));
    if (!slice->counted)
        return NULL;
    if (depth)
        TRY(sort_samples(&finder));
    for (uint32_t thread = 0; thread < slice->threads.count; thread++)
        vector_for_each (calls, &slice->threads.items[thread].recorded->mpi.calls)
            if (calls->calls)
                TRY(add_counted(&finder, thread, calls));
    return NULL;
}
