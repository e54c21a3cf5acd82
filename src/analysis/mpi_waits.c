#include "analysis/mpi_waits.h"

#include <math.h>

#include "analysis/holdups.h"
#include "analysis/mpi_causes.h"
#include "base/scope.h"
#include "base/sort.h"

#define LEAST_FOLLOWED 0.005 /* of a wait */
#define MOST_LINKS 64
#define LEAST_WAITER_SHARE 0.1 /* of the rank that waited most */

/* The waits of one kind at one spot. */
struct group {
    uint32_t spot;
    enum wait_kind kind;
    bool is_selected;
    double wait_s, error_s;
    struct spans ranks;
    struct causes causes;
};

DEFINE_VECTOR(groups, struct group);
DEFINE_MAP(flows, uint32_t, double); /* seconds, by group */

struct tracer {
    const struct meetings *all;
    const struct code *code;
    struct groups groups;     /* by spot */
    struct u32_vector firsts; /* in that list, for each spot and one more */
    struct thread_waits *by_thread;
};

static void tracer_deinit(struct tracer *tracer)
{
    vector_for_each (group, &tracer->groups) {
        spans_deinit(&group->ranks);
        cause_list_deinit(&group->causes);
    }
    groups_deinit(&tracer->groups);
    u32_vector_deinit(&tracer->firsts);
}

static const struct post *post_of(const struct meetings *all, const struct holdup *holdup)
{
    return &all->posts.items[all->list.items[holdup->waiter].post];
}

static uint64_t group_of(const void *holdup)
{
    return ((const struct holdup *)holdup)->group;
}

/* A group's holdups come thread by thread. */
static struct error *add_thread_wait(const struct tracer *tracer, const struct post *post,
                                     enum wait_kind kind, double wait_s)
{
    const struct spots_entry *spot = &tracer->all->spots.items[post->spot];
    const struct thread_wait wait = {post->number,     post->thread, spot->key.call,
                                     spot->value.path, kind,         wait_s};
    struct thread_waits *list = tracer->by_thread;
    struct thread_wait *last = list->count ? &list->items[list->count - 1] : NULL;
    if (!last || last->rank != wait.rank || last->thread != wait.thread ||
        last->call != wait.call || last->site != wait.site || last->kind != kind)
        return thread_waits_push(list, wait);
    last->wait_s += wait_s;
    return NULL;
}

static struct error *add_group(struct tracer *tracer, const struct inquiry *inquiry,
                               const struct holdup *holdups, size_t count, double least_s)
{
    const struct post *first = post_of(tracer->all, holdups);
    TRY(groups_push(&tracer->groups, (struct group){.spot = first->spot,
                                                    .kind = holdups->kind,
                                                    .is_selected = first->is_selected}));
    struct group *group = &tracer->groups.items[tracer->groups.count - 1];
    AUTO(seconds_by_rank) struct seconds_by_rank ranks = {0};
    for (size_t i = 0; i < count; i++) {
        const struct post *post = post_of(tracer->all, &holdups[i]);
        const double wait_s = (double)holdups[i].weight * holdups[i].wait_s;
        group->wait_s += wait_s;
        /* All ranks keep the same meetings, so their errors do not cancel. */
        group->error_s += post->error_s * wait_s / post->wait_s;
        TRY(seconds_by_rank_add(&ranks, post->rank, wait_s));
        if (post->is_selected)
            TRY(add_thread_wait(tracer, post, group->kind, wait_s));
    }
    tracer->firsts.items[group->spot + 1]++;
    TRY(seconds_by_rank_foremost(&ranks, LEAST_WAITER_SHARE, &group->ranks));
    return causes_find(inquiry, holdups, count, group->wait_s >= least_s, &group->causes);
}

static struct error *form_groups(struct tracer *tracer, struct holdups *holdups, double least_s)
{
    AUTO(inquiry) struct inquiry inquiry = {.meetings = tracer->all, .code = tracer->code};
    size_t kept = 0;
    vector_for_each (holdup, holdups) {
        const struct post *post = post_of(tracer->all, holdup);
        holdup->group = (post->spot * WAIT_KIND_COUNT + holdup->kind) * 2 + post->is_selected;
        if (holdup->weight * holdup->wait_s > 0)
            holdups->items[kept++] = *holdup;
    }
    holdups->count = kept;
    TRY(vector_sort_by_key(holdups, group_of));
    TRY(inquiry_prepare(&inquiry, holdups));
    TRY(u32_vector_resize(&tracer->firsts, tracer->all->spots.count + 1));
    for (size_t first = 0, end = 0; first < holdups->count; first = end) {
        while (end < holdups->count && holdups->items[end].group == holdups->items[first].group)
            end++;
        TRY(add_group(tracer, &inquiry, holdups->items + first, end - first, least_s));
    }
    for (size_t i = 1; i < tracer->firsts.count; i++)
        tracer->firsts.items[i] += tracer->firsts.items[i - 1];
    return NULL;
}

/* The spot whose waits are behind a cause, or NULL if the cause is a root. */
static const struct spot *link_of(const struct tracer *tracer, const struct cause *cause)
{
    return cause->is_link ? &tracer->all->spots.items[cause->spot].value : NULL;
}

/* Of a group's wait, what comes from waits of the same group, as down a pipeline. */
static double own_share(const struct tracer *tracer, const struct group *group)
{
    vector_for_each (cause, &group->causes)
        if (cause->spot == group->spot && link_of(tracer, cause))
            return cause->share * group->wait_s / link_of(tracer, cause)->wait_s;
    return 0;
}

static struct error *add_delay(const struct tracer *tracer, const struct group *group,
                               const struct cause *cause, double wait_s, double chained_s,
                               struct delays *delays)
{
    const struct spots *spots = &tracer->all->spots;
    const struct delay delay = {
        .kind = group->kind,
        .call = code_function(tracer->code, spots->items[group->spot].key.call)->name,
        .site = spots->items[group->spot].value.path,
        .wait_s = wait_s,
        .error_s = group->error_s * wait_s / group->wait_s,
        .chained_s = chained_s,
        .verdict = cause->verdict,
        .cause = cause->path,
        .cause_call = cause->spot == NO_SPOT ? 0 : spots->items[cause->spot].key.call,
        .is_carried = cause->is_carried,
        .cause_is_team = cause->is_team,
        .ranks = group->ranks,
        .cause_ranks = cause->ranks,
    };
    return delays_add_copy(delays, &delay);
}

/* Hands seconds of `origin`'s wait, which have reached a group, to that group's causes. */
static struct error *pass_on(const struct tracer *tracer, const struct group *origin, uint32_t at,
                             double seconds, struct flows *next, struct delays *delays)
{
    const struct group *group = &tracer->groups.items[at];
    const double fresh = 1 - own_share(tracer, group);
    if (!next || fresh < LEAST_FOLLOWED || seconds < LEAST_FOLLOWED * origin->wait_s)
        return add_delay(tracer, origin, &(struct cause){.spot = NO_SPOT}, seconds, 0, delays);
    vector_for_each (cause, &group->causes) {
        const double part_s = seconds * cause->share / fresh;
        const struct spot *link = link_of(tracer, cause);
        const bool is_direct = group == origin && seconds == origin->wait_s;
        if (!link) {
            TRY(add_delay(tracer, origin, cause, part_s, is_direct ? part_s * (1 - fresh) : part_s,
                          delays));
            continue;
        }
        const uint32_t *firsts = &tracer->firsts.items[cause->spot];
        for (uint32_t i = firsts[0]; i < firsts[1]; i++) {
            struct flows_entry *flow;
            if (i == at)
                continue;
            TRY(flows_insert(next, i, &flow));
            flow->value += part_s * tracer->groups.items[i].wait_s / link->wait_s;
        }
    }
    return NULL;
}

static struct error *trace_group(const struct tracer *tracer, uint32_t index, struct delays *delays)
{
    const struct group *origin = &tracer->groups.items[index];
    AUTO(flows) struct flows now = {0};
    TRY(pass_on(tracer, origin, index, origin->wait_s, &now, delays));
    for (int links = 1; now.count; links++) {
        AUTO(flows) struct flows before = now;
        now = (struct flows){0};
        vector_for_each (flow, &before)
            TRY(pass_on(tracer, origin, flow->key, flow->value, links < MOST_LINKS ? &now : NULL,
                        delays));
    }
    return NULL;
}

struct error *mpi_waits_trace(struct meetings *all, const struct code *code, double least_s,
                              struct delays *delays, struct thread_waits *by_thread,
                              double *estimated_s)
{
    AUTO(holdups) struct holdups holdups = {0};
    AUTO(tracer) struct tracer tracer = {.all = all, .code = code, .by_thread = by_thread};
    TRY(holdups_find(all, &holdups, estimated_s));
    TRY(form_groups(&tracer, &holdups, least_s));
    for (uint32_t i = 0; i < tracer.groups.count; i++)
        if (tracer.groups.items[i].is_selected)
            TRY(trace_group(&tracer, i, delays));
    return NULL;
}
