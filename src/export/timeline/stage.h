/* What both timelines show of a trace: which threads, which stretch of time, and by what names. */
#ifndef RANKPROF_EXPORT_TIMELINE_STAGE_H
#define RANKPROF_EXPORT_TIMELINE_STAGE_H

#include "export/export.h"

/* The highest resident size between two times. */
struct memory_step {
    uint64_t from, to, bytes;
};
DEFINE_VECTOR(memory_steps, struct memory_step);

DEFINE_MAP(memory_by_rank, uint32_t, struct rank_memory);

/* It is the state of both exporters. */
struct stage {
    struct memory_by_rank memory; /* which the trace lacks */
    const struct trace *trace;
    const struct code *code;
    uint64_t from, to;       /* `to` is UINT64_MAX if the end is not cut off */
    bool shows_helpers;      /* as --thread names them */
    struct u32_vector ranks; /* indexes of those with a thread that is shown */
    struct u32_vector seats; /* the inverse: for each of the trace's ranks, or TRACE_NONE */
};

/* The exporter's `add` and `deinit`. */
MUST_USE struct error *stage_add(struct export_job *job, const struct slice *slice);
void stage_deinit(void *state);

/* The first step of `write`. */
MUST_USE struct error *stage_open(struct export_job *job, struct stage **stage);

bool stage_shows_thread(const struct stage *stage, const struct trace_rank *rank, uint32_t thread);

static inline bool stage_has_moment(const struct stage *stage, uint64_t time)
{
    return stage->from <= time && time < stage->to;
}

static inline bool stage_has_span(const struct stage *stage, uint64_t entered, uint64_t left)
{
    return entered < stage->to && (left > stage->from || entered >= stage->from);
}

/* Replaces the list's content. */
MUST_USE struct error *stage_memory(const struct stage *stage, const struct trace_rank *rank,
                                    struct memory_steps *steps);

/* Why and when a thread's trace ends on the stage, before the program did; or NULL. */
const char *stage_early_end(const struct stage *stage, const struct trace_rank *rank,
                            const struct trace_thread *thread, uint64_t *time);

/* The step of a path that has a construct's line. */
uint32_t stage_construct_step(const struct stage *stage, uint32_t construct);

/* As Score-P has it: "!$omp parallel @solver.c:12". Sets `*name` as text_set does. */
MUST_USE struct error *stage_name_construct(const struct stage *stage, uint32_t construct,
                                            bool is_wait, char **name);

/* A sample's path, which is never the root. */
uint32_t stage_sample_path(const struct traced_sample *sample);

/* Replaces the list's content by a path's steps, outermost first. */
MUST_USE struct error *stage_unroll(const struct stage *stage, uint32_t path,
                                    struct u32_vector *steps);

#endif
