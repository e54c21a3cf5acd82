#include "events/events.h"

#include <stdio.h>

#include "events/definition.h"
#include "events/spelling.h"

#define SEPARATORS ", \t\n"

void event_set_deinit(struct event_set *set)
{
    rank_event_list_deinit(&set->events);
    vector_for_each (counter, &set->counters)
        free(counter->name);
    counters_deinit(&set->counters);
}

static const char *mode_suffix(unsigned modes)
{
    return modes == MODE_KERNEL ? ":k" : modes & MODE_KERNEL ? ":uk" : "";
}

static struct error *share_counter(struct event_set *set, const struct definition_term *term,
                                   unsigned modes, uint32_t *index)
{
    struct counter counter = term->counter;
    counter.user = modes & MODE_USER;
    counter.kernel = modes & MODE_KERNEL;
    *index = 0;
    vector_for_each (other, &set->counters) {
        if (other->user == counter.user && other->kernel == counter.kernel &&
            counter_same_events(other, &counter))
            return NULL;
        ++*index;
    }
    if (set->counters.count == RANK_MAX_COUNTERS)
        return error_new("these events need more than %d counters; spread them over several runs",
                         RANK_MAX_COUNTERS);
    TRY(counters_push(&set->counters, counter));
    return text_set(&set->counters.items[*index].name, "%s%s", term->name, mode_suffix(modes));
}

/* A ratio must not mix modes, so the roles stay with one: user mode, or else the first asked for.
 */
static void keep_roles_in_one_mode(struct event_set *set)
{
    unsigned chosen = 0;
    for (size_t i = 0; i < set->events.count; i++)
        if (*set->events.items[i].role && (!chosen || set->modes[i] == MODE_USER))
            chosen = set->modes[i];
    for (size_t i = 0; i < set->events.count; i++)
        if (set->modes[i] != chosen)
            *set->events.items[i].role = '\0';
}

/* The event is called `name` followed by `suffix`. */
static struct error *add_event(struct event_set *set, const char *name, const char *suffix,
                               unsigned modes)
{
    size_t length = strlen(name);
    vector_for_each (event, &set->events)
        if (!strncasecmp(event->name, name, length) && !strcasecmp(event->name + length, suffix))
            return NULL;
    struct definition definition;
    TRY(definition_find(&set->machine, name, modes, &definition));
    size_t n = set->events.count;
    if (n == RANK_MAX_EVENTS)
        return error_new("more than %d events were asked for; spread them over several runs",
                         RANK_MAX_EVENTS);
    TRY(rank_events_resize(&set->events, n + 1));
    struct rank_event *event = &set->events.items[n];
    set->modes[n] = (uint8_t)definition.modes;
    TRY(text_set(&event->name, "%s%s", name, suffix));
    TRY(text_set(&event->role, "%s", definition.role));
    TRY(text_set(&event->problem, "%s", definition.problem));
    for (size_t i = 0; i < definition.term_count; i++) {
        struct rank_term term = {.weight = definition.terms[i].weight};
        TRY(share_counter(set, &definition.terms[i], definition.modes, &term.counter));
        TRY(rank_terms_push(&event->terms, term));
    }
    keep_roles_in_one_mode(set);
    return NULL;
}

/* Cuts :u, :k and their like off the end. perf's :p is let through, as precision is automatic. */
static unsigned cut_modes(char *name)
{
    unsigned modes = 0;
    for (size_t end = strlen(name);;) {
        size_t start = end;
        while (start && strchr("ukpUKP", name[start - 1]))
            start--;
        if (start == end || start < 2 || !strchr(":/", name[start - 1]))
            return modes;
        modes |= (strpbrk(name + start, "uU") ? MODE_USER : 0u) |
                 (strpbrk(name + start, "kK") ? MODE_KERNEL : 0u);
        end = name[start - 1] == ':' ? start - 1 : start;
        name[end] = '\0';
    }
}

static struct error *add_name(struct event_set *set, const char *typed, size_t length)
{
    char name[EVENT_NAME_SIZE], suffix[EVENT_NAME_SIZE];
    if (length >= sizeof name)
        return error_new("the event name '%.40s...' is longer than %zu characters", typed,
                         sizeof name - 1);
    snprintf(name, sizeof name, "%.*s", (int)length, typed);
    if (strpbrk(name, "{}"))
        return error_new("events cannot be grouped with braces, as in '%s'; leave them out", name);
    unsigned modes = cut_modes(name);
    snprintf(suffix, sizeof suffix, "%.*s", (int)(length - strlen(name)), typed + strlen(name));
    const struct group *group = group_find(name);
    if (!group)
        return add_event(set, name, suffix, modes);
    for (const char *const *member = group->members; *member; member++)
        TRY(add_event(set, *member, suffix, modes));
    return NULL;
}

/* Commas between slashes, as in cpu/event=1,umask=2/, belong to the name. */
static size_t name_length(const char *list)
{
    size_t length = 0;
    for (bool inside = false; list[length] && (inside || !strchr(SEPARATORS, list[length]));
         length++)
        inside ^= list[length] == '/';
    return length;
}

struct error *event_set_add(struct event_set *set, const char *list)
{
    if (!set->machine.cpu)
        machine_detect(&set->machine);
    list += strspn(list, SEPARATORS);
    if (!*list)
        return error_new("the list of events is empty; 'prof-run --list-events' shows the names");
    while (*list) {
        size_t length = name_length(list);
        TRY(add_name(set, list, length));
        list += length;
        list += strspn(list, SEPARATORS);
    }
    return NULL;
}
