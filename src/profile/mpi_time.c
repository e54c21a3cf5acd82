/*
 * Squares a rank's parts with the probe's clock. That is exact, and runs on while a call is in the
 * kernel or waits for a CPU, where there may be no stack. Which other parts that time comes out of
 * is an estimate. The costs keep their seconds, so functions and lines stay as they were sampled.
 */
#include <math.h>

#include "base/scope.h"
#include "profile/mpi_names.h"
#include "profile/slice.h"

/* Below either, a function that is not counted, such as MPI_Wtime, is like any library's. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_SAMPLES 10
/* Of a function's time. A binding in front of the probe takes some. */
#define NOTABLE_BYPASS 0.25

struct evidence {
    bool counted;
    double seconds, samples;
    double bypass_s, bypass_samples; /* on whole stacks that have no frame of the probe */
};

DEFINE_MAP(evidence_by_function, uint32_t, struct evidence);

/* One thread's seconds, by the part that they are in unless they are MPI's. */
struct account {
    double in_calls[PART_COUNT]; /* by their stacks, in calls that the probe timed */
    double pathless[PART_COUNT];
    double others[PART_COUNT];
    double uncounted_s;
};

DEFINE_VECTOR(accounts, struct account);

static void settle(struct slice_thread *thread, struct account *account, bool all_timed)
{
    double timed = 0, seen = parts_sum(account->in_calls);
    vector_for_each (calls, &thread->recorded->mpi.calls)
        timed += seconds_of(calls->ns);
    double active = thread->thread_s - account->in_calls[PART_BLOCKED] -
                    account->pathless[PART_BLOCKED] - account->others[PART_BLOCKED];
    double active_share = active > 0 ? (timed - account->in_calls[PART_BLOCKED]) / active : 0;
    double runqueue = account->pathless[PART_RUNQUEUE];
    double mpi = parts_take(account->in_calls, all_timed ? timed : seen);

    /* The scheduler strikes at any time, so calls get their share of that first. */
    double preempted = fmax(fmin(timed - mpi, runqueue * fmin(active_share, 1)), 0);
    account->pathless[PART_RUNQUEUE] -= preempted;
    mpi += preempted;
    mpi += parts_take(account->pathless, timed - mpi);
    mpi += parts_take(account->others, timed - mpi);

    for (int part = 0; part < PART_COUNT; part++)
        thread->parts[part] =
            account->in_calls[part] + account->pathless[part] + account->others[part];
    thread->parts[PART_MPI] = mpi + account->uncounted_s;
    thread->mpi_runqueue_s = runqueue - thread->parts[PART_RUNQUEUE];
}

static struct error *weigh_functions(const struct slice *slice, struct code *code,
                                     struct evidence_by_function *functions)
{
    struct evidence_by_function_entry *entry;
    uint32_t function;
    /* Cut stacks are most likely in calls that were counted. */
    TRY(code_call(code, MPI_NAME_UNKNOWN, &function));
    TRY(evidence_by_function_insert(functions, function, &entry));
    entry->value.counted = true;
    vector_for_each (site, &slice->rank.mpi.sites) {
        TRY(code_call(code, site->function, &function));
        TRY(evidence_by_function_insert(functions, function, &entry));
        entry->value.counted = true;
        /* Fortran's large-count and plain forms can share their insides. */
        char plain[MPI_NAME_SIZE];
        size_t length = strlen(site->function);
        if (length < 3 || length >= sizeof plain || strcmp(site->function + length - 2, "_c") != 0)
            continue;
        snprintf(plain, sizeof plain, "%.*s", (int)length - 2, site->function);
        TRY(code_call(code, plain, &function));
        TRY(evidence_by_function_insert(functions, function, &entry));
        entry->value.counted = true;
    }
    vector_for_each (cost, &slice->costs) {
        if (cost->part != PART_MPI)
            continue;
        TRY(evidence_by_function_insert(functions, code_call_of(code, cost->path), &entry));
        entry->value.seconds += cost->seconds;
        entry->value.samples += cost_samples(cost);
    }
    return NULL;
}

static bool is_notable(const struct slice *slice, double seconds, double samples)
{
    return seconds >= NOTABLE_SHARE * slice->thread_s && samples >= NOTABLE_SAMPLES;
}

static bool may_pass_probe(const struct rank *rank, const struct u32_vector *is_probe,
                           uint32_t node)
{
    for (; node != RANK_ROOT_NODE; node = rank->nodes.items[node].parent) {
        uint32_t frame = rank->nodes.items[node].frame;
        if (frame == RANK_UNKNOWN_FRAME || is_probe->items[rank->frames.items[frame].module])
            return true;
    }
    return false;
}

/* A library that the probe has not seen can call a function, be it counted elsewhere or not. */
static struct error *find_bypass(struct slice *slice, struct code *code,
                                 struct evidence_by_function *functions, bool all_timed)
{
    const struct rank *rank = &slice->rank;
    AUTO(u32_vector) struct u32_vector is_probe = {0};
    TRY(u32_vector_resize(&is_probe, rank->modules.count));
    for (size_t i = 0; i < is_probe.count; i++)
        is_probe.items[i] = origin_is_probe(basename(rank->modules.items[i].path));
    vector_for_each (cost, &slice->costs) {
        struct evidence_by_function_entry *entry =
            cost->part == PART_MPI && !may_pass_probe(rank, &is_probe, cost->node)
                ? evidence_by_function_find(functions, code_call_of(code, cost->path))
                : NULL;
        if (entry) {
            entry->value.bypass_s += cost->seconds;
            entry->value.bypass_samples += cost_samples(cost);
        }
    }
    vector_for_each (entry, functions) {
        const struct evidence *seen = &entry->value;
        const char *name = code_function(code, entry->key)->name;
        bool bypassed = seen->counted
                            ? is_notable(slice, seen->bypass_s, seen->bypass_samples) &&
                                  seen->bypass_s >= NOTABLE_BYPASS * seen->seconds
                            : all_timed && is_notable(slice, seen->seconds, seen->samples);
        if (bypassed && mpi_name_communicates(name))
            slice->mpi_bypassed = name;
    }
    return NULL;
}

struct error *slice_time_mpi(struct slice *slice, struct code *code)
{
    const struct rank_mpi *mpi = &slice->rank.mpi;
    bool all_timed = !mpi->paused && !mpi->uncounted_calls;
    AUTO(evidence_by_function) struct evidence_by_function functions = {0};
    AUTO(accounts) struct accounts accounts = {0};
    TRY(weigh_functions(slice, code, &functions));
    TRY(find_bypass(slice, code, &functions, all_timed));
    TRY(accounts_resize(&accounts, slice->threads.count));
    vector_for_each (cost, &slice->costs) {
        struct account *account = &accounts.items[cost->thread];
        if (cost->part != PART_MPI) {
            bool pathless = cost->node == RANK_ROOT_NODE;
            (pathless ? account->pathless : account->others)[cost->part] += cost->seconds;
            continue;
        }
        struct evidence_by_function_entry *entry;
        TRY(evidence_by_function_insert(&functions, code_call_of(code, cost->path), &entry));
        if (entry->value.counted || !all_timed) {
            account->in_calls[cost->plain_part] += cost->seconds;
        } else if (is_notable(slice, entry->value.seconds, entry->value.samples)) {
            account->uncounted_s += cost->seconds;
            cost->uncounted = true;
        } else {
            cost->part = cost->plain_part;
            account->others[cost->part] += cost->seconds;
        }
    }

    memset(slice->parts, 0, sizeof slice->parts);
    for (size_t i = 0; i < slice->threads.count; i++) {
        struct slice_thread *thread = &slice->threads.items[i];
        if (role_is_helper(thread->role))
            continue;
        settle(thread, &accounts.items[i], all_timed);
        slice->mpi_runqueue_s += thread->mpi_runqueue_s;
        for (int part = 0; part < PART_COUNT; part++)
            slice->parts[part] += thread->parts[part];
    }
    slice->mpi_exact = all_timed;
    return NULL;
}
