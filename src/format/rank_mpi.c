#include "format/rank_mpi.h"

void rank_mpi_deinit(struct rank_mpi *mpi)
{
    free(mpi->detail);
    vector_for_each (site, &mpi->sites)
        free(site->function);
    rank_sites_deinit(&mpi->sites);
    rank_communicators_deinit(&mpi->communicators);
    *mpi = (struct rank_mpi){0};
}

void rank_thread_mpi_deinit(struct rank_thread_mpi *mpi)
{
    rank_call_list_deinit(&mpi->calls);
    rank_traffic_list_deinit(&mpi->sizes);
    rank_traffic_list_deinit(&mpi->peers);
    rank_awaited_deinit(&mpi->position.awaited);
    *mpi = (struct rank_thread_mpi){0};
}

static int compare_calls(const void *one, const void *other)
{
    return COMPARE(((const struct rank_calls *)one)->site,
                   ((const struct rank_calls *)other)->site);
}

static int compare_traffic(const void *one, const void *other)
{
    const struct rank_traffic *a = one, *b = other;
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->key, b->key);
}

static void merge_calls(struct rank_call_list *list)
{
    size_t kept = 0;
    rank_call_list_sort(list, compare_calls);
    vector_for_each (row, list) {
        if (!kept || compare_calls(&list->items[kept - 1], row)) {
            list->items[kept++] = *row;
            continue;
        }
        struct rank_calls *sum = &list->items[kept - 1];
        sum->calls += row->calls;
        sum->ns += row->ns;
        sum->min_ns = MIN(sum->min_ns, row->min_ns);
        sum->max_ns = MAX(sum->max_ns, row->max_ns);
        sum->bytes_sent += row->bytes_sent;
        sum->bytes_received += row->bytes_received;
    }
    list->count = kept;
}

static void merge_traffic(struct rank_traffic_list *list)
{
    size_t kept = 0;
    rank_traffic_list_sort(list, compare_traffic);
    vector_for_each (row, list) {
        if (!kept || compare_traffic(&list->items[kept - 1], row)) {
            list->items[kept++] = *row;
            continue;
        }
        list->items[kept - 1].messages += row->messages;
        list->items[kept - 1].bytes += row->bytes;
    }
    list->count = kept;
}

void rank_thread_mpi_merge(struct rank_thread_mpi *mpi)
{
    merge_calls(&mpi->calls);
    merge_traffic(&mpi->sizes);
    merge_traffic(&mpi->peers);
}
