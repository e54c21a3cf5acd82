/* The function's loops, as --loops finds them: their time, their lines, and what a turn does. */
#include <inttypes.h>

#include "analysis/annotate/study.h"
#include "base/scope.h"

#define HOT_LOOP 0.02 /* of the function */

static struct error *charge_host(struct study *study, const struct host *host)
{
    struct catalogue *catalogue = &study->catalogue;
    const struct instruction *instructions = host->routine->listing->instructions.items;
    for (size_t at = 0; at < host->steps.count; at++) {
        double seconds = step_seconds(study, host->steps.items[at]);
        struct placing placing;
        if (at && seconds == 0)
            continue;
        TRY(catalogue_place(catalogue, study->code, host->module, host->routine,
                            instructions[at].address, &placing));
        if (placing.version == NO_LOOP)
            continue;
        struct version *version = &catalogue->versions.items[placing.version];
        version->seconds += seconds;
        version->inside_s += placing.remainder ? 0 : seconds;
        catalogue->loops.items[version->loop].pace_s[placing.pace] += seconds;
    }
    return NULL;
}

/* Finds the copy of the function that holds the loop's statement. A loop around it has none. */
static void locate(const struct study *study, struct ring *ring)
{
    const struct host *host = &study->hosts.items[ring->host];
    const struct version *version = ring->version;
    const struct source_loop *source = &study->catalogue.loops.items[version->loop];
    const struct loop_span *span = &version->span;
    ring->own = !span->file && host->steps.items[version->shape->header].spot != NONE;
    for (uint32_t at = version->shape->first; span->file && at <= version->shape->last; at++) {
        for (uint32_t spot = host->steps.items[at].spot; spot != NONE;
             spot = spot_key(study->sheet, spot)->outer) {
            const struct spot_key *key = spot_key(study->sheet, spot);
            if (key->file != span->file || key->line < span->first_line ||
                key->line > span->last_line)
                continue;
            ring->first = (struct spot_key){key->file, source->first_line, key->outer};
            ring->last_line = span->last_line;
            ring->own = true;
        }
        if (ring->own)
            return;
    }
}

static bool starts_with(const struct ring *a, const struct ring *b)
{
    return !memcmp(&a->first, &b->first, sizeof a->first);
}

/* The loop of an OpenMP construct can have the line of one inside it, and is still another. */
static bool is_twin(const struct ring *a, const struct ring *b)
{
    return starts_with(a, b) && a->nests == b->nests;
}

/* One loop of the source can be several: vector and scalar versions, and a template's instances. */
static void sum_twins(struct study *study, struct ring *ring)
{
    const struct source_loop *sources = study->catalogue.loops.items;
    struct ring *rings = study->rings.items, *best = ring;
    double seconds = 0;
    uint32_t last_line = 0;
    vector_for_each (other, &study->rings) {
        const struct ring *at = other;
        while (at && !is_twin(at, ring))
            at = at->version->outer == NO_LOOP ? NULL : &rings[at->version->outer];
        seconds += at ? other->version->seconds : 0;
        if (at != other)
            continue;
        int order = COMPARE(sources[other->version->loop].hottest == other->version,
                            sources[best->version->loop].hottest == best->version);
        if ((order ? order : COMPARE(other->version->inside_s, best->version->inside_s)) > 0)
            best = other;
        other->summed = true;
        last_line = MAX(last_line, other->last_line);
    }
    best->last_line = last_line;
    if (seconds > HOT_LOOP * study->sheet->total_s)
        best->all_s = seconds;
}

struct error *study_loops(struct study *study)
{
    vector_for_each (host, &study->hosts) {
        TRY(charge_host(study, host));
        for (uint32_t loop = 0; loop < host->routine->loops.count; loop++)
            TRY(rings_push(
                &study->rings,
                (struct ring){.host = (uint32_t)(host - study->hosts.items), .loop = loop}));
    }
    TRY(catalogue_conclude(&study->catalogue));
    for (size_t i = study->rings.count; i-- > 0;) {
        struct ring *ring = &study->rings.items[i];
        ring->version = &study->catalogue.versions.items[i];
        ring->seconds += ring->version->seconds;
        if (ring->version->outer != NO_LOOP)
            study->rings.items[ring->version->outer].seconds += ring->seconds;
        /* Its set-up and remainder lie outside it. */
        ring->seconds -= ring->version->seconds - ring->version->inside_s;
        locate(study, ring);
        ring->hot = ring->own && ring->seconds > HOT_LOOP * study->sheet->total_s;
    }
    for (size_t i = study->rings.count; i-- > 0;) {
        const struct ring *ring = &study->rings.items[i];
        if (ring->version->outer == NO_LOOP)
            continue;
        struct ring *outer = &study->rings.items[ring->version->outer];
        outer->nests |= ring->nests || !starts_with(ring, outer);
    }
    vector_for_each (ring, &study->rings)
        if (ring->first.file && !ring->summed && ring->seconds + ring->version->seconds > 0)
            sum_twins(study, ring);
    return NULL;
}

/* Whether the source's loop spent its time in a scalar remainder that is no loop. */
static bool is_bypassed(const struct study *study, const struct ring *ring)
{
    const struct source_loop *source = &study->catalogue.loops.items[ring->version->loop];
    return !study->analysis->question.with_asm && source_loop_pace(source) == PACE_SCALAR &&
           pace_of(&ring->version->shape->mix) == PACE_VECTOR;
}

struct error *ring_fill(struct study *study, const struct ring *ring, struct row *row)
{
    const struct loop *shape = ring->version->shape;
    const struct mix *mix = &shape->mix;
    bool bypassed = is_bypassed(study, ring), known = !bypassed && !mix->unknown;
    row->vector_bits = bypassed ? 0 : known && !mix->scalable ? (double)mix->vector_bits : NAN;
    row->flops = known && !mix->scalable ? (double)mix->flops : NAN;
    row->accesses = known ? (double)(mix->loads + mix->stores) : NAN;
    row->flops_per_access = row->accesses > 0 ? row->flops / row->accesses : NAN;
    return table_print(study->table, &row->loop, "0x%" PRIx64,
                       ring->version->routine->listing->instructions.items[shape->header].address);
}

/* Then its own instructions say little about its speed. */
static bool is_mostly_calls(const struct study *study, const struct ring *ring)
{
    const struct host *host = &study->hosts.items[ring->host];
    double own_s = 0, all_s = 0;
    for (uint32_t at = ring->version->shape->first; at <= ring->version->shape->last; at++) {
        struct step step = host->steps.items[at];
        if (host->routine->loop_of.items[at] != ring->loop)
            continue;
        all_s += step_seconds(study, step);
        if (host->routine->operations.items[at].flow != FLOW_CALL)
            own_s += step_seconds(study, step);
    }
    return own_s < all_s / 2;
}

struct error *ring_describe(struct study *study, const struct ring *ring, double seconds,
                            const char **notes)
{
    const struct mix *mix = &ring->version->shape->mix;
    double percent = 100 * seconds / study->analysis->whole.thread_s;
    uint32_t accesses = mix->loads + mix->stores;
    if (!ring->version->shape->innermost)
        return study_note(study, notes, "outer loop, %.1f%%", percent);
    if (mix->unknown || is_bypassed(study, ring))
        return study_note(study, notes, "loop, %.1f%%: %s", percent,
                          mix->unknown ? "objdump could not decode all of it"
                                       : "vectorised, but mostly in its scalar remainder");
    AUTO_FREE char *text = NULL;
    TRY(mix->vector_bits ? text_set(&text, "%u-bit vectors", mix->vector_bits)
                         : text_set(&text, "%s", mix->scalable ? "SVE; at 128 bits" : "scalar"));
    if (is_mostly_calls(study, ring))
        return study_note(study, notes, "loop, %.1f%%: %s, and mostly in calls", percent, text);
    TRY(text_set(&text, "%s, %u flop%s / %u access%s", text, mix->flops, mix->flops == 1 ? "" : "s",
                 accesses, accesses == 1 ? "" : "es"));
    if (accesses && mix->flops)
        TRY(text_set(&text, mix->flops < 10 * accesses ? "%s = %.2g" : "%s = %.0f", text,
                     (double)mix->flops / accesses));
    study->ratios = true;
    return study_note(study, notes, "loop, %.1f%%: %s", percent, text);
}
