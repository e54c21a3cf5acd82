#include "analysis/heap/findings.h"

#include <signal.h>

#include "base/amount.h"
#include "base/scope.h"

#define NOTABLE_BYTES (32.0 * MIB)
#define NOTABLE_LEAK_SHARE 0.25 /* of the peak */
#define MANY_BLOCKS 100
#define NOTABLE_UNTOUCHED_SHARE 0.1
#define NEAR_PEAK 0.9
/* A checkpoint this soon after a peak may be the one that it brought on. */
#define FRESH_PEAK (2 * SECOND)

void heap_findings_deinit(struct heap_findings *findings)
{
    heap_overview_deinit(&findings->overview);
    heap_tallies_deinit(&findings->tallies);
}

/* Of the rank that was added last. What is not in memory is to blame for nothing. */
static struct heap_case case_of(const struct heap_tallies *tallies, const struct heap_slice *heap,
                                const struct heap_rank *rank, enum heap_measure measure)
{
    struct heap_case found = {.rank = (uint32_t)rank->number,
                              .host = rank->host,
                              .bytes = measure == HEAP_AT_PEAK ? rank->peak_bytes
                                                               : heap->sums.bytes[measure],
                              .untouched_bytes = heap->sums.untouched};
    double most = 0;
    vector_for_each (index, &tallies->last) {
        const struct heap_tally_map_entry *entry = &tallies->all.items[*index];
        const double bytes = entry->value.last_bytes[measure];
        if (bytes - entry->value.last_untouched <= most)
            continue;
        most = bytes - entry->value.last_untouched;
        found.caller = entry->value.caller;
        found.call = entry->key.call;
        found.caller_bytes = fmin(bytes, found.bytes);
    }
    return found;
}

/* The kernel and the batch systems kill with SIGKILL, and may take the recorder along. */
static bool may_lack_memory(const struct rank *rank, double held_bytes)
{
    const struct rank_info *info = &rank->info;
    if (info->ending == RANK_UNFINISHED && info->wall_ns > rank->heap.peak_ns + FRESH_PEAK)
        return false;
    const bool is_killed = info->ending == RANK_UNFINISHED ||
                           info->status == (info->ending == RANK_EXITED ? 128 : 0) + SIGKILL;
    return is_killed &&
           held_bytes >= fmax(NOTABLE_BYTES, NEAR_PEAK * (double)rank->heap.peak.bytes);
}

static struct error *judge_end(struct heap_findings *findings, const struct code *code,
                               const struct slice *slice, struct heap_case end)
{
    const struct rank *rank = &slice->rank;
    const double refused = (double)rank->heap.failed_bytes;
    if (!(refused > 0 || may_lack_memory(rank, end.bytes)))
        return NULL;
    const bool is_surer = (refused > 0) != (findings->refused_bytes > 0);
    if (findings->end.host && (is_surer ? !(refused > 0) : end.bytes <= findings->end.bytes))
        return NULL;
    findings->end = end;
    findings->refused_bytes = refused;
    findings->was_killed = rank->info.ending != RANK_UNFINISHED;
    return requester_find(&findings->tallies.callers, code,
                          slice->paths.items[rank->heap.failed_node], &findings->refused_caller);
}

struct error *heap_findings_add(struct heap_findings *findings, struct analysis *analysis,
                                const struct slice *slice)
{
    AUTO(heap_slice) struct heap_slice heap = {0};
    struct heap_rank rank;
    if (slice->rank.heap.probe == RANK_HEAP_ABSENT)
        return NULL;
    TRY(heap_overview_add(&findings->overview, analysis, slice, &heap, &rank));
    TRY(heap_tallies_add(&findings->tallies, analysis, slice, &heap, rank.host));
    if (isnan(rank.peak_bytes))
        return NULL;
    if (findings->overview.worst.number == rank.number)
        findings->peak = case_of(&findings->tallies, &heap, &rank, HEAP_AT_PEAK);
    return heap.known.measures[HEAP_HELD]
               ? judge_end(findings, &analysis->question.profile->code, slice,
                           case_of(&findings->tallies, &heap, &rank, HEAP_HELD))
               : NULL;
}

/* `finding` has its text and advice. */
static struct error *add_case(struct table *table, const struct code *code, struct finding finding,
                              const struct heap_case *found)
{
    char amount[AMOUNT_SIZE];
    const char *cause = NULL;
    TRY(table_print(table, &finding.ranks, "%u", found->rank));
    finding.host = found->host;
    if (found->untouched_bytes >= NOTABLE_UNTOUCHED_SHARE * found->bytes && found->bytes > 0) {
        bytes_format(fmin(found->untouched_bytes, found->bytes), amount);
        TRY(table_print(table, &finding.text, "%s (%s untouched)", finding.text, amount));
    }
    if (found->caller != PATH_ROOT) {
        bytes_format(found->caller_bytes, amount);
        finding.cause = requester_cells(code, found->caller);
        if (!finding.place.function)
            finding.place = finding.cause;
        TRY(heap_place_describe(table, code, found->caller, found->call, &cause));
        TRY(table_print(table, &cause, "%s of it from %s", amount, cause));
    }
    return finding_add(table, finding, cause);
}

static struct error *find_end(const struct heap_findings *findings, struct analysis *analysis,
                              struct table *table)
{
    const struct code *code = &analysis->question.profile->code;
    const struct heap_case *end = &findings->end;
    struct finding finding = finding_of("heap_at_end", 0, &analysis->whole);
    char held[AMOUNT_SIZE], refused[AMOUNT_SIZE];
    bytes_format(end->bytes, held);
    finding.tier = findings->was_killed ? TIER_URGENT : TIER_SPECIFIC;
    if (findings->refused_bytes > 0) {
        const char *place;
        bytes_format(findings->refused_bytes, refused);
        finding.place = requester_cells(code, findings->refused_caller);
        TRY(requester_describe(table, code, findings->refused_caller, &place));
        TRY(table_print(table, &finding.text, "Rank %u was refused %s in %s, and held %s",
                        end->rank, refused, place, held));
        finding.advice = "check that size and the limits on memory; see --heap for the other lines";
    } else {
        TRY(table_print(table, &finding.text, "Rank %u held %s of heap, its most, when %s",
                        end->rank, held, findings->was_killed ? "it was killed" : "last saved"));
        finding.advice = "if it ran out of memory, see --heap for the lines, and --heap-ranks";
    }
    return add_case(table, code, finding, end);
}

static struct error *find_peak(const struct heap_findings *findings, struct analysis *analysis,
                               struct table *table)
{
    const struct heap_case *peak = &findings->peak;
    struct finding finding = finding_of("heap_peak", 0, &analysis->whole);
    char amount[AMOUNT_SIZE];
    bytes_format(peak->bytes, amount);
    finding.tier = findings->end.host ? TIER_BACKGROUND : TIER_GENERAL;
    finding.advice = "see --heap for the lines, and --memory for its course";
    TRY(table_print(table, &finding.text, "The heap peaks at %s", amount));
    if (analysis->whole.ranks > 1)
        TRY(table_print(table, &finding.text, "%s on rank %u", finding.text, peak->rank));
    return add_case(table, &analysis->question.profile->code, finding, peak);
}

/* Arrays that last to the end are no fault. A line that keeps on losing blocks is. */
static bool is_leak(const struct heap_tally_map_entry *entry, const struct heap_overview *overview)
{
    const struct heap_sums *sums = &entry->value.sums;
    const double ranks = (double)overview->observed_ranks, leaked = sums->bytes[HEAP_LEAKED];
    const double blocks = sums->calls * leaked / fmax(sums->bytes[HEAP_ALLOCATED], leaked);
    return entry->value.caller != PATH_ROOT && leaked >= NOTABLE_BYTES * ranks &&
           leaked >= NOTABLE_LEAK_SHARE * overview->sums.bytes[HEAP_AT_PEAK] &&
           blocks >= MANY_BLOCKS * ranks;
}

static struct error *find_leak(const struct heap_findings *findings, struct analysis *analysis,
                               struct table *table)
{
    const struct heap_tally_map_entry *worst = NULL;
    vector_for_each (entry, &findings->tallies.all)
        if (is_leak(entry, &findings->overview) &&
            (!worst || entry->value.sums.bytes[HEAP_LEAKED] > worst->value.sums.bytes[HEAP_LEAKED]))
            worst = entry;
    if (!worst)
        return NULL;
    const struct code *code = &analysis->question.profile->code;
    struct finding finding = finding_of("heap_leak", 0, &analysis->whole);
    char amount[AMOUNT_SIZE];
    bytes_format(worst->value.sums.bytes[HEAP_LEAKED], amount);
    finding.tier = TIER_GENERAL;
    finding.place = requester_cells(code, worst->value.caller);
    finding.advice =
        "if --memory shows the heap growing, free those blocks once they are done with";
    TRY(heap_place_describe(table, code, worst->value.caller, worst->key.call, &finding.text));
    TRY(table_print(table, &finding.text, "%s from %s is never freed", amount, finding.text));
    return finding_add(table, finding, NULL);
}

struct error *heap_findings_find(struct heap_findings *findings, struct analysis *analysis,
                                 struct table *table)
{
    TRY(heap_overview_warn(&findings->overview, analysis));
    if (findings->end.host)
        TRY(find_end(findings, analysis, table));
    if (findings->peak.host)
        TRY(find_peak(findings, analysis, table));
    return find_leak(findings, analysis, table);
}
