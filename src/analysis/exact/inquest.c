/*
 * The clock says how much longer the late ones worked, and samples only say at what. So each
 * side's samples are scaled to its time by the clock, less what it spent where there are none.
 */
#include "analysis/exact/inquest.h"

#include <math.h>

#include "analysis/excess.h"
#include "base/scope.h"

#define LEAST_RANK_SHARE 0.3 /* of the rank with the most */
#define MOST_SUSPECTS 16
#define NOTABLE_NO_CPU 0.02 /* of a thread's life */
#define LEAST_SHARE 1e-9

void inquest_list_deinit(struct inquests *inquests)
{
    vector_for_each (entry, inquests) {
        seconds_by_rank_deinit(&entry->value.waiters);
        seconds_by_rank_deinit(&entry->value.late);
        weights_by_sample_deinit(&entry->value.samples);
        delay_list_deinit(&entry->value.causes);
    }
    inquests_deinit(inquests);
}

static double life_of(const struct strand *strand)
{
    return seconds_of(MAX(subtract_or_zero(strand->thread->ended, strand->thread->began), 1));
}

struct error *inquest_hear(struct inquest *inquest, const struct course *course, uint32_t index,
                           uint64_t from, uint64_t to, double work_s, struct weights weights)
{
    const struct strand *strand = &course->strands.items[index];
    inquest->work_s.late += weights.late * work_s;
    inquest->work_s.early += weights.early * work_s;
    unseen_add(&inquest->early_share, strand->unseen, weights.early * work_s / life_of(strand));
    for (size_t i = samples_after(&strand->work, from);
         i < strand->work.count && strand->work.items[i].time <= to; i++) {
        struct weights_by_sample_entry *entry;
        TRY(weights_by_sample_insert(&inquest->samples, (struct sample_key){index, (uint32_t)i},
                                     &entry));
        entry->value.late += weights.late;
        entry->value.early += weights.early;
    }
    return NULL;
}

struct error *strands_name(const struct course *course, const struct seconds_by_rank *strands,
                           double share, struct spans *ranks, struct spans *threads)
{
    AUTO(seconds_by_rank) struct seconds_by_rank by_rank = {0}, by_thread = {0};
    vector_for_each (entry, strands) {
        const struct strand *strand = &course->strands.items[entry->key];
        TRY(seconds_by_rank_add(&by_rank, strand->rank->number, fmax(entry->value, 0)));
        TRY(seconds_by_rank_add(&by_thread, strand->thread->number, fmax(entry->value, 0)));
    }
    TRY(seconds_by_rank_foremost(&by_rank, share, ranks));
    return threads ? seconds_by_rank_foremost(&by_thread, share, threads) : NULL;
}

struct hearing {
    const struct course *course;
    const struct code *code;
    struct inquest_key key;
    struct inquest *inquest;
    struct weights scale; /* of each side's samples */
    struct unseen unseen; /* the late ones' excess */
    double open_s;        /* of the rooted waiting, what has no cause yet */
};

static const struct traced_sample *sample_at(const struct course *course, struct sample_key key)
{
    return &course->strands.items[key.strand].work.items[key.index];
}

static struct error *add_cause(struct hearing *hearing, struct delay cause,
                               const struct seconds_by_rank *strands)
{
    struct delays *causes = &hearing->inquest->causes;
    const uint32_t kind = hearing->key.kind;
    cause.wait_s = fmin(cause.wait_s, hearing->open_s);
    hearing->open_s -= cause.wait_s;
    cause.wait_s /= hearing->inquest->rooted_s;
    if (!(cause.wait_s > LEAST_SHARE))
        return NULL;
    TRY(delays_push(causes, cause));
    struct delay *added = &causes->items[causes->count - 1];
    const bool has_team = !wait_is_mpi(kind) && kind != INQUEST_OF_CALL;
    return strands_name(hearing->course, strands, LEAST_RANK_SHARE, &added->cause_ranks,
                        has_team ? &added->cause_threads : NULL);
}

/* The most of the waiting that the late strands' time without samples can account for. */
static struct unseen unseen_capacity(const struct hearing *hearing)
{
    struct unseen most = {0};
    vector_for_each (late, &hearing->inquest->late) {
        const struct unseen own = hearing->course->strands.items[late->key].unseen;
        if (unseen_sum(own) > 0)
            unseen_add(&most, own,
                       fmin((double)hearing->inquest->most_waiters, late->value / unseen_sum(own)));
    }
    return most;
}

static void calibrate(struct hearing *hearing)
{
    const struct inquest *inquest = hearing->inquest;
    struct weights seen_s = {0}, work_s = inquest->work_s;
    double variance = 0;
    vector_for_each (entry, &inquest->samples) {
        const double seconds = sample_seconds(sample_at(hearing->course, entry->key));
        seen_s.late += entry->value.late * seconds;
        seen_s.early += entry->value.early * seconds;
        variance += pow(entry->value.late * seconds, 2);
    }
    /* Only those that came late can have lost much more than their share. */
    const struct unseen most = unseen_capacity(hearing);
    const double early_s = unseen_sum(inquest->early_share);
    const double early_gap_s = fmin(fmax(work_s.early - seen_s.early, 0), early_s);
    const double late_gap_s = fmin(work_s.late - seen_s.late, unseen_sum(most) + early_gap_s);
    if (late_gap_s > early_gap_s + sqrt(variance)) {
        unseen_add(&hearing->unseen, most, (late_gap_s - early_gap_s) / unseen_sum(most));
        work_s.late -= late_gap_s;
        work_s.early -= early_gap_s;
    }
    hearing->scale.late = seen_s.late > 0 ? work_s.late / seen_s.late : 0;
    hearing->scale.early = seen_s.early > 0 ? work_s.early / seen_s.early : 0;
    /* Without samples of the early ones, all that the late ones do would seem to be excess. */
    if (!(seen_s.early > 0) && work_s.early > work_s.late / 10)
        hearing->scale.late = 0;
}

static uint32_t blamed_path(const struct code *code, const struct traced_sample *sample)
{
    return sample->node == PATH_ROOT ? PATH_UNKNOWN : code_traits(code, sample->node)->folded;
}

static uint32_t user_function(const struct code *code, uint32_t path)
{
    const uint32_t user_path = code_traits(code, path)->user_path;
    return code_place(code, user_path == PATH_ROOT ? path : user_path)->function;
}

/* A helper that the workers call too is not what is serial: its serial caller is. */
static struct error *excuse_helpers(const struct hearing *hearing, struct excess *excess)
{
    AUTO(seconds_by_rank) struct seconds_by_rank serial = {0};
    vector_for_each (entry, excess)
        TRY(seconds_by_rank_add(&serial, user_function(hearing->code, entry->key), 1));
    vector_for_each (waiter, &hearing->inquest->waiters) {
        vector_for_each (sample, &hearing->course->strands.items[waiter->key].work) {
            const uint32_t path = blamed_path(hearing->code, sample);
            const double seconds = sample_seconds(sample);
            if (seconds_by_rank_find(&serial, user_function(hearing->code, path)))
                TRY(excess_add(excess, path, (struct contrast){seconds, seconds, 0}));
        }
    }
    return NULL;
}

static struct error *find_suspects(const struct hearing *hearing, struct suspects *suspects)
{
    AUTO(excess) struct excess excess = {0};
    vector_for_each (entry, &hearing->inquest->samples) {
        const struct traced_sample *sample = sample_at(hearing->course, entry->key);
        const double late_s = hearing->scale.late * entry->value.late * sample_seconds(sample);
        const double early_s = hearing->scale.early * entry->value.early * sample_seconds(sample);
        TRY(excess_add(&excess, blamed_path(hearing->code, sample),
                       (struct contrast){late_s, early_s, pow(late_s - early_s, 2)}));
    }
    if (hearing->key.kind == WAIT_OPENMP_IDLE)
        TRY(excuse_helpers(hearing, &excess));
    TRY(suspects_find(&excess, hearing->code, suspects));
    suspects->count = MIN(suspects->count, MOST_SUSPECTS);
    return NULL;
}

/* Each late strand's time in a suspect, less its part of the waiters'. */
static struct error *add_suspect(struct hearing *hearing, const struct u32_vector *covers,
                                 uint32_t bit, struct delay cause)
{
    const struct inquest *inquest = hearing->inquest;
    AUTO(seconds_by_rank) struct seconds_by_rank strands = {0};
    double early_s = 0;
    vector_for_each (entry, &inquest->samples) {
        const struct traced_sample *sample = sample_at(hearing->course, entry->key);
        if (!(covers->items[blamed_path(hearing->code, sample)] & bit))
            continue;
        early_s += hearing->scale.early * entry->value.early * sample_seconds(sample);
        TRY(seconds_by_rank_add(&strands, entry->key.strand,
                                hearing->scale.late * entry->value.late * sample_seconds(sample)));
    }
    vector_for_each (entry, &strands) {
        const struct seconds_by_rank_entry *late = seconds_by_rank_find(&inquest->late, entry->key);
        const double wait_s = late ? late->value : 0;
        entry->value = fmin(entry->value - early_s * wait_s / inquest->rooted_s, wait_s);
    }
    return add_cause(hearing, cause, &strands);
}

/* No strand has more of the blame than it has of such time. */
static struct error *add_unseen(struct hearing *hearing, enum verdict verdict, double wait_s)
{
    AUTO(seconds_by_rank) struct seconds_by_rank strands = {0};
    vector_for_each (late, &hearing->inquest->late) {
        const struct unseen *own = &hearing->course->strands.items[late->key].unseen;
        const double own_s = verdict == VERDICT_NO_CPU ? own->no_cpu_s : own->kernel_s;
        TRY(seconds_by_rank_add(&strands, late->key,
                                fmin(late->value, own_s * (double)hearing->inquest->most_waiters)));
    }
    return add_cause(hearing, (struct delay){.verdict = verdict, .wait_s = wait_s}, &strands);
}

static struct error *judge_work(struct hearing *hearing)
{
    const struct seconds_by_rank *late = &hearing->inquest->late;
    AUTO(suspects) struct suspects suspects = {0};
    AUTO(u32_vector) struct u32_vector covers = {0};
    calibrate(hearing);
    TRY(add_unseen(hearing, VERDICT_NO_CPU, hearing->unseen.no_cpu_s));
    TRY(add_unseen(hearing, VERDICT_KERNEL, hearing->unseen.kernel_s));
    TRY(find_suspects(hearing, &suspects));
    if (suspects.count)
        TRY(suspects_cover(&suspects, hearing->code, &covers));
    const double scale = suspects_scale(&suspects, hearing->open_s);
    for (uint32_t i = 0; i < suspects.count; i++) {
        const struct suspect *suspect = &suspects.items[i];
        struct delay cause = {.wait_s = scale * suspect->excess_s};
        if (suspect->path >= PATH_STAND_IN_COUNT) {
            cause.verdict = VERDICT_CODE;
            cause.cause = suspect->path;
        } else if (suspect->path == PATH_KERNEL) {
            cause.verdict = VERDICT_KERNEL;
        }
        TRY(add_suspect(hearing, &covers, UINT32_C(1) << i, cause));
    }
    return add_cause(hearing, (struct delay){.wait_s = hearing->open_s}, late);
}

/* A call also takes long if its thread loses the CPU in it. */
static struct error *judge_call(struct hearing *hearing)
{
    const struct inquest *inquest = hearing->inquest;
    const struct stations_entry *station = &hearing->course->stations.items[hearing->key.station];
    struct delay cause = {.wait_s = inquest->rooted_s,
                          .verdict = VERDICT_CODE,
                          .cause = station->value.path,
                          .cause_call = station->key.call};
    double most_s = 0;
    vector_for_each (late, &inquest->late) {
        const struct strand *strand = &hearing->course->strands.items[late->key];
        if (strand->unseen.no_cpu_s >= NOTABLE_NO_CPU * life_of(strand))
            most_s += fmin(late->value, strand->unseen.no_cpu_s * (double)inquest->most_waiters);
    }
    if (hearing->key.kind == INQUEST_OF_CALL && most_s >= inquest->rooted_s / 2)
        cause = (struct delay){.wait_s = inquest->rooted_s, .verdict = VERDICT_NO_CPU};
    return add_cause(hearing, cause, &inquest->late);
}

struct error *inquest_close(struct inquests_entry *entry, const struct course *course,
                            const struct code *code)
{
    struct hearing hearing = {course, code, entry->key, &entry->value,
                              .open_s = entry->value.rooted_s};
    if (!(entry->value.rooted_s > 0))
        return delays_push(&entry->value.causes, (struct delay){.wait_s = 1});
    return entry->key.kind >= INQUEST_OF_CALL ? judge_call(&hearing) : judge_work(&hearing);
}
