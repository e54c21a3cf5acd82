#include "analysis/openmp_case.h"

#include <math.h>

#include "base/scope.h"

#define BESIDE_FOREMOST 0.3 /* of the largest weight, for a rank or thread to be named */
#define ROUNDING_S 1e-9

static void late_ones_deinit(struct late_ones *late)
{
    seconds_by_rank_deinit(&late->ranks);
    seconds_by_rank_deinit(&late->threads);
}

void openmp_case_list_deinit(struct openmp_cases *cases)
{
    vector_for_each (entry, cases) {
        excess_deinit(&entry->value.excess);
        late_ones_deinit(&entry->value.late);
        late_ones_deinit(&entry->value.hidden);
    }
    openmp_cases_deinit(cases);
}

static struct error *involve(struct seconds_by_rank *involved, uint32_t number, double weight)
{
    return weight > 0 ? seconds_by_rank_add(involved, number, weight) : NULL;
}

struct error *openmp_case_open(struct openmp_cases *cases, const struct openmp_scene *scene,
                               struct delay wait, struct openmp_case **found)
{
    struct openmp_case_key key = {wait.kind, scene->code->paths.items[wait.site].key.place,
                                  wait.cause_call, wait.cause};
    struct openmp_cases_entry *entry;
    TRY(openmp_cases_insert(cases, key, &entry));
    *found = &entry->value;
    double before_s = entry->value.delay.wait_s;
    entry->value.delay = wait;
    entry->value.delay.wait_s += before_s;
    if (wait.kind != WAIT_OPENMP_IDLE)
        entry->value.starved_s += scene->starvation * wait.wait_s;
    return involve(&entry->value.late.ranks, scene->slice->number, wait.wait_s);
}

struct error *openmp_case_add_late(struct openmp_case *found, uint32_t thread, double weight)
{
    return involve(&found->late.threads, thread, weight);
}

struct error *openmp_case_add_hidden(struct openmp_case *found, const struct openmp_scene *scene,
                                     uint32_t thread, double seconds)
{
    TRY(involve(&found->hidden.ranks, scene->slice->number, seconds));
    return involve(&found->hidden.threads, thread, seconds);
}

struct error *openmp_case_add_clue(struct openmp_case *found, const struct clue *clue,
                                   double factor)
{
    return excess_add(&found->excess, clue->path,
                      (struct contrast){.late_s = factor * clue->time.seconds,
                                        .variance = factor * factor * clue->time.variance});
}

static struct error *add_row(const struct openmp_case *found, enum verdict verdict,
                             struct suspect part, struct delays *delays)
{
    bool hidden = verdict == VERDICT_KERNEL || verdict == VERDICT_NO_CPU;
    const struct late_ones *late =
        hidden && found->hidden.ranks.count ? &found->hidden : &found->late;
    if (part.excess_s < ROUNDING_S)
        return NULL;
    TRY(delays_push(delays, found->delay));
    struct delay *row = &delays->items[delays->count - 1];
    row->verdict = verdict;
    row->cause = part.path;
    row->wait_s = part.excess_s;
    row->error_s = part.error_s;
    TRY(seconds_by_rank_foremost(&late->ranks, BESIDE_FOREMOST, &row->ranks));
    TRY(seconds_by_rank_foremost(&late->ranks, BESIDE_FOREMOST, &row->cause_ranks));
    return seconds_by_rank_foremost(&late->threads, BESIDE_FOREMOST, &row->cause_threads);
}

/* The holder's function can be among the suspects already. */
static struct error *add_holder(struct suspects *suspects, const struct code *code, uint32_t holder,
                                double seconds)
{
    vector_for_each (suspect, suspects) {
        if (code_place(code, suspect->path)->function == code_place(code, holder)->function) {
            suspect->excess_s += seconds;
            return NULL;
        }
    }
    return suspects_push(suspects, (struct suspect){.path = holder, .excess_s = seconds});
}

struct error *openmp_case_close(const struct openmp_case *found, const struct code *code,
                                struct delays *delays)
{
    double wait_s = found->delay.wait_s;
    if (found->delay.cause_call)
        return add_row(found, VERDICT_CODE, (struct suspect){found->delay.cause, wait_s, 0},
                       delays);

    double no_cpu_s = fmin(fmax(found->unseen.no_cpu_s, 0), wait_s);
    double kernel_s = fmin(fmax(found->unseen.kernel_s, 0), wait_s - no_cpu_s);
    double rest_s = wait_s - no_cpu_s - kernel_s;
    AUTO(suspects) struct suspects suspects = {0};
    TRY(suspects_find(&found->excess, code, &suspects));
    double scale = suspects_scale(&suspects, rest_s);
    vector_for_each (suspect, &suspects) {
        suspect->excess_s *= scale;
        suspect->error_s *= scale;
        rest_s -= suspect->excess_s;
    }
    /* A thread without a CPU also starts late, and is slow to take a lock that is free. */
    if (found->starved_s - no_cpu_s >= rest_s / 2) {
        double more_s = fmin(found->starved_s - no_cpu_s, rest_s);
        no_cpu_s += more_s;
        rest_s -= more_s;
    }
    if (found->holder != PATH_ROOT) {
        TRY(add_holder(&suspects, code, found->holder, rest_s));
        rest_s = 0;
    }
    vector_for_each (suspect, &suspects)
        TRY(add_row(found, VERDICT_CODE, *suspect, delays));
    TRY(add_row(found, VERDICT_NO_CPU, (struct suspect){.excess_s = no_cpu_s}, delays));
    TRY(add_row(found, VERDICT_KERNEL, (struct suspect){.excess_s = kernel_s}, delays));
    return add_row(found, VERDICT_UNCLEAR, (struct suspect){.excess_s = rest_s}, delays);
}
