#include "record/openmp_tags.h"

#include "base/scope.h"
#include "record/follow.h"
#include "record/openmp_code.h"
#include "record/turns.h"

/* Beyond this many, samples stop waiting for their stretch to end. */
#define MAX_PENDING 32768
/* A thread's start is known roughly. An older claim is that of another thread with the same id. */
#define START_SLACK (50 * MILLISECOND)

static struct error *add_sum(struct tag_sums *sums, struct tag_key key, struct tag_sum more)
{
    struct tag_sums_entry *entry;
    TRY(tag_sums_insert(sums, key, &entry));
    entry->value.samples += more.samples;
    entry->value.value += more.value;
    return NULL;
}

static struct tag_key plain_key(const struct thread *thread, uint32_t node, uint32_t metric,
                                enum openmp_state state)
{
    return (struct tag_key){(uint32_t)thread->index,     node, metric, state, RANK_NO_CONSTRUCT,
                            .barrier = RANK_NO_CONSTRUCT};
}

static struct error *take_seat(struct recording *recording, struct thread *thread,
                               const struct openmp_claim *claim)
{
    struct openmp_lanes *lanes = &recording->openmp;
    struct openmp_seat *seat = &thread->openmp;
    struct rank_thread *record = thread_record(recording, thread);
    const size_t lane = claim->lane;
    const uint64_t started_ns = recording->epoch.monotonic_ns + thread->start_ns;
    if (lane >= lanes->all.count ||
        (int64_t)(claim->ticks - tick_clock_at(&lanes->clock, started_ns - START_SLACK)) < 0)
        return NULL;
    seat->has_had_lane = seat->lane;
    seat->lane = (uint32_t)lane + 1;
    seat->since_ticks = claim->ticks;
    record->openmp.is_worker = seat->is_worker = claim->is_worker;
    lanes->all.items[lane].record = thread->index;
    /* A record that is continued has other threads' weights. */
    if (seat->has_had_lane || seat->is_worker || record->tid != (uint64_t)thread->tid)
        return NULL;
    vector_for_each (weight, &record->weights)
        TRY(add_sum(&lanes->tags, plain_key(thread, weight->node, weight->metric, OPENMP_PRELUDE),
                    (struct tag_sum){weight->samples, weight->value}));
    return NULL;
}

static struct error *find_seat(struct recording *recording, struct thread *thread)
{
    struct openmp_lanes *lanes = &recording->openmp;
    struct openmp_seat *seat = &thread->openmp;
    const uint32_t count = lanes->header->claim_count;
    if (count == seat->claims_seen)
        return NULL;
    if (lanes->all.count < MIN(lanes->header->lanes, lanes->most))
        TRY(openmp_lanes_refresh(lanes));
    const uint32_t first = count - MIN(count - seat->claims_seen, OPENMP_CLAIMS);
    uint32_t unwritten = count; /* the first, to be looked at again */
    for (seat->claims_seen = first; seat->claims_seen != count; seat->claims_seen++) {
        const struct openmp_claim *claim =
            &lanes->header->claims[seat->claims_seen % OPENMP_CLAIMS];
        if (claim->number != seat->claims_seen + 1)
            unwritten = MIN(unwritten, seat->claims_seen);
        else if (claim->tid == (uint32_t)thread->tid && claim->ticks > seat->since_ticks)
            TRY(take_seat(recording, thread, claim));
    }
    seat->claims_seen = unwritten;
    return NULL;
}

struct error *openmp_moment_of(struct recording *recording, struct thread *thread, uint64_t time_ns,
                               struct openmp_moment *moment)
{
    struct openmp_lanes *lanes = &recording->openmp;
    const struct openmp_seat *seat = &thread->openmp;
    struct openmp_place *place = &moment->place;
    *moment = (struct openmp_moment){0};
    if (lanes->header)
        TRY(find_seat(recording, thread));
    if (!seat->lane)
        return NULL;
    const uint64_t ticks = tick_clock_at(&lanes->clock, recording->epoch.monotonic_ns + time_ns);
    if (ticks < seat->since_ticks) {
        moment->is_tagged = !seat->is_worker && !seat->has_had_lane;
        place->state = OPENMP_PRELUDE;
        return NULL;
    }
    struct openmp_view *view = &lanes->all.items[seat->lane - 1];
    view->was_read = true;
    const bool found = openmp_lanes_place_at(lanes, view->memory, ticks, place);
    if (found && place->state == OPENMP_OUTSIDE) {
        *moment = (struct openmp_moment){0};
        return NULL;
    }
    if (found && place->row >= view->constructs.count)
        TRY(openmp_name_rows(recording, view));
    moment->is_tagged = true;
    if (!found || place->row >= view->constructs.count || !openmp_state_is_timed(place->state))
        *place = (struct openmp_place){.path = seat->is_worker ? OPENMP_UNKNOWN_PATH : 0};
    return NULL;
}

/* Fills in how the key's stretch ended, if it has. */
static bool conclude(const struct openmp_lanes *lanes, struct tag_key *key)
{
    const struct openmp_view *view = &lanes->all.items[key->lane];
    struct openmp_outcome outcome = view->memory->outcomes[key->stretch % OPENMP_SPANS];
    if (outcome.stretch != key->stretch) {
        const struct openmp_present present = openmp_lanes_present(lanes, view->memory);
        if (!present.is_over || present.place.stretch != key->stretch)
            return false;
        outcome = openmp_present_outcome(&present);
    }
    if (outcome.row >= view->constructs.count || outcome.lateness >= LATENESS_COUNT)
        return false;
    key->barrier = view->constructs.items[outcome.row];
    key->lateness =
        outcome.lateness == LATENESS_LATE && outcome.is_narrow ? LATENESS_EVEN : outcome.lateness;
    key->lane = key->stretch = 0;
    return true;
}

struct error *openmp_tag(struct recording *recording, const struct thread *thread,
                         struct openmp_moment moment, uint32_t node, enum rank_metric metric,
                         uint64_t value_ns)
{
    struct openmp_lanes *lanes = &recording->openmp;
    const struct openmp_place place = moment.place;
    if (!moment.is_tagged)
        return NULL;
    struct tag_key key = plain_key(thread, node, metric, place.state);
    if (openmp_state_is_timed(place.state))
        key.construct = lanes->all.items[thread->openmp.lane - 1].constructs.items[place.row];
    if (place.state == OPENMP_WORK && place.stretch) {
        key.lane = thread->openmp.lane - 1;
        key.stretch = place.stretch;
    }
    const bool waits = key.stretch && !conclude(lanes, &key);
    return add_sum(waits ? &lanes->pending : &lanes->tags, key, (struct tag_sum){1, value_ns});
}

static struct error *conclude_pending(struct openmp_lanes *lanes)
{
    AUTO(tag_sums) struct tag_sums before = lanes->pending;
    lanes->pending = (struct tag_sums){0};
    vector_for_each (entry, &before) {
        turns_check();
        struct tag_key key = entry->key;
        if (!conclude(lanes, &key) && before.count > MAX_PENDING)
            key.lane = key.stretch = 0;
        TRY(add_sum(key.stretch ? &lanes->pending : &lanes->tags, key, entry->value));
    }
    return NULL;
}

/* Stretches can last hours, and most steps then have nothing to do here. */
static bool can_conclude(const struct openmp_lanes *lanes)
{
    vector_for_each (entry, &lanes->pending)
        if (conclude(lanes,
                     &(struct tag_key){.lane = entry->key.lane, .stretch = entry->key.stretch}))
            return true;
    return lanes->pending.count > MAX_PENDING;
}

struct error *openmp_catch_up(struct recording *recording)
{
    struct openmp_lanes *lanes = &recording->openmp;
    if (!lanes->all.count)
        return NULL;
    vector_for_each (thread, &recording->threads) {
        TRY(find_seat(recording, *thread));
        if ((*thread)->openmp.lane)
            lanes->all.items[(*thread)->openmp.lane - 1].needed_ns = lanes->clock.last.ns;
    }
    vector_for_each (view, &lanes->all) {
        turns_check();
        TRY(openmp_name_rows(recording, view));
        if (follow_process(recording, (pid_t)view->memory->pid))
            view->alive_ticks = lanes->clock.last.ticks;
    }
    if (can_conclude(lanes))
        TRY(conclude_pending(lanes));
    openmp_lanes_drop_logs(lanes);
    openmp_lanes_unmap_logs(lanes);
    return NULL;
}
