/* Each thread's steps as the events of one location. */
#include "base/scope.h"
#include "export/timeline/otf2_archive.h"

/* A span that was entered. Whatever happens in it must be below its context. */
struct level {
    uint32_t context;
    uint32_t path; /* that the context stands for */
};
DEFINE_VECTOR(levels, struct level);

struct scribe {
    struct archive *archive;
    uint32_t rank_index;
    const struct trace_rank *rank;
    struct agenda agenda;
    struct team_lists teams;
    struct memory_steps memory;
    size_t memory_done;

    struct otf2_location *location;
    OTF2_EvtWriter *writer;
    struct walk walk;
    struct levels levels;
    uint32_t context; /* of the last event */
    bool ends_early;  /* at `until`, and that is still to be written */
    uint64_t until;
};

static void scribe_deinit(struct scribe *scribe)
{
    agenda_deinit(&scribe->agenda);
    team_list_deinit(&scribe->teams);
    memory_steps_deinit(&scribe->memory);
    walk_deinit(&scribe->walk);
    levels_deinit(&scribe->levels);
}

static struct level innermost(const struct scribe *scribe)
{
    return scribe->levels.count ? scribe->levels.items[scribe->levels.count - 1]
                                : (struct level){OTF2_UNDEFINED_CALLING_CONTEXT, PATH_ROOT};
}

/* Only the calling frame is traced. A sample that fell in the call has the rest. */
static uint32_t sampled_call_path(const struct scribe *scribe, struct walk_span span,
                                  uint32_t function)
{
    const struct code *code = scribe->archive->stage->code;
    const struct traced_samples *samples = &scribe->walk.thread->samples;
    for (size_t at = scribe->walk.samples_done;
         at < samples->count && samples->items[at].time < span.left; at++) {
        uint32_t path = code_traits(code, samples->items[at].node)->folded;
        if (code_traits(code, path)->call != function)
            continue;
        while (code_traits(code, code_caller(code, path))->call)
            path = code_caller(code, path);
        return path;
    }
    return PATH_ROOT;
}

static struct error *place_call(struct scribe *scribe, struct walk_span span, struct level *level)
{
    struct archive *archive = scribe->archive;
    const struct traced_call *call = &scribe->walk.thread->calls.items[span.index];
    const struct trace_site *site = &archive->stage->trace->sites.items[call->site];
    uint32_t path = sampled_call_path(scribe, span, site->function);
    if (path != PATH_ROOT) {
        TRY(context_graft(archive, level->path, code_caller(archive->stage->code, path),
                          &level->context));
    } else {
        TRY(context_graft(archive, PATH_ROOT, PATH_UNKNOWN, &level->context));
        TRY(context_graft(archive, PATH_UNKNOWN, site->path, &level->context));
    }
    level->path = path;
    if (call->repeats > 1)
        TRY_OTF2(archive,
                 OTF2_AttributeList_AddUint32(archive->attributes, ATTRIBUTE_CALLS, call->repeats));
    return context_extend(archive, (struct region_key){REGION_FUNCTION, site->function}, TRACE_NONE,
                          &level->context);
}

static struct error *place_span(struct scribe *scribe, struct walk_span span, struct level *level)
{
    const struct traced_thread *thread = scribe->walk.thread;
    if (span.kind == SPAN_CALL)
        return place_call(scribe, span, level);
    struct region_key key;
    if (span.kind == SPAN_REGION) {
        const struct traced_region *region = &thread->regions.items[span.index];
        TRY(context_graft(scribe->archive, level->path, region->node, &level->context));
        level->path = region->node;
        key = (struct region_key){REGION_PARALLEL, region->construct};
    } else {
        key = (struct region_key){REGION_WAIT, thread->waits.items[span.index].construct};
    }
    return context_extend(scribe->archive, key, TRACE_NONE, &level->context);
}

static struct error *write_operations(struct scribe *scribe, const struct step *step)
{
    struct call_index call = {scribe->location->thread, step->span.index};
    bool is_end = step->kind == STEP_LEAVE;
    for (uint32_t operation;
         (operation = agenda_next(&scribe->agenda, call, is_end)) != TRACE_NONE;)
        TRY(mpi_write(scribe->archive, scribe->writer, step->time,
                      (struct trace_party){scribe->rank_index, operation}, is_end));
    return NULL;
}

static struct error *write_team(struct scribe *scribe, const struct step *step)
{
    struct archive *archive = scribe->archive;
    OTF2_EvtWriter *writer = scribe->writer;
    const struct traced_region *region = &scribe->walk.thread->regions.items[step->span.index];
    uint32_t team = scribe->teams.items[scribe->location->thread].items[step->span.index];
    bool opens = region->opener == scribe->location->thread;
    if (team == TRACE_NONE)
        return NULL;
    if (step->kind == STEP_ENTER) {
        if (opens)
            TRY_OTF2(archive, OTF2_EvtWriter_ThreadFork(writer, NULL, step->time,
                                                        OTF2_PARADIGM_OPENMP, region->team));
        return archive_check(archive,
                             OTF2_EvtWriter_ThreadTeamBegin(writer, NULL, step->time, team));
    }
    TRY_OTF2(archive, OTF2_EvtWriter_ThreadTeamEnd(writer, NULL, step->time, team));
    if (opens)
        TRY_OTF2(archive,
                 OTF2_EvtWriter_ThreadJoin(writer, NULL, step->time, OTF2_PARADIGM_OPENMP));
    return NULL;
}

static struct error *write_enter(struct scribe *scribe, const struct step *step)
{
    struct archive *archive = scribe->archive;
    if (step->span.kind == SPAN_REGION)
        TRY(write_team(scribe, step));
    struct level level = innermost(scribe);
    TRY(place_span(scribe, step->span, &level));
    TRY(levels_push(&scribe->levels, level));
    if (step->span.is_clipped)
        TRY_OTF2(archive, OTF2_AttributeList_AddUint8(archive->attributes, ATTRIBUTE_CLIPPED, 1));
    /* What is entered is new, even if the sample before was in the same function. */
    uint32_t distance = context_distance(archive, scribe->context, level.context);
    scribe->context = level.context;
    TRY_OTF2(archive,
             OTF2_EvtWriter_CallingContextEnter(scribe->writer, archive->attributes, step->time,
                                                level.context, MAX(distance, 2)));
    return step->span.kind == SPAN_CALL ? write_operations(scribe, step) : NULL;
}

static struct error *write_leave(struct scribe *scribe, const struct step *step)
{
    struct archive *archive = scribe->archive;
    if (step->span.kind == SPAN_CALL)
        TRY(write_operations(scribe, step));
    uint32_t context = innermost(scribe).context;
    scribe->levels.count--;
    scribe->context = archive->contexts.items[context].key.parent;
    TRY_OTF2(archive,
             OTF2_EvtWriter_CallingContextLeave(scribe->writer, NULL, step->time, context));
    return step->span.kind == SPAN_REGION ? write_team(scribe, step) : NULL;
}

static struct error *write_sample(struct scribe *scribe, const struct step *step)
{
    struct archive *archive = scribe->archive;
    const struct code *code = archive->stage->code;
    const struct traced_sample *sample = step->sample;
    const struct walk_spans *open = &scribe->walk.open;
    struct level level = innermost(scribe);
    uint32_t path = stage_sample_path(sample);
    /* A wait has no insides, and a stack that lacks the call that it fell in adds nothing to it. */
    enum span_kind around = open->count ? open->items[open->count - 1].kind : SPAN_REGION;
    if (around == SPAN_REGION || (around == SPAN_CALL && level.path != PATH_ROOT &&
                                  code_call_of(code, path) == code_call_of(code, level.path)))
        TRY(context_graft(archive, level.path, path, &level.context));

    uint32_t distance = context_distance(archive, scribe->context, level.context);
    scribe->context = level.context;
    archive->samples[sample->metric].count++;
    archive->samples[sample->metric].us += sample->value_us;
    TRY_OTF2(archive, OTF2_AttributeList_AddUint32(archive->attributes, ATTRIBUTE_SAMPLED_TIME,
                                                   sample->value_us));
    return archive_check(archive, OTF2_EvtWriter_CallingContextSample(
                                      scribe->writer, archive->attributes, step->time,
                                      level.context, distance, sample->metric));
}

/* The rank's first location takes all its memory. */
static struct error *write_memory_before(struct scribe *scribe, uint64_t time)
{
    for (; scribe->memory_done < scribe->memory.count; scribe->memory_done++) {
        const struct memory_step *step = &scribe->memory.items[scribe->memory_done];
        if (step->to >= time)
            break;
        const OTF2_Type type = OTF2_TYPE_UINT64;
        const OTF2_MetricValue value = {.unsigned_int = step->bytes};
        scribe->archive->last_time = MAX(scribe->archive->last_time, step->to);
        TRY_OTF2(scribe->archive, OTF2_EvtWriter_Metric(scribe->writer, NULL, step->to,
                                                        MEMORY_METRIC, 1, &type, &value));
    }
    return NULL;
}

/* What is no step of the walk. */
static struct error *catch_up(struct scribe *scribe, uint64_t time)
{
    const uint64_t until = scribe->until;
    if (scribe->ends_early && until < time) {
        scribe->ends_early = false;
        TRY(write_memory_before(scribe, until));
        scribe->archive->last_time = MAX(scribe->archive->last_time, until);
        TRY_OTF2(scribe->archive, OTF2_EvtWriter_MeasurementOnOff(scribe->writer, NULL, until,
                                                                  OTF2_MEASUREMENT_OFF));
    }
    return write_memory_before(scribe, time);
}

static struct error *write_location(struct scribe *scribe, uint32_t location)
{
    struct archive *archive = scribe->archive;
    scribe->location = &archive->locations.items[location];
    scribe->writer = OTF2_Archive_GetEvtWriter(archive->otf2, location);
    TRY_OTF2(archive, scribe->writer ? OTF2_SUCCESS : OTF2_ERROR_INVALID);
    walk_deinit(&scribe->walk);
    const struct trace_thread *thread = &scribe->rank->threads.items[scribe->location->thread];
    scribe->walk = (struct walk){.stage = archive->stage, .thread = &thread->events};
    scribe->context = OTF2_UNDEFINED_CALLING_CONTEXT;
    scribe->ends_early = stage_early_end(archive->stage, scribe->rank, thread, &scribe->until);

    for (struct step step;;) {
        TRY(walk_next(&scribe->walk, &step));
        if (step.kind == STEP_DONE)
            break;
        TRY(catch_up(scribe, step.time));
        archive->last_time = MAX(archive->last_time, step.time);
        TRY(step.kind == STEP_ENTER   ? write_enter(scribe, &step)
            : step.kind == STEP_LEAVE ? write_leave(scribe, &step)
                                      : write_sample(scribe, &step));
    }
    TRY(catch_up(scribe, UINT64_MAX));
    TRY_OTF2(archive, OTF2_EvtWriter_GetNumberOfEvents(scribe->writer, &scribe->location->events));
    return archive_check(archive, OTF2_Archive_CloseEvtWriter(archive->otf2, scribe->writer));
}

struct error *archive_write_events(struct archive *archive)
{
    const struct stage *stage = archive->stage;
    const struct otf2_locations *locations = &archive->locations;
    TRY(mpi_prepare(archive));
    TRY_OTF2(archive, OTF2_Archive_OpenEvtFiles(archive->otf2));
    for (uint32_t at = 0; at < locations->count;) {
        const uint32_t seat = locations->items[at].seat, index = stage->ranks.items[seat];
        AUTO(scribe) struct scribe scribe = {0};
        scribe.archive = archive;
        scribe.rank_index = index;
        scribe.rank = &stage->trace->ranks.items[index];
        TRY(agenda_fill(&scribe.agenda, scribe.rank));
        TRY(teams_find(archive, scribe.rank, at, &scribe.teams));
        TRY(stage_memory(stage, scribe.rank, &scribe.memory));
        for (; at < locations->count && locations->items[at].seat == seat; at++)
            TRY(write_location(&scribe, at));
    }
    return archive_check(archive, OTF2_Archive_CloseEvtFiles(archive->otf2));
}
