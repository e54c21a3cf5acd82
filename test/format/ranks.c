#include "ranks.h"

#include "format/layout.h"

static void need(struct error *error)
{
    if (error)
        abort();
}

/* Of any width, and often at an end of the range, where differences wrap round. */
static uint64_t any_number(uint64_t *seed)
{
    uint64_t number = random_below(seed, UINT64_MAX);
    number >>= random_below(seed, 64);
    return random_below(seed, 8) ? number : ~number;
}

static uint32_t any_index(uint64_t *seed, size_t count)
{
    return (uint32_t)random_below(seed, count);
}

static char *any_text(uint64_t *seed)
{
    size_t length = random_below(seed, 12);
    char *text = calloc(length + 1, 1);
    if (!text)
        abort();
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(1 + random_below(seed, 255));
    return text;
}

static struct rank_ledger any_ledger(uint64_t *seed)
{
    struct rank_ledger ledger;
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        ledger.ns[state] = any_number(seed);
    return ledger;
}

static void fill_info(uint64_t *seed, struct rank_info *info)
{
#define FILL_NUMBER(field) info->field = any_number(seed);
#define FILL_STRING(field) info->field = any_text(seed);
#define FILL_LIST(field)                                                                           \
    for (uint64_t left = random_below(seed, 4); left; left--)                                      \
        need(text_vector_push(&info->field, any_text(seed)));
    INFO_NUMBERS(FILL_NUMBER)
    INFO_STRINGS(FILL_STRING)
    INFO_LISTS(FILL_LIST)
    info->ending %= RANK_SIGNALLED + 1;
    info->ranks %= RANK_MAX_RANKS + 1;
    info->rank %= info->ranks ? info->ranks : RANK_MAX_RANKS;
}

static void fill_tree(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    need(rank_modules_resize(&rank->modules, random_below(seed, scale + 1)));
    vector_for_each (module, &rank->modules) {
        module->path = any_text(seed);
        need(text_set(&module->id, "%.0x", any_index(seed, 300)));
    }
    for (uint64_t left = rank->modules.count ? random_below(seed, scale) : 0; left; left--) {
        uint32_t module = any_index(seed, rank->modules.count);
        need(rank_frames_push(&rank->frames, (struct rank_frame){module, any_number(seed)}));
    }
    for (uint64_t left = random_below(seed, scale); left; left--) {
        struct rank_node node = {.parent = any_index(seed, rank->nodes.count)};
        node.frame = any_index(seed, rank->frames.count);
        need(rank_nodes_push(&rank->nodes, node));
    }
}

static void fill_thread(uint64_t *seed, uint64_t scale, size_t nodes, struct rank_thread *thread)
{
    thread->pid = any_number(seed);
    thread->tid = any_number(seed);
    thread->parent_pid = any_number(seed);
    uint64_t one = any_number(seed), other = any_number(seed);
    thread->start_ns = MIN(one, other);
    thread->end_ns = MAX(one, other);
    thread->name = any_text(seed);
    thread->program = any_text(seed);
    thread->cpus = any_text(seed);
    thread->ledger = any_ledger(seed);

    need(rank_weights_resize(&thread->weights, random_below(seed, scale + 1)));
    vector_for_each (weight, &thread->weights) {
        weight->node = any_index(seed, nodes);
        weight->metric = any_index(seed, RANK_METRIC_COUNT);
        weight->samples = any_number(seed);
        weight->value = any_number(seed);
    }
    need(rank_marks_resize(&thread->marks, random_below(seed, scale + 1)));
    vector_for_each (mark, &thread->marks) {
        mark->time_ns = any_number(seed);
        mark->ledger = any_ledger(seed);
    }
    need(rank_moments_resize(&thread->moments, random_below(seed, scale + 1)));
    vector_for_each (moment, &thread->moments) {
        moment->time_ms = any_number(seed);
        moment->value_us = any_number(seed);
        moment->node = any_index(seed, nodes);
        moment->metric = any_index(seed, RANK_METRIC_COUNT);
    }
}

static void fill_counts(uint64_t *seed, uint64_t scale, const struct rank *rank,
                        struct rank_thread *thread)
{
    need(rank_counts_resize(&thread->counts, rank->counters.count));
    vector_for_each (count, &thread->counts) {
        count->value = any_number(seed);
        count->enabled_ns = any_number(seed);
        count->running_ns = any_number(seed);
    }
    need(rank_hits_resize(&thread->hits, rank->counters.count ? random_below(seed, scale + 1) : 0));
    vector_for_each (hit, &thread->hits) {
        hit->node = any_index(seed, rank->nodes.count);
        hit->counter = any_index(seed, rank->counters.count);
        hit->samples = any_number(seed);
        hit->value = any_number(seed);
        double root = any_index(seed, 1 << 26);
        hit->squares = root * root;
    }
}

static void fill_events(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    need(rank_events_resize(&rank->events, random_below(seed, 3)));
    need(rank_counters_resize(&rank->counters, rank->events.count ? random_below(seed, 4) : 0));
    vector_for_each (counter, &rank->counters) {
        counter->name = any_text(seed);
        counter->missed = any_number(seed);
    }
    vector_for_each (event, &rank->events) {
        event->name = any_text(seed);
        event->role = any_text(seed);
        event->problem = any_text(seed);
        need(rank_terms_resize(&event->terms, random_below(seed, rank->counters.count + 1)));
        vector_for_each (term, &event->terms) {
            term->counter = any_index(seed, rank->counters.count);
            term->weight = (int32_t)any_number(seed);
        }
    }
    vector_for_each (thread, &rank->threads)
        fill_counts(seed, scale, rank, thread);
}

static void fill_traffic(uint64_t *seed, uint64_t scale, size_t kinds, int32_t least_key,
                         size_t keys, struct rank_traffic_list *list)
{
    need(rank_traffic_list_resize(list, random_below(seed, scale + 1)));
    vector_for_each (row, list) {
        row->kind = any_index(seed, kinds);
        row->key = least_key + (int32_t)any_index(seed, keys);
        row->messages = any_number(seed);
        row->bytes = any_number(seed);
    }
}

static void fill_thread_mpi(uint64_t *seed, uint64_t scale, const struct rank *rank,
                            struct rank_thread_mpi *mpi)
{
    need(rank_call_list_resize(&mpi->calls, random_below(seed, scale + 1)));
    vector_for_each (row, &mpi->calls) {
        row->site = any_index(seed, rank->mpi.sites.count);
        uint64_t *numbers[] = {&row->calls,  &row->ns,         &row->min_ns,
                               &row->max_ns, &row->bytes_sent, &row->bytes_received};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            *numbers[i] = any_number(seed);
    }
    fill_traffic(seed, scale, TRAFFIC_KIND_COUNT, 0, SIZE_CLASS_COUNT, &mpi->sizes);
    fill_traffic(seed, scale, FLOW_COUNT, PEER_OTHER, 100, &mpi->peers);

    struct rank_position *position = &mpi->position;
    position->whereabouts = any_index(seed, RANK_WHEREABOUTS_COUNT);
    position->site = any_index(seed, rank->mpi.sites.count);
    position->node = any_index(seed, rank->nodes.count);
    position->since_ns = any_number(seed);
    position->awaited_count = any_number(seed);
    need(rank_awaited_resize(&position->awaited, random_below(seed, 3)));
    vector_for_each (awaited, &position->awaited) {
        awaited->communicator = any_number(seed);
        awaited->sequence = any_number(seed);
        awaited->kind = any_index(seed, AWAITED_KIND_COUNT);
        awaited->peer = PEER_ANY + (int32_t)any_index(seed, 9);
        awaited->tag = (int32_t)any_number(seed);
    }
}

static void fill_mpi(uint64_t *seed, uint64_t scale, struct rank *rank)
{
    struct rank_mpi *mpi = &rank->mpi;
    if (!(mpi->probe = any_index(seed, RANK_PROBE_COUNT)))
        return;
    mpi->world_size = 1 + any_index(seed, RANK_MAX_RANKS);
    mpi->world_rank = any_index(seed, mpi->world_size);
    mpi->paused = any_index(seed, 2);
    mpi->finalized = any_index(seed, 2);
    mpi->uncounted_calls = any_number(seed);
    mpi->unmeasured_calls = any_number(seed);
    mpi->open_receives = any_number(seed);
    mpi->detail = any_text(seed);
    need(rank_sites_resize(&mpi->sites, 1 + random_below(seed, scale)));
    vector_for_each (site, &mpi->sites) {
        site->function = any_text(seed);
        site->kind = any_index(seed, CALL_KIND_COUNT);
        site->frame = any_index(seed, rank->frames.count);
    }
    need(rank_communicators_resize(&mpi->communicators, random_below(seed, 3)));
    vector_for_each (communicator, &mpi->communicators) {
        communicator->id = any_number(seed);
        communicator->size = any_number(seed);
        communicator->collectives = any_number(seed);
    }
    vector_for_each (thread, &rank->threads)
        fill_thread_mpi(seed, scale, rank, &thread->mpi);
}

struct rank random_rank(uint64_t seed, uint64_t scale)
{
    struct rank rank = {0};
    need(rank_init(&rank));
    fill_info(&seed, &rank.info);
    fill_tree(&seed, scale, &rank);
    need(rank_threads_resize(&rank.threads, random_below(&seed, 4)));
    vector_for_each (thread, &rank.threads)
        fill_thread(&seed, scale, rank.nodes.count, thread);
    need(rank_memory_resize(&rank.memory, random_below(&seed, scale + 1)));
    vector_for_each (point, &rank.memory) {
        point->time_ms = any_number(&seed);
        point->rss_bytes = any_number(&seed);
    }
    fill_events(&seed, scale, &rank);
    fill_mpi(&seed, scale, &rank);
    return rank;
}

/* These compare a field of `a` and `b`. SAME_ITEMS is for items without pointers, whose padding is
 * zeroed. */
#define SAME(field) (a->field == b->field)
#define SAME_TEXT(field) (!strcmp(a->field, b->field))
#define SAME_ITEMS(field)                                                                          \
    (SAME(field.count) && (!a->field.count || !memcmp(a->field.items, b->field.items,              \
                                                      a->field.count * sizeof *a->field.items)))

static bool lists_equal(const struct text_vector *a, const struct text_vector *b)
{
    bool equal = SAME(count);
    for (size_t i = 0; equal && i < a->count; i++)
        equal = SAME_TEXT(items[i]);
    return equal;
}

/* Spelled out, so that a field which the format's own lists forget is noticed. */
static bool infos_equal(const struct rank_info *a, const struct rank_info *b)
{
    return !memcmp(a, b, offsetof(struct rank_info, host)) && SAME_TEXT(host) &&
           SAME_TEXT(machine) && SAME_TEXT(launcher) && SAME_TEXT(label) && SAME_TEXT(directory) &&
           SAME_TEXT(cpus) && lists_equal(&a->command, &b->command) &&
           lists_equal(&a->environment, &b->environment) && lists_equal(&a->notes, &b->notes);
}

static bool thread_mpis_equal(const struct rank_thread_mpi *a, const struct rank_thread_mpi *b)
{
    return SAME_ITEMS(calls) && SAME_ITEMS(sizes) && SAME_ITEMS(peers) &&
           SAME(position.whereabouts) && SAME(position.site) && SAME(position.node) &&
           SAME(position.since_ns) && SAME(position.awaited_count) && SAME_ITEMS(position.awaited);
}

static bool mpis_equal(const struct rank_mpi *a, const struct rank_mpi *b)
{
    bool equal = !memcmp(a, b, offsetof(struct rank_mpi, detail)) &&
                 (!a->probe || SAME_TEXT(detail)) && SAME_ITEMS(communicators) && SAME(sites.count);
    for (size_t i = 0; equal && i < a->sites.count; i++)
        equal = SAME_TEXT(sites.items[i].function) && SAME(sites.items[i].kind) &&
                SAME(sites.items[i].frame);
    return equal;
}

static bool threads_equal(const struct rank_thread *a, const struct rank_thread *b, bool timeline)
{
    return SAME(pid) && SAME(tid) && SAME(parent_pid) && SAME(start_ns) && SAME(end_ns) &&
           SAME_TEXT(name) && SAME_TEXT(program) && SAME_TEXT(cpus) &&
           !memcmp(&a->ledger, &b->ledger, sizeof a->ledger) && SAME_ITEMS(weights) &&
           SAME_ITEMS(counts) && SAME_ITEMS(hits) && thread_mpis_equal(&a->mpi, &b->mpi) &&
           (!timeline || (SAME_ITEMS(marks) && SAME_ITEMS(moments)));
}

static bool events_equal(const struct rank *a, const struct rank *b)
{
    bool equal = SAME(events.count) && SAME(counters.count);
    for (size_t i = 0; equal && i < a->counters.count; i++)
        equal = SAME_TEXT(counters.items[i].name) && SAME(counters.items[i].missed);
    for (size_t i = 0; equal && i < a->events.count; i++)
        equal = SAME_TEXT(events.items[i].name) && SAME_TEXT(events.items[i].role) &&
                SAME_TEXT(events.items[i].problem) && SAME_ITEMS(events.items[i].terms);
    return equal;
}

bool ranks_equal(const struct rank *a, const struct rank *b, enum rank_extent extent)
{
    bool equal = infos_equal(&a->info, &b->info), all = extent == RANK_READ_ALL;
    if (extent == RANK_READ_INFO)
        return equal;
    equal = equal && SAME(modules.count) && SAME(frames.count) && SAME(threads.count) &&
            SAME_ITEMS(nodes) && events_equal(a, b) && mpis_equal(&a->mpi, &b->mpi) &&
            (!all || SAME_ITEMS(memory));
    for (size_t i = 0; equal && i < a->modules.count; i++)
        equal = SAME_TEXT(modules.items[i].path) && SAME_TEXT(modules.items[i].id);
    for (size_t i = 0; equal && i < a->frames.count; i++)
        equal = SAME(frames.items[i].module) && SAME(frames.items[i].address);
    for (size_t i = 0; equal && i < a->threads.count; i++)
        equal = threads_equal(&a->threads.items[i], &b->threads.items[i], all);
    return equal;
}

bool rank_is_sound(const struct rank *rank)
{
    bool sound = rank->frames.count && rank->nodes.count;
    vector_for_each (module, &rank->modules)
        sound &= module->path && module->id && !strpbrk(module->id, "/.");
    for (size_t i = 1; i < rank->frames.count; i++)
        sound &= rank->frames.items[i].module < rank->modules.count;
    for (size_t i = 1; i < rank->nodes.count; i++)
        sound &= rank->nodes.items[i].parent < i && rank->nodes.items[i].frame < rank->frames.count;
    vector_for_each (thread, &rank->threads) {
        sound &= thread->name && thread->program && thread->cpus;
        sound &= thread->start_ns <= thread->end_ns;
        vector_for_each (weight, &thread->weights)
            sound &= weight->node < rank->nodes.count && weight->metric < RANK_METRIC_COUNT;
        vector_for_each (moment, &thread->moments)
            sound &= moment->node < rank->nodes.count && moment->metric < RANK_METRIC_COUNT;
        sound &= thread->counts.count == rank->counters.count;
        vector_for_each (hit, &thread->hits)
            sound &= hit->node < rank->nodes.count && hit->counter < rank->counters.count;
        vector_for_each (row, &thread->mpi.calls)
            sound &= row->site < rank->mpi.sites.count;
        vector_for_each (row, &thread->mpi.sizes)
            sound &= row->kind < TRAFFIC_KIND_COUNT && row->key >= 0 && row->key < SIZE_CLASS_COUNT;
        const struct rank_position *position = &thread->mpi.position;
        sound &= position->node < rank->nodes.count &&
                 (!position->whereabouts || position->site < rank->mpi.sites.count);
    }
    vector_for_each (site, &rank->mpi.sites)
        sound &= site->function && site->frame < rank->frames.count;
    vector_for_each (event, &rank->events) {
        sound &= event->name && event->role && event->problem;
        vector_for_each (term, &event->terms)
            sound &= term->counter < rank->counters.count;
    }
    return sound;
}
