#include "record/openmp_totals.h"

#include "base/scope.h"
#include "record/openmp_tags.h"
#include "record/regions/pauses.h"
#include "record/regions/regions.h"

static struct error *set_outcome(struct rank_openmp *openmp, enum rank_openmp_probe probe,
                                 const char *detail)
{
    openmp->probe = probe;
    return text_set(&openmp->detail, "%s", detail);
}

struct error *openmp_totals_begin(struct recording *recording, const struct preload *preload)
{
    struct rank_openmp *openmp = &recording->rank.openmp;
    const struct preload_memory *memory = &preload->openmp;
    if (!memory->is_wanted)
        return set_outcome(openmp, RANK_OPENMP_OFF, "");
    AUTO_ERROR struct error *error =
        memory->variable ? openmp_lanes_init(&recording->openmp, memory->fd) : NULL;
    const struct error *failure = memory->variable ? error : preload->failure;
    return failure ? set_outcome(openmp, RANK_OPENMP_FAILED, failure->message)
                   : set_outcome(openmp, RANK_OPENMP_IDLE, "");
}

static struct error *settle_header(const struct openmp_header *header, struct rank_openmp *openmp)
{
    const uint32_t news = header->news;
    openmp->unobserved = header->unobserved;
    if (header->claim_count) {
        openmp->probe = RANK_OPENMP_OBSERVED;
        return text_set(&openmp->detail, "%.*s", (int)sizeof header->runtime, header->runtime);
    }
    if (news & OPENMP_OTHER_TOOL)
        return set_outcome(openmp, RANK_OPENMP_DECLINED,
                           "the runtime serves one OMPT tool, and there was another; run without "
                           "it, and without OMP_TOOL_LIBRARIES");
    if (news & OPENMP_NO_OMPT)
        return set_outcome(openmp, RANK_OPENMP_DECLINED,
                           "the runtime gave no OMPT events; unset OMP_TOOL, and run without other "
                           "OMPT tools");
    if (news & OPENMP_OLD_GCC)
        return set_outcome(openmp, RANK_OPENMP_DECLINED,
                           "the program was built by a GCC older than 4.9; use a newer one");
    if (openmp->unobserved)
        return set_outcome(openmp, RANK_OPENMP_FAILED,
                           "the probe got no memory; raise 'ulimit -v'");
    return set_outcome(openmp, news & OPENMP_LOADED ? RANK_OPENMP_IDLE : RANK_OPENMP_NOT_LOADED,
                       "");
}

/* Whose totals a lane's are. */
struct owner {
    struct recording *recording;
    const struct openmp_view *view;
    uint32_t thread; /* or RANK_NO_THREAD */
};

static struct error *add_total(struct owner owner, size_t row, struct rank_openmp_total total)
{
    struct rank *rank = &owner.recording->rank;
    const struct openmp_row *rows = owner.view->memory->rows;
    total.construct = owner.view->constructs.items[row];
    TRY(rank_openmp_totals_push(owner.thread == RANK_NO_THREAD
                                    ? &rank->openmp.others
                                    : &rank->threads.items[owner.thread].openmp.totals,
                                total));
    const size_t region =
        rows[row].kind == CONSTRUCT_REGION ? row : rows[row].region % OPENMP_MAX_ROWS;
    const uint32_t context = regions_context_in(rows[region].body);
    struct rank_region_openmp part = {owner.thread, .total = total};
    if (context == REGIONS_MIXED || owner.view->constructs.count == OPENMP_MAX_ROWS)
        rank->regions.overflows |= REGIONS_TOO_MANY_CONSTRUCTS;
    TRY(regions_number(owner.recording, context, &part.context));
    return part.context ? rank_region_openmp_list_push(&rank->regions.openmp, part) : NULL;
}

static struct error *settle_rows(struct owner owner)
{
    struct recording *recording = owner.recording;
    const struct openmp_view *view = owner.view;
    const struct openmp_lanes *lanes = &recording->openmp;
    for (size_t i = 0; i < view->constructs.count; i++) {
        const struct openmp_row row = view->memory->rows[i];
        const bool outlasted_pause =
            pauses_have_been(recording) &&
            (row.ticks[OPENMP_WORK] || row.ticks[OPENMP_WAIT] || row.opened_ticks);
        if (!row.entries && !row.opened && !outlasted_pause)
            continue;
        struct rank_openmp_total total = {.entries = MAX(row.entries, outlasted_pause),
                                          .opened = row.opened,
                                          .opened_ns =
                                              tick_clock_duration(&lanes->clock, row.opened_ticks),
                                          .opened_threads = row.opened_threads};
        for (int state = OPENMP_WORK; state <= OPENMP_OVERHEAD; state++)
            total.ns[state] = tick_clock_duration(&lanes->clock, row.ticks[state]);
        for (int lateness = 0; lateness < LATENESS_COUNT; lateness++)
            total.stretches[lateness] = (struct rank_arrivals){
                row.stretches[lateness].count,
                tick_clock_duration(&lanes->clock, row.stretches[lateness].work_ticks)};
        if (!row.opened && row.opened_ticks) {
            total.opened = 1;
            total.opened_threads = row.largest_team;
        }
        TRY(add_total(owner, i, total));

        struct rank_construct *construct =
            &recording->rank.openmp.constructs.items[view->constructs.items[i]];
        if (row.least_team && (!construct->least_team || row.least_team < construct->least_team))
            construct->least_team = MIN(row.least_team, INT32_MAX);
        construct->largest_team = MAX(construct->largest_team, MIN(row.largest_team, INT32_MAX));
    }
    return NULL;
}

static uint64_t ns_between(const struct recording *recording, uint64_t from, uint64_t to)
{
    const uint64_t ns = tick_clock_duration(&recording->openmp.clock, subtract_or_zero(to, from));
    return (uint64_t)((double)ns * pauses_share(recording, from, to));
}

/* Read after the rows, so that nothing counts twice. */
static struct error *settle_present(struct owner owner, uint64_t until)
{
    const struct recording *recording = owner.recording;
    const struct openmp_lanes *lanes = &recording->openmp;
    const struct openmp_view *view = owner.view;
    const struct u32_vector *constructs = &view->constructs;
    for (size_t depth = 0; depth < OPENMP_MAX_DEPTH; depth++) {
        const uint64_t begun = view->memory->teams[depth].begun;
        const uint32_t row = view->memory->teams[depth].row;
        if (!begun || row >= constructs->count)
            break;
        const uint64_t ns = ns_between(recording, begun, until);
        if (ns)
            TRY(add_total(owner, row, (struct rank_openmp_total){.opened_ns = ns}));
    }
    const struct openmp_present present = openmp_lanes_present(lanes, view->memory);
    if (!openmp_state_is_timed(present.place.state) || present.place.row >= constructs->count)
        return NULL;
    struct rank_openmp_total total = {0};
    total.ns[present.place.state] =
        ns_between(recording, present.since, present.is_over ? present.closing.latest : until);
    if (present.is_over) {
        total.ns[OPENMP_OVERHEAD] =
            ns_between(recording, present.closing.latest, present.closing.ended);
        total.stretches[openmp_present_outcome(&present).lateness] = (struct rank_arrivals){
            1, tick_clock_duration(&lanes->clock, present.ticket.stretch_work)};
    }
    const uint64_t ended = present.is_over ? present.closing.ended : until;
    return pauses_share(recording, present.since, ended) > 0
               ? add_total(owner, present.place.row, total)
               : NULL;
}

static struct error *settle_lane(struct recording *recording, const struct openmp_view *view)
{
    struct rank *rank = &recording->rank;
    struct owner owner = {recording, view, RANK_NO_THREAD};
    uint64_t until = view->alive_ticks;
    if (view->record < rank->threads.count && !view->memory->is_reused) {
        struct rank_thread *record = &rank->threads.items[view->record];
        owner.thread = (uint32_t)view->record;
        until =
            tick_clock_at(&recording->openmp.clock, recording->epoch.monotonic_ns + record->end_ns);
    }
    TRY(settle_rows(owner));
    atomic_thread_fence(memory_order_acquire);
    return settle_present(owner, until);
}

static struct error *settle_tags(const struct tag_sums *sums, struct rank_threads *records)
{
    vector_for_each (entry, sums) {
        const struct tag_key *key = &entry->key;
        if (key->record < records->count)
            TRY(rank_openmp_tags_push(&records->items[key->record].openmp.tags,
                                      (struct rank_openmp_tag){key->node, key->metric, key->state,
                                                               key->construct, key->barrier,
                                                               key->lateness, entry->value.samples,
                                                               entry->value.value}));
    }
    return NULL;
}

struct error *openmp_totals_settle(struct recording *recording)
{
    struct openmp_lanes *lanes = &recording->openmp;
    struct rank *rank = &recording->rank;
    if (!lanes->header)
        return NULL;
    TRY(openmp_lanes_refresh(lanes));
    TRY(openmp_catch_up(recording));
    TRY(settle_header(lanes->header, &rank->openmp));
    rank->openmp.others.count = rank->regions.openmp.count = 0;
    vector_for_each (thread, &rank->threads)
        thread->openmp.totals.count = thread->openmp.tags.count = 0;
    vector_for_each (view, &lanes->all)
        TRY(settle_lane(recording, view));
    TRY(settle_tags(&lanes->tags, &rank->threads));
    TRY(settle_tags(&lanes->pending, &rank->threads));
    rank_openmp_totals_merge(&rank->openmp.others);
    vector_for_each (thread, &rank->threads) {
        rank_openmp_totals_merge(&thread->openmp.totals);
        rank_openmp_tags_merge(&thread->openmp.tags);
    }
    return NULL;
}
