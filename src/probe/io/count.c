#include "probe/io/count.h"

#include <string.h>

#include "probe/io/attach.h"
#include "probe/paths/paths.h"
#include "probe/regions/state.h"

/* Of all the thread's system calls. One can enclose another, as fopen does a seek. */
static _Thread_local uint64_t counted_ticks __attribute__((tls_model("initial-exec")));

static uint64_t ticks_elsewhere(const struct count *count)
{
    return path_waited() + (count->key.layer == IO_MPI ? 0 : counted_ticks);
}

void count_begin(struct count *count, enum io_operation operation, enum io_layer layer,
                 unsigned file, const char *name)
{
    count->row = NULL;
    if (file == NO_FILE || regions_are_paused())
        return;
    count->key = (struct io_key){.path = file == IO_FILE_MPI ? PATH_NONE : path_here(),
                                 .file = (uint16_t)file,
                                 .operation = (uint8_t)operation,
                                 .layer = (uint8_t)layer};
    io_identify(&count->key);
    struct io_row *row = count->row = tables_row(count->key);
    atomic_store_explicit(&io_memory->latest[count->key.tid % IO_WATCHED_CALLS],
                          (uint32_t)(row - io_memory->rows), memory_order_relaxed);
    atomic_store_explicit(&row->name, (word)name, memory_order_relaxed);
    count->elsewhere = ticks_elsewhere(count);
    count->entered = probe_ticks();
    atomic_store_explicit(&row->entered, count->entered, memory_order_release);
}

void count_stop(struct count *count)
{
    if (!count->row)
        return;
    const uint64_t now = probe_ticks();
    /* The thread may have moved to a CPU whose clock is a little behind. */
    count->left = now > count->entered ? now : count->entered;
    count->elsewhere = ticks_elsewhere(count) - count->elsewhere;
    atomic_store_explicit(&count->row->entered, 0, memory_order_release);
}

static void add_square(_Atomic uint64_t *squares, double size)
{
    uint64_t old = *squares, new;
    do {
        double sum;
        memcpy(&sum, &old, sizeof sum);
        sum += size * size;
        memcpy(&new, &sum, sizeof new);
    } while (!atomic_compare_exchange_weak(squares, &old, new));
}

static void add_size(struct io_row *row, uint64_t bytes, uint64_t ticks)
{
    row->bytes += bytes;
    raise_to(&row->max_bytes, bytes);
    raise_to(&row->inverted_min_bytes, ~bytes);
    add_square(&row->squares, (double)bytes);
    if (bytes && bytes < IO_SMALL_BYTES) {
        row->small_calls++;
        row->small_ticks += ticks;
    }
}

void count_add(const struct count *count, unsigned file, int64_t bytes)
{
    if (!count->row || file == NO_FILE)
        return;
    struct io_key key = count->key;
    key.file = (uint16_t)file;
    struct io_row *row = file == count->key.file ? count->row : tables_row(key);
    uint64_t ticks = regions_recorded(count->entered, count->left);
    ticks -= ticks < count->elsewhere ? ticks : count->elsewhere;
    counted_ticks += ticks;
    if (!atomic_load_explicit(&row->first, memory_order_relaxed))
        row->first = count->entered;
    atomic_store_explicit(&row->last, count->left, memory_order_relaxed);
    row->ticks += ticks;
    raise_to(&row->max_ticks, ticks);
    if (bytes < 0)
        row->failed++;
    else if (io_moves_bytes(key.operation))
        add_size(row, (uint64_t)bytes, ticks);
    row->calls++;
}
