/*
 * Sets the time in file I/O apart from the other kinds. The probe's clock gives its length, and
 * which parts it comes out of is an estimate. The costs keep their seconds, as in mpi_time.c.
 */
#include <math.h>

#include "base/scope.h"
#include "profile/io_calls.h"

/* One thread's seconds. */
struct account {
    double in_mpi_s, outside_s; /* by the probe's clock */
    double seen[PART_COUNT];    /* by their stacks, in the part that they are in so far */
};

DEFINE_VECTOR(accounts, struct account);

static const struct module *module_at(const struct code *code, uint32_t path)
{
    return code_module(code, code_place(code, path)->function);
}

/* The I/O probe's innermost step, if only the C library follows it; or PATH_ROOT. */
static uint32_t probe_step(const struct code *code, uint32_t path)
{
    for (; path != PATH_ROOT; path = code_caller(code, path)) {
        const struct module *module = module_at(code, path);
        if (!module || module->origin != ORIGIN_LIBC)
            break;
        if (module->probe)
            return text_starts_with(basename(module->symbols->path), "librankprof-io.so")
                       ? path
                       : PATH_ROOT;
    }
    return PATH_ROOT;
}

/* The frame that makes the real call is the probe's only one. */
uint32_t io_overhead_step(const struct code *code, uint32_t path)
{
    const uint32_t step = probe_step(code, path);
    return step == path || module_at(code, code_caller(code, step)) == module_at(code, step)
               ? step
               : PATH_ROOT;
}

/* The probe keeps a frame only in calls that it counts. */
static bool is_in_system_call(const struct code *code, uint32_t path)
{
    return probe_step(code, path) != PATH_ROOT && io_overhead_step(code, path) == PATH_ROOT;
}

bool slice_path_is_io(const struct slice *slice, const struct code *code, uint32_t path)
{
    if (!slice->io_timed)
        return false;
    if (!code_call_of(code, path))
        return is_in_system_call(code, path);
    return io_path_is_mpi_io(code, path) && (slice->counted || is_in_system_call(code, path));
}

static void move_to_io(double parts[PART_COUNT], enum part from, double seconds)
{
    seconds = fmax(fmin(seconds, parts[from]), 0);
    parts[from] -= seconds;
    parts[PART_IO] += seconds;
}

static void settle(struct slice_thread *thread, const struct account *account)
{
    double *parts = thread->parts;
    const double mpi_s = parts[PART_MPI], seen_s = parts_sum(account->seen);
    move_to_io(parts, PART_MPI, account->in_mpi_s);
    thread->mpi_io_s = parts[PART_IO];
    if (mpi_s > 0)
        thread->mpi_runqueue_s *= parts[PART_MPI] / mpi_s;

    const double wanted_s = parts[PART_IO] + account->outside_s;
    const double active_s = parts[PART_COMPUTE] + parts[PART_KERNEL] + parts[PART_RUNQUEUE];
    for (enum part part = 0; part < PART_COUNT && seen_s > 0; part++)
        move_to_io(parts, part, account->seen[part] * fmin(account->outside_s / seen_s, 1));
    /* The scheduler strikes at any time, so calls get their share of that first. */
    if (active_s > 0)
        move_to_io(parts, PART_RUNQUEUE,
                   (wanted_s - parts[PART_IO]) * parts[PART_RUNQUEUE] / active_s);
    static const enum part likely[] = {PART_KERNEL, PART_BLOCKED, PART_RUNQUEUE, PART_COMPUTE};
    for (size_t i = 0; i < COUNT_OF(likely); i++)
        move_to_io(parts, likely[i], wanted_s - parts[PART_IO]);
}

struct error *slice_time_io(struct slice *slice, struct code *code,
                            const struct selection *selection)
{
    slice->io_timed = rank_io_is_known(&slice->rank.io) && !selection->timed;
    if (!slice->io_timed)
        return NULL;
    AUTO(io_pieces) struct io_pieces pieces = {0};
    AUTO(accounts) struct accounts accounts = {0};
    TRY(io_pieces_find(&pieces, slice, code, selection));
    TRY(accounts_resize(&accounts, slice->threads.count));
    vector_for_each (piece, &pieces) {
        struct account *account = &accounts.items[piece->thread];
        const bool in_mpi = piece->calls->layer == IO_MPI ||
                            code_call_of(code, slice->paths.items[piece->calls->node]);
        if (piece->owner == IO_OF_PROGRAM)
            *(in_mpi && slice->counted ? &account->in_mpi_s : &account->outside_s) +=
                seconds_of(piece->calls->ns);
    }
    vector_for_each (cost, &slice->costs) {
        if (!slice_path_is_io(slice, code, slice->paths.items[cost->node]))
            continue;
        if (cost->part != PART_OPENMP && !(cost->part == PART_MPI && slice->counted))
            accounts.items[cost->thread].seen[cost->part] += cost->seconds;
        cost->part = PART_IO;
    }

    memset(slice->parts, 0, sizeof slice->parts);
    slice->mpi_runqueue_s = 0;
    for (size_t i = 0; i < slice->threads.count; i++) {
        struct slice_thread *thread = &slice->threads.items[i];
        settle(thread, &accounts.items[i]);
        if (role_is_helper(thread->role))
            continue;
        slice->mpi_runqueue_s += thread->mpi_runqueue_s;
        for (int part = 0; part < PART_COUNT; part++)
            slice->parts[part] += thread->parts[part];
    }
    return NULL;
}
