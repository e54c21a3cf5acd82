#include "analysis/delay.h"

#include "analysis/rank_seconds.h"

/* A part that is smaller than this, beside the largest, adds no ranks to those that are named. */
#define LEAST_NAMING_SHARE 0.2

void delay_deinit(struct delay *delay)
{
    spans_deinit(&delay->ranks);
    spans_deinit(&delay->cause_ranks);
    spans_deinit(&delay->cause_threads);
}

void delay_list_deinit(struct delays *delays)
{
    vector_for_each (delay, delays)
        delay_deinit(delay);
    delays_deinit(delays);
}

static struct error *add_ranks(struct delay *into, const struct delay *from)
{
    TRY(spans_unite(&into->ranks, &from->ranks));
    TRY(spans_unite(&into->cause_ranks, &from->cause_ranks));
    return spans_unite(&into->cause_threads, &from->cause_threads);
}

struct error *delays_add_copy(struct delays *delays, const struct delay *delay)
{
    struct delay copy = *delay;
    copy.ranks = copy.cause_ranks = copy.cause_threads = (struct spans){0};
    TRY(delays_push(delays, copy));
    return add_ranks(&delays->items[delays->count - 1], delay);
}

static int compare_costs(const void *one, const void *other)
{
    return COMPARE(((const struct delay *)other)->wait_s, ((const struct delay *)one)->wait_s);
}

struct delay_key {
    const char *call;
    uint32_t kind, place, verdict, cause, cause_place, cause_call, cause_is_team, is_serial;
};

DEFINE_MAP(delay_index, struct delay_key, double); /* the wait of the first, and largest, part */

/* A rank's serial code idles its own workers, and through MPI those of others. As one row, that
 * would read as a slow thread in a region. */
static struct delay_key key_of(const struct delay *delay, const struct code *code)
{
    const bool is_serial = delay->kind == WAIT_OPENMP_IDLE && delay->verdict == VERDICT_CODE &&
                           delay->cause_threads.count && !delay_is_chained(delay);
    return (struct delay_key){delay->call,
                              delay->kind,
                              code->paths.items[delay->site].key.place,
                              delay->verdict,
                              code_place(code, delay->cause)->function,
                              delay->cause_call ? code->paths.items[delay->cause].key.place : 0,
                              delay->cause_call,
                              delay->cause_is_team,
                              is_serial};
}

static struct error *merge(const struct delays *delays, const struct code *code,
                           struct delay_index *index, struct delays *merged)
{
    vector_for_each (delay, delays) {
        struct delay_index_entry *entry;
        TRY(delay_index_insert(index, key_of(delay, code), &entry));
        const size_t at = (size_t)(entry - index->items);
        if (at >= merged->count) {
            entry->value = delay->wait_s;
            TRY(delays_add_copy(merged, delay));
            continue;
        }
        struct delay *into = &merged->items[at];
        into->wait_s += delay->wait_s;
        into->error_s += delay->error_s;
        into->chained_s += delay->chained_s;
        if (delay->wait_s >= LEAST_NAMING_SHARE * entry->value)
            TRY(add_ranks(into, delay));
    }
    return NULL;
}

struct error *delays_merge(struct delays *delays, const struct code *code)
{
    struct delay_index index = {0};
    struct delays merged = {0};
    delays_sort(delays, compare_costs);
    struct error *error = merge(delays, code, &index, &merged);
    delay_index_deinit(&index);
    delay_list_deinit(delays);
    *delays = merged;
    delays_sort(delays, compare_costs);
    return error;
}
