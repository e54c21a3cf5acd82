#include "profile/measures.h"

#include "base/scope.h"

#define NOTABLE_SHARE 0.05
#define NOTABLE_SECONDS 0.01

void measures_deinit(struct measures *measures)
{
    vector_for_each (measure, &measures->list)
        spans_deinit(&measure->ranks);
    measure_list_deinit(&measures->list);
    text_pool_deinit(&measures->texts);
    *measures = (struct measures){0};
}

/* `*found` is NULL if there is no room for it. */
static struct error *find_or_add(struct measures *measures, const char *name,
                                 const struct derived_metric *metric, struct measure **found)
{
    struct measure_list *list = &measures->list;
    TRY(text_pool_intern(&measures->texts, name, &name));
    vector_for_each (measure, list) {
        if (measure->name == name && measure->metric == metric) {
            *found = measure;
            return NULL;
        }
    }
    *found = NULL;
    if (measures->closed || list->count == MOST_MEASURES) {
        measures->left_out = measures->left_out ? measures->left_out : name;
        return NULL;
    }
    TRY(measure_list_push(list, (struct measure){.name = name, .metric = metric}));
    *found = &list->items[list->count - 1];
    return NULL;
}

/* One that was measured, if there is a choice. */
static const struct rank_event *event_in_role(const struct rank *rank, const char *role)
{
    const struct rank_event *found = NULL;
    vector_for_each (event, &rank->events)
        if (role && !strcmp(event->role, role) && (!found || (*found->problem && !*event->problem)))
            found = event;
    return found;
}

static struct error *add_recipe(struct measures *measures, const char *name,
                                const struct derived_metric *metric, struct recipe recipe,
                                struct recipes *recipes)
{
    struct measure *measure;
    TRY(find_or_add(measures, name, metric, &measure));
    TRY(recipes_resize(recipes, measures->list.count));
    if (measure)
        recipes->items[measure - measures->list.items] = recipe;
    return NULL;
}

struct error *measures_add_rank(struct measures *measures, const struct rank *rank,
                                struct recipes *recipes)
{
    if (!rank->events.count)
        return measures->list.count ? recipes_resize(recipes, measures->list.count) : NULL;
    vector_for_each (event, &rank->events)
        TRY(add_recipe(measures, event->name, NULL, (struct recipe){event, NULL}, recipes));
    for (const struct derived_metric *metric = derived_metrics; metric->name; metric++) {
        struct recipe recipe = {event_in_role(rank, metric->numerator),
                                event_in_role(rank, metric->denominator)};
        if (!recipe.above || (metric->denominator && !recipe.below))
            continue;
        TRY(add_recipe(measures, metric->name, metric, recipe, recipes));
        for (size_t i = 0; i < recipes->count; i++) {
            const struct rank_event *event = recipes->items[i].above;
            if (event && !measures->list.items[i].metric &&
                (event == recipe.above || event == recipe.below))
                measures->list.items[i].feeds_metric = true;
        }
    }
    return NULL;
}

struct error *remark_list_add(struct remark_list *list, const char *name, const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list args;
    va_start(args, format);
    struct error *error = text_vset(&text, format, args);
    va_end(args);
    TRY(error);
    const char *said;
    struct remarks_entry *remark;
    TRY(text_pool_intern(&list->texts, text, &said));
    TRY(remarks_insert(&list->remarks, said, &remark));
    return remark->value ? text_set(&remark->value, "%s, %s", remark->value, name)
                         : text_set(&remark->value, "%s", name);
}

void remark_list_deinit(struct remark_list *list)
{
    vector_for_each (remark, &list->remarks)
        free(remark->value);
    remarks_deinit(&list->remarks);
    text_pool_deinit(&list->texts);
}

struct error *measures_remark(const struct measures *measures, struct remark_list *list)
{
    AUTO_FREE char *ranks = NULL;
    vector_for_each (event, &measures->list) {
        if (event->metric)
            continue;
        if (event->ranks.count && spans_size(&event->ranks) < measures->ranks) {
            TRY(spans_name_ranks(&event->ranks, &ranks));
            TRY(remark_list_add(list, event->name,
                                "measured on %s only, of %zu; sums and ratios leave out the rest",
                                ranks, measures->ranks));
        }
        if (event->starved_threads)
            TRY(remark_list_add(list, event->name,
                                "not measured in %zu thread%s with %.1f%% of the CPU time, for "
                                "want of a free counter; fewer events at once would help",
                                event->starved_threads, event->starved_threads == 1 ? "" : "s",
                                event->cpu_s > 0 ? 100 * event->starved_s / event->cpu_s : 0));
        if (event->late_s > NOTABLE_SECONDS && event->late_s > NOTABLE_SHARE * event->cpu_s)
            TRY(remark_list_add(list, event->name,
                                "too low, since %.0f%% of the CPU time came before counters were "
                                "attached to its threads",
                                100 * event->late_s / event->cpu_s));
    }
    if (!measures->left_out)
        return NULL;
    if (measures->closed)
        return remark_list_add(list, measures->left_out,
                               "left out, like all that the first rank lacks, since that rank "
                               "sets the columns; --format json has all");
    return remark_list_add(list, measures->left_out,
                           "left out, like all after the first %d events and metrics; --rank "
                           "selects fewer",
                           MOST_MEASURES);
}
