#include "analysis/diagnosis.h"

#include "analysis/blame.h"
#include "base/scope.h"

#define STANDARD_ERRORS 2
#define EVEN_EFFICIENCY 0.85

struct writer {
    struct diagnosis *diagnosis;
    struct profile *profile;
    const struct whole *whole;
    struct table *table;
    struct blame blame;
    bool misplaced;
};

static void writer_deinit(struct writer *writer)
{
    blame_deinit(&writer->blame);
}

void diagnosis_deinit(struct diagnosis *diagnosis)
{
    waiting_deinit(&diagnosis->waiting);
    placement_deinit(&diagnosis->placement);
    slow_hosts_deinit(&diagnosis->slow);
}

struct error *diagnosis_add(struct diagnosis *diagnosis, struct profile *profile,
                            const struct slice *slice)
{
    TRY(waiting_add(&diagnosis->waiting, profile, slice));
    TRY(placement_add(&diagnosis->placement, profile, slice));
    TRY(slow_hosts_add(&diagnosis->slow, profile, slice));
    return efficiency_add(&diagnosis->efficiency, &profile->code, slice);
}

static bool reaches(const struct writer *writer, double seconds, double share)
{
    return seconds > 0 && seconds >= share * writer->whole->thread_s;
}

static void explain(struct writer *writer, enum part part, const struct finding *finding)
{
    struct explanation *explanation = &writer->diagnosis->parts[part];
    if (finding->cost_s <= explanation->kind_s)
        return;
    explanation->kind = finding->kind;
    explanation->kind_s = finding->cost_s;
}

static struct error *add(struct writer *writer, enum part part, struct finding finding,
                         const char *what, const char *cause)
{
    explain(writer, part, &finding);
    return finding_add_loss(writer->table, writer->whole, finding, what, cause);
}

static struct error *find_fault(struct writer *writer, enum fault_kind kind)
{
    struct diagnosis *diagnosis = writer->diagnosis;
    const struct fault *fault = &diagnosis->placement.faults[kind];
    struct finding finding =
        finding_of(fault_name(kind), writer->blame.fault_s[kind], writer->whole);
    AUTO_FREE char *what = NULL;
    AUTO_FREE char *advice = NULL;
    diagnosis->parts[PART_RUNQUEUE].seconds += fault->lost_s;
    if (!reaches(writer, finding.cost_s, FAULT_SHARE))
        return NULL;
    writer->misplaced = diagnosis->faulty = true;
    TRY(fault_describe(&diagnosis->placement, kind, writer->profile, &what, &advice));
    TRY(table_print(writer->table, &finding.advice, "%s", advice));
    TRY(finding_list(writer->table, &fault->ranks, &finding.cause_ranks));
    finding.host = fault->worst.host;
    explain(writer, PART_MPI, &finding);
    explain(writer, PART_OPENMP, &finding);
    return add(writer, PART_RUNQUEUE, finding, what, NULL);
}

static struct error *find_slow_hosts(struct writer *writer)
{
    const struct slow_hosts *slow = &writer->diagnosis->slow;
    struct finding finding = finding_of("slow_node", writer->blame.slow_hosts_s, writer->whole);
    AUTO_FREE char *what = NULL;
    AUTO_FREE char *cause = NULL;
    if (!reaches(writer, finding.cost_s, FAULT_SHARE))
        return NULL;
    writer->misplaced = writer->diagnosis->faulty = true;
    TRY(text_set(&what, "lost because %.*s takes %.0f%% longer, across %u main functions",
                 (int)strcspn(slow->slowest, "."), slow->slowest, 100 * (slow->ratio - 1),
                 slow->compared));
    TRY(spans_name_ranks(&slow->ranks, &cause));
    TRY(text_set(&cause, "so %s slow, or %s %s more of all the work",
                 slow->count > 1 ? "it and other nodes are" : "that node is", cause,
                 spans_size(&slow->ranks) > 1 ? "have" : "has"));
    finding.advice = "run without that node; if the same ranks stay slow, even out their work";
    finding.host = slow->slowest;
    TRY(finding_list(writer->table, &slow->ranks, &finding.cause_ranks));
    return add(writer, PART_MPI, finding, what, cause);
}

static const char *advise(const struct writer *writer, const struct delay *delay,
                          enum family family)
{
    static const char *const by_family[FAMILY_COUNT] = {
        [FAMILY_MPI] = "spread that work more evenly over the ranks, or make it faster",
        [FAMILY_BARRIER] = "even out the threads' work, as with schedule(dynamic) on a loop",
        [FAMILY_LOCK] = "shorten the locked code, or use a reduction or per-thread data",
        [FAMILY_IDLE] = "run that code in parallel, or use more ranks with fewer threads",
    };
    if (delay->verdict == VERDICT_KERNEL)
        return "look there for file I/O and page faults; --threads shows kernel time";
    if (delay->verdict == VERDICT_NO_CPU)
        return "check the binding and other load; --threads shows who had no CPU";
    if (delay->cause_call && writer->diagnosis->waiting.mpi_unknown)
        return "see --waits for whether that call was waiting for other ranks";
    if (delay->cause_call && family != FAMILY_LOCK)
        return "overlap that call with computing, or use more ranks with fewer threads";
    if (family == FAMILY_MPI && writer->whole->ranks > 1 &&
        spans_size(&delay->cause_ranks) >= writer->profile->quality.ranks_expected)
        return "ranks wait for each other in turn: even out each step, or overlap steps";
    return by_family[family];
}

static struct error *set_place(const struct writer *writer, uint32_t path,
                               struct finding_place *cells)
{
    const struct code *code = &writer->profile->code;
    if (path == PATH_ROOT)
        return NULL;
    const struct place *place = code_place(code, path);
    cells->file = place->file;
    cells->line = place->line ? (double)place->line : NAN;
    return finding_name(writer->table, code_path_function(code, path)->name, &cells->function);
}

static struct error *add_wait(struct writer *writer, const struct merged *merged)
{
    static const char *const kinds[VERDICT_COUNT] = {[VERDICT_UNCLEAR] = "unclear_wait",
                                                     [VERDICT_CODE] = "wait",
                                                     [VERDICT_KERNEL] = "kernel_wait",
                                                     [VERDICT_NO_CPU] = "no_cpu_wait"};
    const struct delay *delay = &merged->delay;
    struct table *table = writer->table;
    struct finding finding = finding_of(kinds[delay->verdict], delay->wait_s, writer->whole);
    AUTO_FREE char *what = NULL;
    AUTO_FREE char *cause = NULL;
    finding.share_error = sqrt(merged->variance) / writer->whole->thread_s;
    finding.advice = advise(writer, delay, merged->family);
    finding.wait_kind = wait_kind_name(delay->kind);
    finding.call = delay->call;
    finding.from_trace = writer->diagnosis->waiting.from_trace;
    TRY(set_place(writer, delay->site, &finding.place));
    TRY(set_place(writer, delay->cause, &finding.cause));
    TRY(finding_list(table, &delay->ranks, &finding.ranks));
    TRY(finding_list(table, &delay->cause_ranks, &finding.cause_ranks));
    TRY(finding_list(table, &delay->cause_threads, &finding.cause_threads));
    TRY(delay_describe(delay, writer->profile, &what, &cause));
    TRY(text_set(&what, "lost %s%s%s", what, merged->elsewhere ? " and elsewhere" : "",
                 merged->family == FAMILY_MPI && writer->diagnosis->waiting.mpi_is_estimate
                     ? " (an estimate)"
                     : ""));
    if (delay->verdict == VERDICT_NO_CPU)
        explain(writer, PART_RUNQUEUE, &finding);
    writer->diagnosis->faulty = true;
    return add(writer, wait_is_mpi(delay->kind) ? PART_MPI : PART_OPENMP, finding, what, cause);
}

/* What is left of a family, where no cause stands out. */
static struct error *add_unclear(struct writer *writer, enum family family, double seconds,
                                 double small_s)
{
    static const struct {
        const char *what, *advice;
    } words[FAMILY_COUNT] = {
        [FAMILY_MPI] = {"lost waiting for other ranks", "see --waits for where"},
        [FAMILY_BARRIER] = {"lost waiting at OpenMP barriers", "see --openmp for uneven regions"},
        [FAMILY_LOCK] = {"lost waiting for OpenMP locks", "see --waits for the locks"},
        [FAMILY_IDLE] = {"lost with workers idle between OpenMP regions",
                         "see --waits for the serial code, or use more ranks with fewer threads"},
    };
    struct finding finding = finding_of("unclear_wait", seconds, writer->whole);
    finding.advice = words[family].advice;
    writer->diagnosis->faulty = true;
    return add(writer, family == FAMILY_MPI ? PART_MPI : PART_OPENMP, finding, words[family].what,
               writer->misplaced       ? "and its cause cannot be judged until placement is mended"
               : small_s > seconds / 2 ? "with many small causes"
                                       : "with too little evidence to name a cause");
}

static struct error *find_waits(struct writer *writer)
{
    double left_s[FAMILY_COUNT] = {0}, small_s[FAMILY_COUNT] = {0}, all_left_s = 0;
    vector_for_each (cause, &writer->blame.causes) {
        const struct delay *delay = &cause->value.delay;
        if (delay->verdict != VERDICT_UNCLEAR && reaches(writer, delay->wait_s, FAULT_SHARE) &&
            delay->wait_s > STANDARD_ERRORS * sqrt(cause->value.variance)) {
            TRY(add_wait(writer, &cause->value));
            continue;
        }
        all_left_s += delay->wait_s;
        left_s[cause->value.family] += delay->wait_s;
        if (delay->verdict != VERDICT_UNCLEAR)
            small_s[cause->value.family] += delay->wait_s;
    }
    if (!reaches(writer, all_left_s, NOTABLE_PART_SHARE))
        return NULL;
    writer->diagnosis->even = false;
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        if (reaches(writer, left_s[family], FAULT_SHARE))
            TRY(add_unclear(writer, family, left_s[family], small_s[family]));
    return NULL;
}

static struct error *find_plain(struct writer *writer, enum part part, const char *kind,
                                double seconds, const char *what, const char *advice)
{
    struct finding finding = finding_of(kind, seconds, writer->whole);
    if (!reaches(writer, seconds, NOTABLE_PART_SHARE))
        return NULL;
    finding.advice = advice;
    return add(writer, part, finding, what, NULL);
}

static struct error *find_startup(struct writer *writer, double seconds)
{
    struct finding finding = finding_of("mpi_startup", seconds, writer->whole);
    if (!reaches(writer, seconds, NOTABLE_PART_SHARE))
        return NULL;
    finding.advice = "this cost is fixed, so profile a longer run";
    finding.tier = TIER_GENERAL;
    return add(writer, PART_MPI, finding, "spent in MPI_Init and MPI_Finalize", NULL);
}

/* A rank that has exited has no more thread time, so that is added to the whole. */
static struct error *find_uneven_end(struct writer *writer, double seconds, double early_s)
{
    double gone_s = fmax(early_s - writer->diagnosis->efficiency.lifetime_s, 0);
    struct whole whole = *writer->whole;
    whole.thread_s += gone_s;
    struct finding finding = finding_of("uneven_end", seconds, &whole);
    AUTO_FREE char *what = NULL;
    if (!reaches(writer, seconds, NOTABLE_PART_SHARE))
        return NULL;
    const uint32_t rank = writer->diagnosis->efficiency.longest_rank;
    if (writer->profile->selection->region) {
        finding.advice = "see --ranks for whether it computes there, or waits for the others";
        TRY(text_set(&what, "of imbalance: rank %u is in this region the longest", rank));
    } else {
        finding.advice = "see --ranks for those that compute longer, and --functions for where";
        TRY(text_set(&what, "lost because ranks finish unevenly, with rank %u last", rank));
    }
    explain(writer, PART_MPI, &finding);
    return finding_add_loss(writer->table, &whole, finding, what, NULL);
}

static bool waits_passively(const struct profile *profile)
{
    vector_for_each (setting, &profile->launch->first.info.environment)
        if (!strcasecmp(*setting, "OMP_WAIT_POLICY=passive"))
            return true;
    return false;
}

/* The time in MPI and OpenMP that no delay covers. */
static struct error *find_costs(struct writer *writer)
{
    struct diagnosis *diagnosis = writer->diagnosis;
    const struct efficiency *run = &diagnosis->efficiency;
    double transfer_s = fmax(diagnosis->waiting.mpi_transfer_s, 0);
    double overhead_s = fmax(run->losses[LOSS_OVERHEAD], 0);
    /* Ranks that finish early wait for the rest in MPI_Finalize, or have gone. */
    double early_s = run->run_s * (double)run->ranks - run->runs_s;
    double traced_s = 0;
    vector_for_each (delay, &diagnosis->waiting.delays) {
        if (delay->call && !strcmp(delay->call, "MPI_Finalize"))
            traced_s += delay->wait_s;
        else
            diagnosis->parts[wait_is_mpi(delay->kind) ? PART_MPI : PART_OPENMP].seconds +=
                delay->wait_s;
    }
    diagnosis->parts[PART_MPI].seconds += transfer_s + run->lifetime_s;
    diagnosis->parts[PART_OPENMP].seconds += overhead_s;
    TRY(find_startup(writer, run->lifetime_s - early_s));
    TRY(find_plain(writer, PART_OPENMP, "serial_start", run->serial_start_s,
                   "spent by one thread, before the first OpenMP region",
                   "see --functions --thread 0; run that in parallel, or profile a longer run"));
    /* A thread that lacks a CPU makes every call and region look slow. */
    if (writer->misplaced)
        return NULL;
    if (writer->whole->probed && !writer->profile->quality.partial)
        TRY(find_uneven_end(writer, early_s - traced_s, early_s));
    TRY(find_plain(writer, PART_MPI, "mpi_transfer", transfer_s - writer->whole->mpi_runqueue_s,
                   "spent moving data in MPI, with nobody late",
                   "send fewer or smaller messages; see --mpi-sites and --mpi-sizes"));
    return find_plain(writer, PART_OPENMP, "openmp_overhead", overhead_s,
                      "spent in the OpenMP runtime, with nobody late",
                      waits_passively(writer->profile)
                          ? "waking threads is slow: try OMP_WAIT_POLICY=active, or fewer regions"
                          : "use fewer and larger regions, chunks or tasks; see --openmp");
}

static bool looks_even(const struct diagnosis *diagnosis, const struct profile *profile)
{
    double metrics[METRIC_COUNT];
    efficiency_conclude(&diagnosis->efficiency, NAN, metrics);
    return profile->quality.ranks_read >= profile->quality.ranks_expected &&
           !profile->selection->threads.count && diagnosis->efficiency.threads > 1 &&
           metrics[METRIC_MPI_LOAD_BALANCE] >= 1 - NOTABLE_PART_SHARE &&
           metrics[METRIC_OPENMP] >= EVEN_EFFICIENCY;
}

struct error *diagnosis_tabulate(struct diagnosis *diagnosis, struct profile *profile,
                                 const struct whole *whole, struct table *table)
{
    AUTO(writer)
    struct writer writer = {
        .diagnosis = diagnosis, .profile = profile, .whole = whole, .table = table};
    TRY(waiting_conclude(&diagnosis->waiting, profile));
    TRY(placement_conclude(&diagnosis->placement));
    TRY(slow_hosts_conclude(&diagnosis->slow, profile));
    TRY(code_label(&profile->code));
    TRY(blame_assign(&writer.blame, &diagnosis->waiting.delays, &diagnosis->placement,
                     &diagnosis->slow, &profile->code));
    diagnosis->even = looks_even(diagnosis, profile);
    for (enum fault_kind kind = 0; kind < FAULT_COUNT; kind++)
        TRY(find_fault(&writer, kind));
    TRY(find_slow_hosts(&writer));
    TRY(find_waits(&writer));
    return find_costs(&writer);
}
