#include "record/io/totals.h"

#include <sys/mman.h>

#include "base/scope.h"
#include "record/io/state.h"
#include "record/paths/paths.h"
#include "record/regions/pauses.h"

#define LIBRARY "librankprof-io.so"
/* A program that has run for less may not have got as far as loading the probe. */
#define LEAST_RUN_NS (20 * MILLISECOND)
#define LONG_CALL_NS (10 * MILLISECOND)
/* The clock of samples is not the probe's. */
#define CLOCK_SLACK_MS 20

static struct error *note_failure(struct rank_io *io, const char *message)
{
    io->probe = RANK_IO_FAILED;
    return text_set(&io->detail, "%s", message);
}

struct error *io_totals_begin(struct recording *recording, const struct preload *preload)
{
    struct rank_io *io = &recording->rank.io;
    if (!preload->io.is_wanted)
        return NULL;
    if (!preload->io.variable)
        return note_failure(io, preload->io.failure);
    void *memory = mmap(NULL, IO_FILE_SIZE, PROT_READ, MAP_SHARED, preload->io.fd, 0);
    if (memory == MAP_FAILED)
        return note_failure(io, "its memory could not be mapped; raise 'ulimit -v'");
    if (!(recording->io = malloc(sizeof *recording->io))) {
        munmap(memory, IO_FILE_SIZE);
        return error_no_memory();
    }
    *recording->io = (struct io_totals){.memory = memory, .first = tick_mark_now()};
    io->probe = RANK_IO_COUNTED;
    return NULL;
}

void io_totals_end(struct recording *recording)
{
    struct io_totals *totals = TAKE(recording->io);
    if (!totals)
        return;
    munmap((void *)totals->memory, IO_FILE_SIZE);
    io_numbers_deinit(&totals->records);
    io_numbers_deinit(&totals->files);
    for (size_t i = 0; i < IO_WATCHED_CALLS; i++)
        free(totals->awaited[i].path);
    u32_vector_deinit(&totals->shared_files);
    io_seats_deinit(&totals->seats);
    free(totals);
}

/* A script that has the probe can start a static program, which has not. */
static void look_for_probe(struct io_seat *seat, const struct process *process)
{
    if (seat->edition == process->space.edition || process->missed_maps || !process->program)
        return;
    seat->edition = process->space.edition;
    seat->lacks_probe = process->space.all.count > 0;
    vector_for_each (mapping, &process->space.all)
        seat->lacks_probe &= !text_starts_with(basename(mapping->module->path), LIBRARY);
}

static uint64_t duration_of(const struct io_totals *totals, uint64_t ticks)
{
    const double tick_ns = (double)MAX(totals->last.ns - totals->first.ns, 1) /
                           (double)MAX(totals->last.ticks - totals->first.ticks, 1);
    return (uint64_t)MIN((double)ticks * tick_ns + 0.5, 0x1p62);
}

static struct error *watch_calls(struct recording *recording)
{
    struct io_totals *totals = recording->io;
    totals->last = tick_mark_now();
    totals->longest_wait_ns = 0;
    for (size_t i = 0; i < IO_WATCHED_CALLS; i++) {
        const uint32_t index = totals->memory->latest[i];
        const struct io_row *row =
            &totals->memory->rows[index < COUNT_OF(totals->memory->rows) ? index : 0];
        const uint64_t entered = row->entered;
        if (!entered || row->key.file == IO_FILE_STDIN)
            continue;
        const uint64_t ns = duration_of(totals, subtract_or_zero(totals->last.ticks, entered));
        totals->longest_wait_ns = MAX(totals->longest_wait_ns, ns);
        if (ns >= LONG_CALL_NS && row->key.file == IO_FILE_UNKNOWN)
            TRY(io_file_note_awaited(recording, row, entered));
    }
    return NULL;
}

uint64_t io_longest_wait(const struct recording *recording)
{
    return recording->io ? recording->io->longest_wait_ns : 0;
}

struct error *io_totals_catch_up(struct recording *recording)
{
    struct io_totals *totals = recording->io;
    if (!totals)
        return NULL;
    const uint32_t rows = totals->memory->row_count;
    TRY(io_seats_resize(&totals->seats, recording->rank.threads.count));
    vector_for_each (thread, &recording->threads) {
        look_for_probe(&totals->seats.items[(*thread)->index], (*thread)->process);
        /* Its record can pass to a later thread. */
        struct io_numbers_entry *entry;
        if (rows == totals->rows_seen)
            continue;
        TRY(io_numbers_insert(&totals->records, (uint64_t)(*thread)->tid, &entry));
        entry->value = (uint32_t)(*thread)->index;
    }
    totals->rows_seen = rows;
    return watch_calls(recording);
}

/* Its own thread's record, or else its process's first, or else the rank's. */
static uint32_t record_of(const struct io_totals *totals, struct io_key key)
{
    const struct io_numbers_entry *entry = io_numbers_find(&totals->records, key.tid);
    if (!entry)
        entry = io_numbers_find(&totals->records, key.pid);
    return entry ? entry->value : 0;
}

/* From the program's start. */
static uint64_t time_of(const struct recording *recording, uint64_t ticks)
{
    const struct io_totals *totals = recording->io;
    return subtract_or_zero(subtract_or_zero(totals->last.ns, recording->epoch.monotonic_ns),
                            duration_of(totals, subtract_or_zero(totals->last.ticks, ticks)));
}

/* A handler of a signal or of an MPI error can jump out of a call, which then never returns. */
static bool has_moved_on(const struct rank_thread *thread, uint32_t layer, uint64_t entered_ns)
{
    if (layer == IO_MPI)
        return thread->mpi.position.whereabouts != RANK_IN_CALL;
    for (size_t i = thread->moments.count; i-- > 0;)
        if (thread->moments.items[i].metric == RANK_USER)
            return thread->moments.items[i].time_ms > entered_ns / MILLISECOND + CLOCK_SLACK_MS;
    return false;
}

static struct error *add_under_way(struct recording *recording, const struct io_row *row,
                                   uint64_t entered, struct rank_io_calls calls)
{
    const struct rank_thread *thread = &recording->rank.threads.items[calls.thread];
    const uint64_t entered_ns = time_of(recording, entered);
    uint64_t end_ns = MAX(thread->end_ns, entered_ns);
    calls.calls = calls.under_way = 1;
    calls.first_ms = entered_ns / MILLISECOND;
    if (has_moved_on(thread, calls.layer, entered_ns)) {
        calls.under_way = 0;
        calls.failed = 1;
        end_ns = entered_ns;
    } else {
        calls.ns = calls.max_ns = pauses_recorded_ns(recording, entered_ns, end_ns);
    }
    calls.last_ms = end_ns / MILLISECOND + 1;
    if (calls.file == IO_FILE_UNKNOWN && calls.under_way)
        TRY(io_file_awaited(recording, row, entered, &calls.file));
    return rank_io_list_push(&recording->rank.io.calls, calls);
}

static void copy_counts(const struct recording *recording, const struct io_row *row,
                        struct rank_io_calls *calls)
{
    const struct io_totals *totals = recording->io;
    const uint64_t squares = row->squares;
    calls->calls = row->calls;
    calls->failed = row->failed;
    calls->ns = duration_of(totals, row->ticks);
    calls->max_ns = duration_of(totals, row->max_ticks);
    calls->first_ms = time_of(recording, row->first) / MILLISECOND;
    calls->last_ms = time_of(recording, row->last) / MILLISECOND + 1;
    calls->bytes = row->bytes;
    calls->max_bytes = row->max_bytes;
    calls->min_bytes = ~row->inverted_min_bytes;
    calls->min_bytes = MIN(calls->min_bytes, calls->max_bytes);
    calls->offsets = row->offsets;
    calls->small_calls = row->small_calls;
    calls->small_ns = duration_of(totals, row->small_ticks);
    memcpy(&calls->squares, &squares, sizeof squares);
    if (!(calls->squares >= 0 && calls->squares <= RANK_IO_MOST_SQUARES))
        calls->squares = 0;
}

static struct error *settle_row(struct recording *recording, const struct io_row *row)
{
    if (!row->is_ready)
        return NULL;
    const struct io_key key = row->key;
    struct rank_io_calls returned = {0}, calls = {.thread = record_of(recording->io, key),
                                                  .operation = key.operation,
                                                  .layer = key.layer};
    /* In this order, so that a call which returns meanwhile is not taken twice. */
    copy_counts(recording, row, &returned);
    const uint64_t entered = row->entered;
    if (key.operation >= IO_OPERATION_COUNT || key.layer >= IO_LAYER_COUNT ||
        !(returned.calls || entered))
        return NULL;
    TRY(paths_resolve(recording, key.path, &calls.node));
    TRY(io_file_copy(recording, key.file, &calls.file));
    if (entered)
        TRY(add_under_way(recording, row, entered, calls));
    memcpy(&returned, &calls, offsetof(struct rank_io_calls, calls));
    return returned.calls ? rank_io_list_push(&recording->rank.io.calls, returned) : NULL;
}

static bool program_lacks_probe(const struct recording *recording)
{
    const struct io_seats *seats = &recording->io->seats;
    uint64_t most_ns = LEAST_RUN_NS;
    bool lacks = false;
    for (size_t i = 0; i < seats->count; i++) {
        const uint64_t *ns = recording->rank.threads.items[i].ledger.ns;
        const uint64_t cpu_ns = ns[RANK_USER] + ns[RANK_KERNEL] + ns[RANK_UNSAMPLED];
        lacks = cpu_ns > most_ns ? seats->items[i].lacks_probe : lacks;
        most_ns = MAX(most_ns, cpu_ns);
    }
    return lacks;
}

struct error *io_totals_settle(struct recording *recording)
{
    struct io_totals *totals = recording->io;
    struct rank_io *io = &recording->rank.io;
    if (!totals)
        return NULL;
    for (uint32_t i = 0; i < recording->rank.threads.count; i++) {
        struct io_numbers_entry *entry;
        TRY(io_numbers_insert(&totals->records, recording->rank.threads.items[i].tid, &entry));
        entry->value = i;
    }
    const uint32_t news = totals->memory->news, rows = totals->memory->row_count;
    io->probe = news & IO_NEWS_LOADED ? RANK_IO_COUNTED : RANK_IO_NOT_LOADED;
    io->gaps = (news & IO_NEWS_NO_STDIO ? RANK_IO_NO_STDIO : 0U) |
               (news & IO_NEWS_CROWDED ? RANK_IO_CROWDED : 0U) |
               (program_lacks_probe(recording) ? RANK_IO_NO_PROGRAM : 0U);
    totals->last = tick_mark_now();
    io->calls.count = 0;
    for (size_t i = 0; recording->rank.threads.count && i < IO_SPARE_ROWS + MIN(rows, IO_MAX_ROWS);
         i++)
        TRY(settle_row(recording, &totals->memory->rows[i]));
    return NULL;
}
