/*
 * One thread's calls, regions, waits and samples as a single list of steps. Time never falls, and
 * each span is left, inside the one around it, whatever the trace holds and the window cuts off.
 */
#ifndef RANKPROF_EXPORT_TIMELINE_WALK_H
#define RANKPROF_EXPORT_TIMELINE_WALK_H

#include "export/timeline/stage.h"

/* Of those that begin and end together, the first is the outermost. */
enum span_kind {
    SPAN_REGION,
    SPAN_WAIT,
    SPAN_CALL,
    SPAN_KIND_COUNT,
};

struct walk_span {
    uint64_t entered, left;
    enum span_kind kind;
    uint32_t index;  /* in the thread's list of that kind */
    bool is_clipped; /* by the window */
};
DEFINE_VECTOR(walk_spans, struct walk_span);

enum step_kind {
    STEP_DONE,
    STEP_ENTER,
    STEP_LEAVE,
    STEP_SAMPLE,
};

struct step {
    enum step_kind kind;
    uint64_t time;
    struct walk_span span;
    const struct traced_sample *sample;
};

/* Set the first two, and leave the rest zero. */
struct walk {
    const struct stage *stage;
    const struct traced_thread *thread;
    size_t done[SPAN_KIND_COUNT], samples_done;
    struct walk_spans open;
    uint64_t time;
};

MUST_USE struct error *walk_next(struct walk *walk, struct step *step);
void walk_deinit(struct walk *walk);

#endif
