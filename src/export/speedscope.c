/* speedscope's JSON: a profile for each thread, written as the ranks come, and then the frames. */
#include <inttypes.h>
#include <math.h>

#include "analysis/branches.h"
#include "base/scope.h"
#include "export/export.h"
#include "export/sequence.h"
#include "export/sheet.h"
#include "export/words.h"

#define START "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
#define MOST_MEGABYTES 500 /* a browser reads no longer text */

DEFINE_MAP(frame_ids, uint32_t, bool);

struct state {
    struct frame_ids frames; /* by function */
    struct u32_vector steps;
    size_t ranks, profiles, untimed;
};

static struct error *print_stack(struct state *state, const struct code *code, uint32_t path,
                                 FILE *file)
{
    TRY(path_unroll(code, path, &state->steps));
    for (size_t i = state->steps.count; i-- > 0;) {
        struct frame_ids_entry *frame;
        TRY(frame_ids_insert(&state->frames, code_place(code, state->steps.items[i])->function,
                             &frame));
        fprintf(file, "%c%td", i + 1 == state->steps.count ? '[' : ',',
                frame - state->frames.items);
    }
    fputc(']', file);
    return NULL;
}

/* speedscope knows no lines, so paths that differ only in those are one stack. */
static bool is_one_stack(const struct code *code, uint32_t a, uint32_t b)
{
    for (; a != b; a = code_caller(code, a), b = code_caller(code, b))
        if (code_place(code, a)->function != code_place(code, b)->function)
            return false;
    return true;
}

static void join_neighbours(struct beats *beats, const struct code *code)
{
    size_t kept = 0;
    vector_for_each (beat, beats)
        if (kept && is_one_stack(code, beats->items[kept - 1].path, beat->path))
            beats->items[kept - 1].seconds += beat->seconds;
        else
            beats->items[kept++] = *beat;
    beats->count = kept;
}

static struct error *print_thread(struct export_job *job, const struct slice *slice,
                                  const struct cost *costs, size_t count)
{
    struct state *state = job->state;
    FILE *file = job->file;
    AUTO(beats) struct beats beats = {0};
    AUTO_FREE char *name = NULL;
    bool is_timed;
    TRY(sequence_find(&beats, &is_timed, slice, job->profile->selection, costs, count));
    join_neighbours(&beats, &job->profile->code);
    state->untimed += !is_timed;
    TRY(text_set(&name, "rank %u, thread %u, on %s%s", slice->number,
                 slice->threads.items[costs->thread].number, slice->rank.info.host,
                 is_timed ? "" : " (not in order of time)"));
    fputs(state->profiles++ ? ",\n" : "\n", file);
    fputs("{\"type\":\"sampled\",\"unit\":\"nanoseconds\",\"name\":", file);
    TRY(words_print_json(file, name));
    fputs(",\n\"samples\":[", file);
    vector_for_each (beat, &beats) {
        fputs(beat == beats.items ? "" : ",", file);
        TRY(print_stack(state, &job->profile->code, beat->path, file));
    }
    fputs("],\n\"weights\":[", file);
    uint64_t total = 0;
    vector_for_each (beat, &beats) {
        uint64_t ns = (uint64_t)llround(beat->seconds * 1e9);
        fprintf(file, "%s%" PRIu64, beat == beats.items ? "" : ",", ns);
        total += ns;
    }
    fprintf(file, "],\n\"startValue\":0,\"endValue\":%" PRIu64 "}", total);
    return NULL;
}

static struct error *add(struct export_job *job, const struct slice *slice)
{
    struct state *state = job->state;
    const struct costs *costs = &slice->costs;
    if (!state->ranks++)
        fputs(START "\"exporter\":\"" EXPORT_CREATOR "\",\"profiles\":[", job->file);
    for (size_t first = 0, end = 0; first < costs->count; first = end) {
        while (end < costs->count && costs->items[end].thread == costs->items[first].thread)
            end++;
        TRY(print_thread(job, slice, costs->items + first, end - first));
    }
    return export_check_size(job->profile, state->ranks, (double)ftell(job->file) / 1e6,
                             MOST_MEGABYTES, "MB");
}

static struct error *print_frame(FILE *file, const struct function *function)
{
    fputs("{\"name\":", file);
    TRY(words_print_json(file, function->label));
    if (function_file(function)) {
        fputs(",\"file\":", file);
        TRY(words_print_json(file, function_file(function)));
    }
    if (function_line(function))
        fprintf(file, ",\"line\":%u", function_line(function));
    fputc('}', file);
    return NULL;
}

static struct error *write_file(struct export_job *job)
{
    const struct state *state = job->state;
    fputs("],\n\"shared\":{\"frames\":[\n", job->file);
    vector_for_each (frame, &state->frames) {
        fputs(frame == state->frames.items ? "" : ",\n", job->file);
        TRY(print_frame(job->file, code_function(&job->profile->code, frame->key)));
    }
    fputs("]},\n\"name\":", job->file);
    TRY(words_print_json(job->file, job->profile->launch->name));
    fputs("}\n", job->file);
    if (!state->untimed)
        return NULL;
    AUTO_FREE char *warning = NULL;
    TRY(text_set(&warning,
                 "%zu of %zu threads are not in order of time, as the timeline kept too few of "
                 "their call paths; with --time they are",
                 state->untimed, state->profiles));
    return quality_warn(&job->profile->quality, warning);
}

static bool recognises(const char *path)
{
    return export_is_ours(path, 0, START "\"exporter\":\"rankprof ");
}

static void deinit(void *memory)
{
    struct state *state = memory;
    frame_ids_deinit(&state->frames);
    u32_vector_deinit(&state->steps);
}

const struct exporter speedscope_exporter = {
    .name = "speedscope",
    .suffix = ".speedscope.json",
    .hint = "open it at www.speedscope.app, or with: speedscope %s",
    .needs = {.timeline = true},
    .state_size = sizeof(struct state),
    .recognises = recognises,
    .add = add,
    .write = write_file,
    .deinit = deinit,
};
