#include "page/cells.h"

#include "base/scope.h"

typedef struct cell_sums_entry cell;

struct error *cell_sums_add(struct cell_sums *sums, struct cell_key key, double value,
                            double samples)
{
    cell *entry;
    TRY(cell_sums_insert(sums, key, &entry));
    entry->value.value += value;
    entry->value.samples += (float)samples;
    return NULL;
}

struct error *paths_order(const struct code *code, struct u32_vector *order)
{
    /* First how many lie under each, and then the next free number there. */
    AUTO(u32_vector) struct u32_vector next = {0};
    uint32_t count = (uint32_t)code->paths.count;
    TRY(u32_vector_resize(&next, count));
    TRY(u32_vector_resize(order, count));
    for (uint32_t path = count - 1; path != PATH_ROOT; path--)
        next.items[code_caller(code, path)] += next.items[path] + 1;
    next.items[PATH_ROOT] = 1;
    for (uint32_t path = 1; path < count; path++) {
        uint32_t *free_number = &next.items[code_caller(code, path)];
        order->items[path] = *free_number;
        *free_number += next.items[path] + 1;
        next.items[path] = order->items[path] + 1;
    }
    return NULL;
}

static int compare_cells(const void *left, const void *right, void *numbers)
{
    const struct cell_key *a = left, *b = right;
    const uint32_t *order = numbers;
    if (a->row != b->row)
        return COMPARE(a->row, b->row);
    if (a->bucket != b->bucket)
        return COMPARE(a->bucket, b->bucket);
    return order ? COMPARE(order[a->path], order[b->path]) : COMPARE(a->path, b->path);
}

static void sort(struct cells *cells, uint32_t *order)
{
    if (cells->count)
        qsort_r(cells->items, cells->count, sizeof *cells->items, compare_cells, order);
}

static size_t bucket_size(const struct cells *cells, size_t first)
{
    struct cell_key key = cells->items[first].key;
    size_t end = first + 1;
    while (end < cells->count && cells->items[end].key.row == key.row &&
           cells->items[end].key.bucket == key.bucket)
        end++;
    return end - first;
}

/* The most cells that a bucket may keep, and at least 1. */
static size_t find_quota(const struct cells *cells, size_t most)
{
    size_t low = 1, high = most;
    while (low < high) {
        size_t quota = high - (high - low) / 2, kept = 0;
        for (size_t at = 0, size; at < cells->count; at += size) {
            size = bucket_size(cells, at);
            kept += MIN(size, quota);
        }
        if (kept <= most)
            low = quota;
        else
            high = quota - 1;
    }
    return low;
}

/* Cells from `*grain` up stay, and the rest add up to that many grains. An event that subtracts
 * counters can be negative, and such a cell stays too. */
static size_t find_grain(const cell *cells, size_t size, size_t quota, double *grain)
{
    *grain = INFINITY;
    for (size_t draws = 0;;) {
        size_t large = 0;
        double small = 0;
        for (size_t i = 0; i < size; i++) {
            large += cells[i].value.value >= *grain;
            small += cells[i].value.value < *grain ? fmax(cells[i].value.value, 0) : 0;
        }
        if (large >= quota || (draws && quota - large >= draws) || small <= 0)
            return draws;
        draws = quota - large;
        *grain = small / (double)draws;
    }
}

/* Draws at even steps through the tree, so what lies under any path is out by less than a grain. */
static size_t thin_bucket(const cell *cells, size_t size, size_t quota, cell *kept)
{
    double grain;
    size_t count = 0, draws = find_grain(cells, size, quota, &grain);
    uint64_t seed = scramble(hash_bytes(&cells->key, sizeof cells->key) + size);
    double owed = ((double)random_below(&seed, KIB) + 0.5) / (double)KIB * grain;
    for (size_t i = 0; i < size; i++) {
        cell next = cells[i];
        if (next.value.value >= 0 && next.value.value < grain) {
            owed += next.value.value;
            if (owed < grain || !draws)
                continue;
            owed -= grain;
            next.value.value = grain;
            next.value.drawn = true;
        }
        kept[count++] = next;
    }
    return count;
}

static void thin(struct cells *cells, size_t most)
{
    if (cells->count <= most)
        return;
    size_t quota = find_quota(cells, most), kept = 0;
    for (size_t at = 0, size; at < cells->count; at += size) {
        size = bucket_size(cells, at);
        if (size > quota) {
            kept += thin_bucket(cells->items + at, size, quota, cells->items + kept);
        } else {
            memmove(cells->items + kept, cells->items + at, size * sizeof(cell));
            kept += size;
        }
    }
    cells->count = kept;
}

struct error *cells_take(struct cells *cells, struct cell_sums *sums, const struct code *code,
                         size_t most)
{
    AUTO(cell_sums) struct cell_sums taken = *sums;
    struct cells more = {.items = taken.items, .count = taken.count};
    *sums = (struct cell_sums){0};
    if (more.count > most) {
        AUTO(u32_vector) struct u32_vector order = {0};
        TRY(paths_order(code, &order));
        sort(&more, order.items);
        thin(&more, most);
    }
    vector_for_each (next, &more)
        TRY(cells_push(cells, *next));
    return NULL;
}

struct error *cells_renumber(struct cells *copy, const struct cells *cells,
                             const struct u32_vector *numbers, size_t most)
{
    TRY(cells_resize(copy, cells->count));
    for (size_t i = 0; i < cells->count; i++) {
        copy->items[i] = cells->items[i];
        copy->items[i].key.path = numbers->items[cells->items[i].key.path];
    }
    sort(copy, NULL);
    size_t count = 0;
    vector_for_each (next, copy) {
        if (!count || compare_cells(&copy->items[count - 1], next, NULL)) {
            copy->items[count++] = *next;
            continue;
        }
        struct amount *sum = &copy->items[count - 1].value;
        sum->value += next->value.value;
        sum->samples += next->value.samples;
        sum->drawn |= next->value.drawn;
    }
    copy->count = count;
    thin(copy, most);
    return NULL;
}

static size_t first_from(const struct cells *cells, uint32_t row)
{
    size_t low = 0, high = cells->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (cells->items[middle].key.row < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct cells cells_of_row(const struct cells *cells, uint32_t row)
{
    size_t first = first_from(cells, row), count = first_from(cells, row + 1) - first;
    return (struct cells){.items = count ? cells->items + first : NULL, .count = count};
}

bool cells_thinned(const struct cells *row)
{
    vector_for_each (next, row)
        if (next->value.drawn)
            return true;
    return false;
}

/* Rounding errors are passed on, so that they do not pile up. */
static void append_run(json_t **runs, const struct cells *row, size_t at, size_t size, double unit)
{
    const cell *cells = row->items + at;
    double sum = 0, written = 0;
    value_append(runs, json_integer(cells->key.bucket - (at ? cells[-1].key.bucket : 0)));
    value_append(runs, json_integer((json_int_t)size));
    for (size_t i = 0; i < size; i++) {
        sum += unit > 0 ? cells[i].value.value / unit : 0;
        value_append(runs, json_integer(cells[i].key.path - (i ? cells[i - 1].key.path : 0)));
        value_append(runs, integer_value(round(sum) - written));
        written = round(sum);
    }
}

json_t *cells_runs_value(const struct cells *row, double unit)
{
    json_t *runs = json_array();
    for (size_t at = 0, size; at < row->count; at += size) {
        size = bucket_size(row, at);
        append_run(&runs, row, at, size, unit);
    }
    return runs;
}

json_t *cells_value(const struct cells *row, int digits)
{
    json_t *runs = json_array(), *units = json_array(), *value = json_object();
    for (size_t at = 0, size; at < row->count; at += size) {
        size = bucket_size(row, at);
        double total = 0;
        for (size_t i = at; i < at + size; i++)
            total += fabs(row->items[i].value.value);
        append_run(&runs, row, at, size, unit_for(total, digits));
        value_append(&units, real_value(unit_for(total, digits)));
    }
    value_set(&value, "units", units);
    value_set(&value, "runs", runs);
    value_set(&value, "thinned", json_boolean(cells_thinned(row)));
    return value;
}
