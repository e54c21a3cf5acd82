#include "export/timeline/walk.h"

void walk_deinit(struct walk *walk)
{
    walk_spans_deinit(&walk->open);
}

static bool span_at(const struct traced_thread *thread, enum span_kind kind, size_t index,
                    struct walk_span *span)
{
    *span = (struct walk_span){.kind = kind, .index = (uint32_t)index};
    if (kind == SPAN_REGION && index < thread->regions.count) {
        span->entered = thread->regions.items[index].entered;
        span->left = thread->regions.items[index].left;
    } else if (kind == SPAN_WAIT && index < thread->waits.count) {
        span->entered = thread->waits.items[index].entered;
        span->left = thread->waits.items[index].left;
    } else if (kind == SPAN_CALL && index < thread->calls.count) {
        span->entered = thread->calls.items[index].entered;
        span->left = thread->calls.items[index].left;
    } else {
        return false;
    }
    return true;
}

static bool peek_kind(struct walk *walk, enum span_kind kind, struct walk_span *span)
{
    for (; span_at(walk->thread, kind, walk->done[kind], span); walk->done[kind]++)
        if (stage_has_span(walk->stage, span->entered, span->left))
            return true;
    return false;
}

/* The next to be entered, not yet clipped. */
static bool peek_span(struct walk *walk, struct walk_span *next)
{
    bool found = false;
    for (enum span_kind kind = 0; kind < SPAN_KIND_COUNT; kind++) {
        struct walk_span span;
        if (peek_kind(walk, kind, &span) &&
            (!found || span.entered < next->entered ||
             (span.entered == next->entered && span.left > next->left))) {
            *next = span;
            found = true;
        }
    }
    return found;
}

static const struct traced_sample *peek_sample(struct walk *walk)
{
    const struct traced_samples *samples = &walk->thread->samples;
    for (; walk->samples_done < samples->count; walk->samples_done++)
        if (stage_has_moment(walk->stage, samples->items[walk->samples_done].time))
            return &samples->items[walk->samples_done];
    return NULL;
}

static struct error *enter(struct walk *walk, struct walk_span span, struct step *step)
{
    walk->done[span.kind]++;
    span.is_clipped = span.entered < walk->stage->from || span.left > walk->stage->to;
    span.entered = walk->time = MAX(span.entered, walk->time);
    span.left = MAX(MIN(span.left, walk->stage->to), span.entered);
    if (walk->open.count)
        span.left = MIN(span.left, walk->open.items[walk->open.count - 1].left);
    *step = (struct step){.kind = STEP_ENTER, .time = walk->time, .span = span};
    return walk_spans_push(&walk->open, span);
}

struct error *walk_next(struct walk *walk, struct step *step)
{
    walk->time = MAX(walk->time, walk->stage->from);
    struct walk_span next = {0};
    bool has_next = peek_span(walk, &next);
    const struct traced_sample *sample = peek_sample(walk);
    uint64_t enters = has_next ? next.entered : UINT64_MAX;
    uint64_t sampled = sample ? sample->time : UINT64_MAX;

    if (walk->open.count) {
        struct walk_span *inner = &walk->open.items[walk->open.count - 1];
        /* A call's time counts for more than that of a wait which overlaps its start. */
        if (has_next && next.kind == SPAN_CALL && inner->kind == SPAN_WAIT &&
            MIN(next.left, walk->stage->to) > inner->left)
            inner->left = MIN(inner->left, MAX(enters, walk->time));
        if (inner->left <= MIN(enters, sampled)) {
            walk->time = inner->left;
            *step = (struct step){.kind = STEP_LEAVE, .time = walk->time, .span = *inner};
            walk->open.count--;
            return NULL;
        }
    }
    if (has_next && enters <= sampled)
        return enter(walk, next, step);
    *step = (struct step){.kind = STEP_DONE};
    if (sample) {
        walk->samples_done++;
        walk->time = MAX(walk->time, sampled);
        *step = (struct step){.kind = STEP_SAMPLE, .time = walk->time, .sample = sample};
    }
    return NULL;
}
