#include "record/heap/totals.h"

#include <math.h>
#include <sys/mman.h>

#include "base/scope.h"
#include "record/heap/view.h"
#include "record/paths/paths.h"

#define SMALL_HEAP (8 * MIB) /* a wrapper script's */

static struct error *set_outcome(struct rank_heap *heap, enum rank_heap_probe probe,
                                 const char *problem)
{
    heap->probe = probe;
    return text_set(&heap->problem, "%s", problem);
}

struct error *heap_totals_begin(struct recording *recording, const struct preload *preload)
{
    struct rank_heap *heap = &recording->rank.heap;
    if (!preload->heap.is_wanted)
        return NULL;
    if (!preload->heap.variable)
        return set_outcome(heap, RANK_HEAP_UNOBSERVED, preload->heap.failure);
    struct heap_totals *totals = recording->heap = calloc(1, sizeof *totals);
    if (!totals)
        return error_no_memory();
    void *memory =
        mmap(NULL, HEAP_FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, preload->heap.fd, 0);
    if (memory == MAP_FAILED) {
        free(TAKE(recording->heap));
        return set_outcome(heap, RANK_HEAP_UNOBSERVED,
                           "the probe got no memory; raise 'ulimit -v'");
    }
    totals->memory = memory;
    totals->first = tick_mark_now();
    totals->memory->started = totals->first.ticks;
    totals->memory->recorder = getpid();
    return set_outcome(heap, RANK_HEAP_UNOBSERVED, "the program had only just started");
}

void heap_totals_end(struct recording *recording)
{
    struct heap_totals *totals = TAKE(recording->heap);
    if (!totals)
        return;
    munmap(totals->memory, HEAP_FILE_SIZE);
    u32_vector_deinit(&totals->nodes);
    bytes_by_site_deinit(&totals->untouched);
    free(totals);
}

static bool is_observed(const struct heap_process *process)
{
    return process->pid && !(process->news & HEAP_BYPASSED);
}

const struct heap_process *heap_largest_process(const struct heap_memory *memory)
{
    const struct heap_process *largest = NULL;
    for (size_t i = 0; i < heap_process_count(memory); i++) {
        const struct heap_process *process = &memory->processes[i];
        if (is_observed(process) && (!largest || process->peak.bytes >= largest->peak.bytes))
            largest = process;
    }
    return largest;
}

static uint64_t live_bytes(const struct heap_memory *memory)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < heap_process_count(memory); i++)
        if (!(memory->processes[i].news & HEAP_EXITED))
            bytes += memory->processes[i].live.bytes;
    return bytes;
}

bool heap_totals_watch(struct recording *recording, uint64_t now)
{
    struct heap_totals *totals = recording->heap;
    if (!totals)
        return false;
    heap_look_for_untouched(recording, now);
    const uint32_t seen = totals->failures, failures = totals->memory->failures;
    totals->failures = MAX(seen, MIN(failures, HEAP_URGENT_FAILURES));
    return totals->failures > seen ||
           heap_rises_deserve_save(&totals->rises, live_bytes(totals->memory), now);
}

struct heap_amount heap_amount_of(struct heap_sum sum)
{
    const double error = sum.variance > 0 ? fmin(sqrt(sum.variance), 0x1p62) : 0;
    return (struct heap_amount){sum.bytes, (uint64_t)(error + 0.5)};
}

/* The file name of the program that has run longest, or "". */
static const char *busiest_program(const struct rank *rank)
{
    const char *path = NULL;
    uint64_t most_ns = 0;
    vector_for_each (thread, &rank->threads) {
        const uint64_t *ns = thread->ledger.ns;
        const uint64_t cpu_ns = ns[RANK_USER] + ns[RANK_KERNEL] + ns[RANK_UNSAMPLED];
        if (thread->program && cpu_ns >= most_ns) {
            most_ns = cpu_ns;
            path = thread->program;
        }
    }
    return path ? basename(path) : "";
}

/* The last process that had that news; only of that program, unless it is NULL. */
static const struct heap_process *find_process(const struct heap_memory *memory,
                                               const char *program, uint32_t news)
{
    for (size_t i = heap_process_count(memory); i-- > 0;) {
        const struct heap_process *process = &memory->processes[i];
        if ((process->news & news) == news &&
            (!program || !strncmp(process->program, program, HEAP_NAME_SIZE - 1)))
            return process;
    }
    return NULL;
}

static struct error *explain_unobserved(const struct heap_process *bypassed, const char *program,
                                        char **problem)
{
    if (bypassed)
        return text_set(problem,
                        "%.*s takes malloc from %.*s, ahead of the probe; link that allocator "
                        "dynamically, or set LD_PRELOAD before prof-run",
                        HEAP_NAME_SIZE, bypassed->program, HEAP_NAME_SIZE, bypassed->allocator);
    return text_set(problem,
                    "the probe was not loaded into %s; link it dynamically, and keep LD_PRELOAD "
                    "in wrapper scripts",
                    *program ? program : "the program");
}

static const char *limit_reached(const struct heap_memory *memory)
{
    uint32_t news = 0;
    for (size_t i = 0; i < heap_process_count(memory); i++)
        news |= memory->processes[i].news;
    if (news & HEAP_GAVE_UP)
        return "a thread stopped for good inside the probe, so the figures end there";
    if (news & HEAP_BLOCKS_LOST)
        return "the probe had no room for some blocks, which are left out; raise 'ulimit -v'";
    return memory->process_count > HEAP_MAX_PROCESSES
               ? "there were too many processes, and the later ones are left out"
               : "";
}

const struct heap_process *heap_last_image(const struct heap_memory *memory,
                                           const struct heap_process *process)
{
    const struct heap_process *last = process,
                              *end = memory->processes + heap_process_count(memory);
    for (const struct heap_process *later = process + 1; later < end && !(last->news & HEAP_EXITED);
         later++)
        if (later->pid == process->pid)
            last = later;
    return last;
}

/* What is live at any other end is no leak. */
static bool has_exited(const struct rank *rank, const struct heap_process *process)
{
    const bool is_success = rank->info.ending == RANK_EXITED && !rank->info.status;
    if (process->news & HEAP_GAVE_UP || (process->failed_bytes && !is_success))
        return false;
    /* _exit runs no destructors. */
    return process->news & HEAP_EXITED ||
           (is_success && rank->threads.count && process->pid == rank->threads.items[0].pid);
}

static struct error *settle_peak(struct recording *recording, const struct heap_process *largest)
{
    struct heap_totals *totals = recording->heap;
    struct rank_heap *heap = &recording->rank.heap;
    const struct tick_mark now = tick_mark_now();
    const double tick_ns =
        (double)MAX(now.ns - totals->first.ns, 1) / (double)MAX(now.ticks - totals->first.ticks, 1);
    TRY(text_set(&heap->allocator, "%.*s", HEAP_NAME_SIZE, largest->allocator));
    heap->has_exited = has_exited(&recording->rank, heap_last_image(totals->memory, largest));
    heap->failed_bytes = largest->failed_bytes;
    if (heap->failed_bytes)
        TRY(paths_resolve(recording, (uint32_t)largest->failed_path, &heap->failed_node));
    heap->peak = heap_amount_of(largest->peak);
    heap->has_untouched =
        totals->looked_at == largest && heap_is_near_peak(totals->looked_bytes, heap->peak.bytes);
    const uint64_t peaked = largest->peaked;
    const double peak_ns = (double)subtract_or_zero(MIN(peaked, now.ticks), totals->first.ticks);
    heap->peak_ns = subtract_or_zero(totals->first.ns + (uint64_t)(peak_ns * tick_ns),
                                     recording->epoch.monotonic_ns);
    TRY(heap_settle_sites(recording, largest));
    return heap_settle_highs(recording, tick_ns);
}

struct error *heap_totals_settle(struct recording *recording)
{
    struct heap_totals *totals = recording->heap;
    struct rank_heap *heap = &recording->rank.heap;
    if (!totals)
        return NULL;
    heap_rises_note_save(&totals->rises, live_bytes(totals->memory));
    const struct heap_process *largest = heap_largest_process(totals->memory);
    const char *program = busiest_program(&recording->rank);
    const struct heap_process *bypassed = find_process(totals->memory, program, HEAP_BYPASSED);
    const bool is_missed =
        !largest || bypassed || (*program && !find_process(totals->memory, program, 0));
    const bool is_small = !largest || largest->peak.bytes < SMALL_HEAP;
    /* Some shells have a malloc of their own, which is of no interest beside a real program. */
    if (!bypassed && is_small)
        bypassed = find_process(totals->memory, NULL, HEAP_BYPASSED);
    AUTO_FREE char *problem = NULL;
    if (is_missed || bypassed)
        TRY(explain_unobserved(bypassed, program, &problem));
    if (is_missed && is_small) {
        rank_heap_deinit(heap);
        *heap = (struct rank_heap){0};
        return set_outcome(heap, RANK_HEAP_UNOBSERVED, problem);
    }
    TRY(set_outcome(heap, RANK_HEAP_OBSERVED, problem ? problem : limit_reached(totals->memory)));
    return settle_peak(recording, largest);
}
