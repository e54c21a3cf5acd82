/*
 * A sample covers the time that it stands for, up to its own moment. A short gap after it is taken
 * for jitter and bridged. A long one stays, since nothing is known of it.
 *
 *     samples      a       a        b                      b
 *     slices  ├──────── a ────┼─ b ─┤                ├─ b ─┤
 */
#include "base/scope.h"
#include "export/timeline/perfetto_stream.h"

/* Perfetto drops what is nested deeper than 255. */
#define MOST_FRAMES 200

/* In lengths of a neighbouring sample. */
#define LONGEST_BRIDGE 2

struct frame {
    uint32_t function;
    uint64_t samples, us; /* of the thread, before it */
};

struct stack {
    struct stream *stream;
    uint64_t track;
    struct frame frames[MOST_FRAMES];
    size_t depth;
    uint64_t samples, us;
};

static struct error *unwind_to(struct stack *stack, size_t depth, uint64_t time)
{
    while (stack->depth > depth) {
        const struct frame *frame = &stack->frames[--stack->depth];
        stream_event_open(stack->stream, stack->track, time, EVENT_END);
        stream_event_argument(stack->stream, ARGUMENT_SAMPLES,
                              (int64_t)(stack->samples - frame->samples));
        stream_event_argument(stack->stream, ARGUMENT_SAMPLED_US, (int64_t)(stack->us - frame->us));
        TRY(stream_event_close(stack->stream));
    }
    return NULL;
}

static struct error *move_to(struct stack *stack, struct u32_vector *steps, uint64_t time)
{
    const struct code *code = stack->stream->code;
    if (steps->count > MOST_FRAMES) {
        steps->items[MOST_FRAMES - 2] = PATH_UNKNOWN;
        steps->items[MOST_FRAMES - 1] = steps->items[steps->count - 1];
        steps->count = MOST_FRAMES;
    }
    size_t kept = 0;
    while (kept < MIN(stack->depth, steps->count) &&
           stack->frames[kept].function == code_place(code, steps->items[kept])->function)
        kept++;
    TRY(unwind_to(stack, kept, time));
    while (stack->depth < steps->count) {
        const uint32_t index = code_place(code, steps->items[stack->depth])->function;
        const struct function *function = code_function(code, index);
        stack->frames[stack->depth++] = (struct frame){index, stack->samples, stack->us};
        stream_event_open(stack->stream, stack->track, time, EVENT_BEGIN);
        stream_event_name(stack->stream, CATEGORY_SAMPLE, function->label);
        if (function->symbol && function->symbol->file)
            stream_event_place(stack->stream, (struct place){function->symbol->file,
                                                             function->symbol->line, index});
        TRY(stream_event_close(stack->stream));
    }
    return NULL;
}

struct error *stream_samples(struct stream *stream, const struct stage *stage,
                             const struct trace_thread *thread, uint64_t track)
{
    struct stack stack = {.stream = stream, .track = track};
    AUTO(u32_vector) struct u32_vector steps = {0};
    uint64_t covered = stage->from, last_length = 0;
    vector_for_each (sample, &thread->events.samples) {
        if (!stage_has_moment(stage, sample->time))
            continue;
        const uint64_t length = sample->value_us * MICROSECOND;
        uint64_t begins = MAX(subtract_or_zero(sample->time, length), covered);
        if (!stack.depth)
            begins = MAX(begins, MIN(thread->began, sample->time));
        else if (begins - covered > LONGEST_BRIDGE * MAX(last_length, length))
            TRY(unwind_to(&stack, 0, covered));
        else if (begins - covered > LONGEST_BRIDGE * last_length)
            begins = covered;
        TRY(stage_unroll(stage, stage_sample_path(sample), &steps));
        TRY(move_to(&stack, &steps, begins));
        stack.samples++;
        stack.us += sample->value_us;
        covered = MAX(begins, sample->time);
        last_length = length;
    }
    return unwind_to(&stack, 0, covered);
}
