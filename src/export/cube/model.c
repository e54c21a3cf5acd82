#include "export/cube/model.h"

#include "base/scope.h"
#include "base/sort.h"

/* Where a thread's samples found it: in an MPI call from a place, or in one of OpenMP's waits. */
struct share {
    uint64_t key;
    uint32_t node;
    double seconds;
};

struct site_sums {
    double time_s, wait_s[WAIT_OPENMP_BARRIER];
};

DEFINE_VECTOR(shares, struct share);
DEFINE_MAP(sums_by_site, uint64_t, struct site_sums);
DEFINE_MAP(ids_by_host, const char *, bool);
DEFINE_MAP(waits_by_thread, uint64_t, struct u32_vector);

struct builder {
    struct cube_model *model;
    struct cube_tree *tree;
    const struct code *code;
    const struct thread_waits *waits;
    struct waits_by_thread waits_of; /* indexes of those */
    uint32_t location;
    struct shares shares; /* of that one, by key */
};

static void builder_deinit(struct builder *builder)
{
    vector_for_each (entry, &builder->waits_of)
        u32_vector_deinit(&entry->value);
    waits_by_thread_deinit(&builder->waits_of);
    shares_deinit(&builder->shares);
}

void cube_model_deinit(struct cube_model *model)
{
    vector_for_each (metric, &model->metrics)
        cube_values_deinit(&metric->values);
    cube_metrics_deinit(&model->metrics);
    cube_tree_deinit(&model->tree);
    u32_vector_deinit(&model->strands);
}

static uint64_t pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static struct error *put(struct builder *builder, size_t metric, uint32_t node, double value)
{
    if (value == 0)
        return NULL;
    return cube_values_push(&builder->model->metrics.items[metric].values,
                            (struct cube_value){node, builder->location, value});
}

static uint64_t share_key(const void *share)
{
    return ((const struct share *)share)->key;
}

static struct error *add_shares(struct builder *builder, uint32_t path, double seconds)
{
    const struct code *code = builder->code;
    uint32_t function = code_traits(code, path)->call;
    if (!function) {
        function = code_place(code, path)->function;
        return function < PATH_STAND_IN_COUNT
                   ? shares_push(&builder->shares,
                                 (struct share){pair(PATH_ROOT, function),
                                                builder->tree->path_nodes.items[path], seconds})
                   : NULL;
    }
    while (code_traits(code, code_caller(code, path))->call)
        path = code_caller(code, path);
    /* A site is named by the user's innermost line, which need not be the last step. */
    uint32_t caller = code_caller(code, path), user = code_traits(code, caller)->user_path;
    struct share share = {pair(code->paths.items[caller].key.place, function),
                          builder->tree->path_nodes.items[path], seconds};
    TRY(shares_push(&builder->shares, share));
    share.key = pair(code->paths.items[user].key.place, function);
    return user == caller || user == PATH_ROOT ? NULL : shares_push(&builder->shares, share);
}

/* Splits seconds by callers as the thread's samples are split. With none, `home` gets them. */
static struct error *spread(struct builder *builder, uint64_t key, size_t metric, double seconds,
                            uint32_t home)
{
    const struct share *shares = builder->shares.items;
    size_t first = 0, end = builder->shares.count;
    while (first < end) {
        size_t middle = (first + end) / 2;
        if (shares[middle].key < key)
            first = middle + 1;
        else
            end = middle;
    }
    double all = 0;
    for (; end < builder->shares.count && shares[end].key == key; end++)
        all += shares[end].seconds;
    for (size_t i = first; i < end; i++)
        TRY(put(builder, metric, shares[i].node, seconds * shares[i].seconds / all));
    return first < end ? NULL : put(builder, metric, home, seconds);
}

static uint64_t site_key(const struct code *code, uint32_t frame, uint32_t function)
{
    return pair(code->paths.items[code_site_step(code, frame)].key.place, function);
}

static struct error *add_waits(struct builder *builder, uint64_t key, const double *wait_s,
                               double share, uint32_t home)
{
    double all_s = 0;
    for (size_t kind = 0; kind < WAIT_OPENMP_BARRIER; kind++) {
        all_s += share * wait_s[kind];
        TRY(spread(builder, key, CUBE_MPI_WAIT_KINDS + kind, share * wait_s[kind], home));
    }
    return spread(builder, key, CUBE_MPI_WAIT, all_s, home);
}

static struct error *sum_sites(struct builder *builder, const struct strand *strand,
                               struct sums_by_site *sites)
{
    struct sums_by_site_entry *site;
    vector_for_each (counted, &strand->counted) {
        TRY(sums_by_site_insert(sites, site_key(builder->code, counted->frame, counted->function),
                                &site));
        site->value.time_s += seconds_of(counted->ns);
    }
    const struct waits_by_thread_entry *own =
        waits_by_thread_find(&builder->waits_of, pair(strand->rank, strand->thread));
    for (size_t i = 0; own && i < own->value.count; i++) {
        const struct thread_wait *wait = &builder->waits->items[own->value.items[i]];
        uint64_t key = site_key(builder->code, wait->site, wait->call);
        site = sums_by_site_find(sites, key);
        if (site && site->value.time_s > 0) {
            site->value.wait_s[wait->kind] += wait->wait_s;
            continue;
        }
        struct site_sums alone = {0};
        uint32_t home;
        alone.wait_s[wait->kind] = wait->wait_s;
        TRY(cube_tree_find_home(builder->tree, wait->site, &home));
        TRY(cube_tree_descend(builder->tree, &home, wait->call));
        TRY(add_waits(builder, key, alone.wait_s, 1, home));
    }
    return NULL;
}

static struct error *add_counted(struct builder *builder, const struct strand *strand)
{
    AUTO(sums_by_site) struct sums_by_site sites = {0};
    TRY(sum_sites(builder, strand, &sites));
    vector_for_each (counted, &strand->counted) {
        uint32_t home;
        TRY(cube_tree_find_home(builder->tree, counted->frame, &home));
        TRY(cube_tree_descend(builder->tree, &home, counted->function));
        TRY(put(builder, CUBE_VISITS, home, (double)counted->calls));
        TRY(put(builder, CUBE_BYTES_SENT, home, (double)counted->bytes_sent));
        TRY(put(builder, CUBE_BYTES_RECEIVED, home, (double)counted->bytes_received));
        uint64_t key = site_key(builder->code, counted->frame, counted->function);
        const struct sums_by_site_entry *site = sums_by_site_find(&sites, key);
        if (!counted->ns || !site)
            continue;
        TRY(spread(builder, key, CUBE_MPI_TIME, seconds_of(counted->ns), home));
        TRY(add_waits(builder, key, site->value.wait_s,
                      seconds_of(counted->ns) / site->value.time_s, home));
    }
    return NULL;
}

static struct error *add_openmp(struct builder *builder, size_t metric, uint32_t stand_in,
                                double seconds)
{
    uint32_t home = 0;
    if (!(seconds > 0))
        return NULL;
    if (stand_in != PATH_IDLE)
        TRY(cube_tree_descend(builder->tree, &home, CUBE_ANY_CALLER));
    TRY(cube_tree_descend(builder->tree, &home, stand_in));
    TRY(spread(builder, pair(PATH_ROOT, stand_in), metric, seconds, home));
    return spread(builder, pair(PATH_ROOT, stand_in), CUBE_OPENMP_WAIT, seconds, home);
}

static struct error *add_strand(struct builder *builder, struct strand *strand)
{
    const double *losses = strand->openmp.losses;
    builder->shares.count = 0;
    vector_for_each (amount, &strand->amounts) {
        size_t column = sheet_column(builder->model->sheet, amount->metric);
        TRY(put(builder, column ? CUBE_EVENTS + column - 1 : CUBE_TIME,
                builder->tree->path_nodes.items[amount->path], amount->value));
        if (amount->metric == METRIC_TIME)
            TRY(add_shares(builder, amount->path, amount->value));
    }
    amounts_deinit(&strand->amounts);
    TRY(vector_sort_by_key(&builder->shares, share_key));
    TRY(add_counted(builder, strand));
    TRY(add_openmp(builder, CUBE_OPENMP_BARRIER, PATH_BARRIER, losses[LOSS_BARRIER]));
    TRY(add_openmp(builder, CUBE_OPENMP_LOCK, PATH_LOCK, losses[LOSS_LOCK]));
    return add_openmp(builder, CUBE_OPENMP_IDLE, PATH_IDLE, losses[LOSS_SERIAL] + losses[LOSS_MPI]);
}

static uint64_t itself(const void *number)
{
    return *(const uint64_t *)number;
}

static struct error *order_strands(struct cube_model *model)
{
    const struct strands *strands = &model->sheet->strands;
    AUTO(ids_by_host) struct ids_by_host hosts = {0};
    AUTO(u64_vector) struct u64_vector order = {0};
    for (uint32_t i = 0; i < strands->count; i++) {
        struct ids_by_host_entry *host;
        TRY(ids_by_host_insert(&hosts, strands->items[i].host, &host));
        TRY(u64_vector_push(&order, pair((uint32_t)(host - hosts.items), i)));
    }
    TRY(vector_sort_by_key(&order, itself));
    vector_for_each (key, &order)
        TRY(u32_vector_push(&model->strands, (uint32_t)*key));
    return NULL;
}

static struct error *choose_metrics(struct cube_model *model, bool has_waits)
{
    const struct sheet *sheet = model->sheet;
    TRY(cube_metrics_resize(&model->metrics, CUBE_EVENTS + sheet->metrics.count - 1));
    for (size_t i = 0; i < model->metrics.count; i++)
        model->metrics.items[i].is_measured =
            i == CUBE_TIME || i >= CUBE_EVENTS ? true
            : i == CUBE_VISITS                 ? sheet->counts_mpi || sheet->counts_regions
            : i >= CUBE_MPI_WAIT && i < CUBE_OPENMP_WAIT   ? sheet->counts_mpi && has_waits
            : i >= CUBE_OPENMP_WAIT && i < CUBE_BYTES_SENT ? sheet->times_openmp
                                                           : sheet->counts_mpi;
    return NULL;
}

struct error *cube_model_fill(struct cube_model *model, const struct thread_waits *waits)
{
    const struct code *code = &model->profile->code;
    AUTO(builder)
    struct builder builder = {.model = model, .tree = &model->tree, .code = code, .waits = waits};
    TRY(cube_tree_init(&model->tree, code));
    TRY(choose_metrics(model, waits));
    TRY(order_strands(model));
    for (uint32_t i = 0; waits && i < waits->count; i++) {
        const struct thread_wait *wait = &waits->items[i];
        struct waits_by_thread_entry *own;
        TRY(waits_by_thread_insert(&builder.waits_of, pair(wait->rank, wait->thread), &own));
        if (wait_is_mpi(wait->kind))
            TRY(u32_vector_push(&own->value, i));
    }
    vector_for_each (strand, &model->sheet->strands)
        vector_for_each (amount, &strand->amounts)
            TRY(cube_tree_add_path(&model->tree, amount->path));
    for (; model->sheet->strands.items && builder.location < model->strands.count;
         builder.location++)
        TRY(add_strand(&builder,
                       &model->sheet->strands.items[model->strands.items[builder.location]]));
    cube_tree_number(&model->tree);
    return NULL;
}
