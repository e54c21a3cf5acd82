#include "fill.h"
#include "fill_heap.h"
#include "format/layout.h"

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
    INFO_LATER_NUMBERS(FILL_NUMBER)
    INFO_COST_NUMBERS(FILL_NUMBER)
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
    thread->timeslices = any_number(seed);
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
    fill_openmp(&seed, scale, &rank);
    fill_io(&seed, scale, &rank);
    fill_heap(&seed, scale, &rank);
    fill_regions(&seed, scale, &rank);
    return rank;
}
