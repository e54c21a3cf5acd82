#include "record/counting.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/scope.h"
#include "record/regions/pauses.h"

#define NEVER_RAN "other events held the hardware counters all the time; ask for fewer"
#define NEVER_STARTED "its counter could not be started on any thread"
#define NEVER_COUNTED                                                                              \
    "the counter stayed at 0, so either this CPU does not implement it or it never happened"

static struct error *describe_events(struct rank *rank, const struct event_set *set)
{
    TRY(rank_counters_resize(&rank->counters, set->counters.count));
    for (size_t i = 0; i < set->counters.count; i++)
        TRY(text_set(&rank->counters.items[i].name, "%s", set->counters.items[i].name));
    TRY(rank_events_resize(&rank->events, set->events.count));
    for (size_t i = 0; i < set->events.count; i++) {
        const struct rank_event *asked = &set->events.items[i];
        struct rank_event *stored = &rank->events.items[i];
        TRY(text_set(&stored->name, "%s", asked->name));
        TRY(text_set(&stored->role, "%s", asked->role));
        TRY(text_set(&stored->problem, "%s", asked->problem));
        vector_for_each (term, &asked->terms)
            TRY(rank_terms_push(&stored->terms, *term));
    }
    return NULL;
}

/* A new thread or process often takes most of its page faults before we find it. A software event
 * needs no hardware counter, so a second one can follow the whole family. */
static int open_family_total(const struct counter *counter, pid_t program)
{
    if (!counter->wanted || !counter->software)
        return -1;
    struct perf_event_attr attr = count_event(true);
    counter_fill(counter, 0, &attr);
    attr.inherit = true;
    return event_open(attr, program);
}

struct error *counting_begin(struct recording *recording, struct event_set *set,
                             const struct error *refusal, pid_t program)
{
    if (!set->events.count)
        return NULL;
    if (refusal) {
        vector_for_each (event, &set->events)
            TRY(text_set(&event->problem, "%s", refusal->message));
        recording->events_warned_of = UINT64_MAX;
    } else {
        struct perf_event_attr attr = trial_event();
        TRY(event_set_probe(set, &attr));
    }
    recording->events = set;
    vector_for_each (counter, &set->counters) {
        recording->sampling.counters += counter->wanted && counter->sampled;
        recording->sampling.hardware |= counter->wanted && counter->sampled && !counter->software;
        TRY(descriptors_push(&recording->family_totals, open_family_total(counter, program)));
    }
    return describe_events(&recording->rank, set);
}

void counting_warn(struct recording *recording, enum topic topic)
{
    const struct rank_events *events = &recording->rank.events;
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = events->count ? open_memstream(&text, &size) : NULL;
    if (!out)
        return;
    for (size_t i = 0; i < events->count; i++) {
        const char *problem = events->items[i].problem;
        if (!*problem || recording->events_warned_of >> i & 1)
            continue;
        const char *before = ftell(out) ? ". Nor " : "not measured: ";
        for (size_t j = i; j < events->count; j++) {
            if (strcmp(events->items[j].problem, problem) != 0)
                continue;
            fprintf(out, "%s%s", before, events->items[j].name);
            recording->events_warned_of |= UINT64_C(1) << j;
            before = ", ";
        }
        fprintf(out, ": %s", problem);
    }
    if (!fclose(out) && size)
        notice_warn(recording->notices, topic, "%s", text);
}

void counting_detach(struct recording *recording, struct thread *thread)
{
    /* An event that has lost its ring would seem to have ended. */
    if (thread->gauges.ring.control)
        epoll_ctl(recording->epoll_fd, EPOLL_CTL_DEL, thread->gauges.ring_fd, NULL);
    ring_deinit(&thread->gauges.ring);
}

void counting_attach(struct recording *recording, struct thread *thread, bool at_exec)
{
    if (!recording->events)
        return;
    counting_detach(recording, thread);
    AUTO_ERROR struct error *error =
        gauges_attach(&thread->gauges, recording->events, &recording->sampling, &thread->sampler,
                      thread->tid, at_exec);
    if (thread->gauges.ring.control)
        epoll_ctl(recording->epoll_fd, EPOLL_CTL_ADD, thread->gauges.ring_fd,
                  &(struct epoll_event){.events = EPOLLIN, .data.ptr = thread});
    if (error && error->errnum != ESRCH)
        notice_warn(recording->notices, TOPIC_THREAD_EVENTS, "some threads' events are %s: %s%s",
                    error->errnum == EMFILE ? "not counted" : "not counted, or have no place",
                    error->message,
                    error->errnum == EMFILE  ? "; ask for fewer, or raise 'ulimit -Hn'"
                    : error->errnum == EPERM ? "; raise 'ulimit -l'"
                                             : "");
}

static struct error *add_hit(struct recording *recording, struct thread *thread,
                             struct rank_hit more)
{
    struct rank_hits *hits = &thread_record(recording, thread)->hits;
    struct weight_index_entry *entry;
    if (!more.value)
        return NULL;
    TRY(rank_hits_reserve(hits, hits->count + 1));
    TRY(weight_index_insert(&thread->hits, (struct weight_key){more.node, more.counter}, &entry));
    size_t index = (size_t)(entry - thread->hits.items);
    if (index == hits->count)
        return rank_hits_push(hits, more);
    hits->items[index].samples += more.samples;
    hits->items[index].value += more.value;
    hits->items[index].squares += more.squares;
    return NULL;
}

static struct error *add_unseen(struct recording *recording, struct thread *thread,
                                const struct gauge *gauge, uint64_t events)
{
    return add_hit(recording, thread,
                   (struct rank_hit){RANK_ROOT_NODE, gauge->counter, .value = events});
}

struct error *counting_add_sample(struct recording *recording, struct thread *thread,
                                  struct gauge *gauge, const struct sample *sample, uint32_t node,
                                  bool is_paused)
{
    uint64_t unseen, events = gauge_add_sample(gauge, sample->count, sample->enabled_ns, &unseen);
    struct counter_sieves *sieves = &thread->regions.sieve.counters;
    TRY(counter_sieves_resize(sieves, recording->rank.counters.count));
    pauses_witness(&sieves->items[gauge->counter].witness, events, is_paused);
    if (is_paused)
        return NULL;
    TRY(add_unseen(recording, thread, gauge, unseen));
    return add_hit(
        recording, thread,
        (struct rank_hit){node, gauge->counter, 1, events, (double)events * (double)events});
}

struct error *counting_read(struct recording *recording, struct thread *thread, bool last)
{
    struct rank_thread *record = thread_record(recording, thread);
    struct rank_counts *counts = &record->counts;
    if (!recording->events)
        return NULL;
    gauges_read(&thread->gauges);
    TRY(rank_counts_resize(counts, recording->rank.counters.count));
    TRY(rank_counts_resize(&thread->earlier_counts, counts->count));
    for (uint32_t i = 0; i < counts->count; i++) {
        struct rank_count own = gauges_total(&thread->gauges, i);
        /* It may have been on cores that cannot count this, and that time must not be scaled. */
        if (recording->events->counters.items[i].partial && own.running_ns < own.enabled_ns &&
            record->cpus && strcmp(record->cpus, recording->rank.info.cpus) != 0)
            own.value = own.running_ns = 0;
        counts->items[i] = own;
    }
    TRY(pauses_sift_counts(recording, thread, counts));
    for (uint32_t i = 0; i < counts->count; i++) {
        const struct rank_count earlier = thread->earlier_counts.items[i], own = counts->items[i];
        counts->items[i] =
            (struct rank_count){earlier.value + own.value, earlier.enabled_ns + own.enabled_ns,
                                earlier.running_ns + own.running_ns};
    }
    vector_for_each (gauge, &thread->gauges.all)
        if (last && !pauses_hold(recording, record->end_ns))
            TRY(add_unseen(recording, thread, gauge, gauge_unseen_tail(gauge)));
    return NULL;
}

/* An open proves nothing: CPUs and hypervisors accept events that they never count. */
static bool has_proved_itself(const struct counters *counters, const struct rank_count *sums,
                              uint32_t index)
{
    const struct counter *counter = &counters->items[index];
    for (size_t i = 0; i < counters->count; i++)
        if (sums[i].value &&
            (i == index || (counter->family && counters->items[i].family == counter->family)))
            return true;
    return counter->software;
}

static const char *problem_of(const struct rank_event *asked, const struct counters *counters,
                              const struct rank_count *sums)
{
    if (*asked->problem)
        return asked->problem;
    bool proved = false;
    vector_for_each (term, &asked->terms) {
        if (!sums[term->counter].enabled_ns)
            return NEVER_STARTED;
        if (sums[term->counter].enabled_ns && !sums[term->counter].running_ns)
            return NEVER_RAN;
        proved |= has_proved_itself(counters, sums, term->counter);
    }
    return proved ? "" : NEVER_COUNTED;
}

struct error *counting_settle(struct recording *recording)
{
    struct rank *rank = &recording->rank;
    if (!recording->events)
        return NULL;
    vector_for_each (thread, &recording->threads)
        TRY(counting_read(recording, *thread, false));

    struct rank_count sums[RANK_MAX_COUNTERS] = {0};
    vector_for_each (thread, &rank->threads) {
        for (size_t i = 0; i < thread->counts.count; i++) {
            sums[i].value += thread->counts.items[i].value;
            sums[i].enabled_ns += thread->counts.items[i].enabled_ns;
            sums[i].running_ns += thread->counts.items[i].running_ns;
        }
    }
    for (size_t i = 0; i < rank->counters.count; i++) {
        struct event_reading family;
        if (pauses_have_been(recording)) /* the family's total has run on */
            rank->counters.items[i].missed = 0;
        else if (event_read(recording->family_totals.items[i], &family))
            rank->counters.items[i].missed = subtract_or_zero(family.count, sums[i].value);
    }
    for (size_t i = 0; i < rank->events.count; i++)
        TRY(text_set(
            &rank->events.items[i].problem, "%s",
            problem_of(&recording->events->events.items[i], &recording->events->counters, sums)));
    return NULL;
}
