#include "events/events.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/scope.h"
#include "events/generic.h"

void event_set_deinit(struct event_set *set)
{
    rank_event_list_deinit(&set->events);
    vector_for_each (counter, &set->counters)
        free(counter->name);
    counters_deinit(&set->counters);
}

struct error *event_set_add(struct event_set *set, const char *list)
{
    AUTO_FREE char *copy = NULL;
    TRY(text_set(&copy, "%s", list));
    for (char *rest = copy, *name; (name = strtok_r(rest, ", ", &rest));) {
        struct generic_event found;
        if (!generic_find(name, &found))
            return error_new("there is no event named '%s'", name);
        if (set->events.count == RANK_MAX_EVENTS)
            return error_new("at most %d events can be counted", RANK_MAX_EVENTS);
        size_t n = set->events.count;
        TRY(counters_push(&set->counters,
                          (struct counter){
                              .encodings = {{.type = found.type, .config = found.config}},
                              .encoding_count = 1,
                              .user = true,
                              .kernel = generic_needs_kernel(found.type, found.config),
                              .software = found.type == PERF_TYPE_SOFTWARE,
                              .peak_rate = found.peak_rate,
                          }));
        TRY(text_set(&set->counters.items[n].name, "%s", name));
        TRY(rank_events_resize(&set->events, n + 1));
        struct rank_event *event = &set->events.items[n];
        TRY(text_set(&event->name, "%s", name));
        TRY(text_set(&event->role, "%s", found.role ? found.role : ""));
        TRY(text_set(&event->problem, "%s", ""));
        TRY(rank_terms_push(&event->terms, (struct rank_term){(uint32_t)n, 1}));
    }
    return NULL;
}

struct error *event_set_probe(struct event_set *set, const struct perf_event_attr *sampling)
{
    vector_for_each (event, &set->events) {
        struct counter *counter = &set->counters.items[event->terms.items[0].counter];
        struct perf_event_attr attr = *sampling;
        counter_fill(counter, 0, &attr);
        attr.disabled = 1;
        attr.freq = 0;
        attr.sample_period = 1000000;
        AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
        counter->wanted = counter->sampled = fd >= 0;
        if (fd < 0)
            TRY(text_set(&event->problem, "the kernel refuses it: %s", strerror(errno)));
    }
    return NULL;
}

void counter_fill(const struct counter *counter, size_t n, struct perf_event_attr *attr)
{
    const struct encoding *encoding = &counter->encodings[n];
    attr->type = encoding->type;
    attr->config = encoding->config;
    attr->config1 = encoding->config1;
    attr->config2 = encoding->config2;
    attr->precise_ip = encoding->precise & 3;
    attr->exclude_user = !counter->user;
    attr->exclude_kernel = !counter->kernel;
}
