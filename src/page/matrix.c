#include "page/matrix.h"

#include "base/scope.h"

void matrix_deinit(struct matrix *matrix)
{
    spans_deinit(&matrix->blocks);
    loads_deinit(&matrix->loads);
}

/* A rank that is not selected, or has no file, can still receive. */
static struct error *lay_out(struct matrix *matrix, const struct rank_mpi *mpi)
{
    const struct host_list *hosts = &matrix->profile->rank_hosts;
    AUTO(u32_vector) struct u32_vector world = {0};
    TRY(u32_vector_resize(&world, MAX(MIN(mpi->world_size, RANK_MAX_RANKS), hosts->count)));
    for (uint32_t rank = 0; rank < world.count; rank++)
        world.items[rank] = rank;
    return axis_divide(&matrix->blocks, &world, hosts);
}

static int32_t block_of(const struct matrix *matrix, int64_t rank)
{
    size_t block = rank < 0 ? SIZE_MAX : axis_find(&matrix->blocks, (uint32_t)rank);
    return block < matrix->blocks.count ? (int32_t)block : -1;
}

struct error *matrix_add(struct matrix *matrix, const struct slice *slice)
{
    const struct rank_mpi *mpi = &slice->rank.mpi;
    if (!slice->counted || slice->region)
        return NULL;
    if (!matrix->blocks.count)
        TRY(lay_out(matrix, mpi));
    int32_t from = block_of(matrix, (int64_t)(mpi->world_size ? mpi->world_rank : slice->number));
    vector_for_each (thread, &slice->threads) {
        vector_for_each (peer, &thread->recorded->mpi.peers) {
            struct loads_entry *load;
            if (from < 0 || peer->kind >= FLOW_COUNT || !peer->messages)
                continue;
            TRY(loads_insert(&matrix->loads, (struct route){from, block_of(matrix, peer->key)},
                             &load));
            load->value.messages[peer->kind] += peer->messages;
            load->value.bytes[peer->kind] += peer->bytes;
        }
    }
    return NULL;
}

static json_t *load_value(const struct loads_entry *load)
{
    json_t *cell = json_array();
    int kinds = FLOW_COUNT;
    while (kinds && !load->value.messages[kinds - 1])
        kinds--;
    value_append(&cell, json_integer(load->key.from));
    value_append(&cell, json_integer(load->key.to));
    for (int kind = 0; kind < kinds; kind++) {
        value_append(&cell, integer_value((double)load->value.messages[kind]));
        value_append(&cell, integer_value((double)load->value.bytes[kind]));
    }
    return cell;
}

json_t *matrix_value(const struct matrix *matrix, const json_t *table)
{
    const struct host_list *hosts = &matrix->profile->rank_hosts;
    json_t *axis = json_array(), *cells = json_array(), *value = json_object();
    vector_for_each (block, &matrix->blocks) {
        json_t *entry = json_object();
        value_set(&entry, "first", json_integer(block->first));
        value_set(&entry, "last", json_integer(block->last));
        value_set(&entry, "host", short_text_value(host_of(hosts, block->first)));
        value_set(&entry, "last_host", short_text_value(host_of(hosts, block->last)));
        value_append(&axis, entry);
    }
    vector_for_each (load, &matrix->loads)
        value_append(&cells, load_value(load));
    const json_t *totals = json_array_get(json_object_get(table, "sections"), 0);
    value_set(&value, "axis", axis);
    value_set(&value, "cells", cells);
    value_set(&value, "totals", json_incref(json_object_get(totals, "rows")));
    value_set(&value, "if_empty", json_incref(json_object_get(table, "if_empty")));
    return value;
}
