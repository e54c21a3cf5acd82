#include "profile/crews.h"

#include <math.h>

#include "base/scope.h"
#include "profile/slice.h"

struct site_samples {
    double all_s, serial_s;
};

DEFINE_MAP(samples_by_frame, uint32_t, struct site_samples);

void crew_list_deinit(struct crews *crews)
{
    vector_for_each (crew, crews)
        serial_calls_deinit(&crew->value.calls);
    crews_deinit(crews);
}

uint64_t thread_region_ns(const struct rank_thread *thread)
{
    uint64_t ns = 0;
    vector_for_each (total, &thread->openmp.totals)
        ns += total->ns[OPENMP_WORK] + total->ns[OPENMP_WAIT] + total->ns[OPENMP_OVERHEAD];
    return ns;
}

static uint64_t opened_ns(const struct rank_thread *thread)
{
    uint64_t ns = 0;
    vector_for_each (total, &thread->openmp.totals)
        ns += total->opened_ns;
    return ns;
}

static double serial_seconds(const struct slice *slice, const struct rank_thread *leader)
{
    uint64_t from = UINT64_MAX, to = 0, longest = 0;
    vector_for_each (thread, &slice->rank.threads) {
        if (thread->pid == leader->pid && thread->openmp.is_worker) {
            from = MIN(from, thread->start_ns);
            to = MAX(to, thread->end_ns);
            longest = MAX(longest, ledger_ns(&thread->ledger));
        }
    }
    uint64_t span = subtract_or_zero(MIN(to, leader->end_ns), MAX(from, leader->start_ns));
    if (slice_is_partial(slice))
        span = MIN(span, MIN(longest, ledger_ns(&leader->ledger)));
    return seconds_of(subtract_or_zero(span, thread_region_ns(leader)));
}

static struct error *add_call(struct crew *crew, struct serial_call call, double seconds)
{
    struct serial_calls_entry *entry;
    if (seconds <= 0)
        return NULL;
    TRY(serial_calls_insert(&crew->calls, call, &entry));
    entry->value += seconds;
    crew->mpi_s += seconds;
    return NULL;
}

/* The probe's clock says how long a site's calls took, and samples how many were serial. */
static struct error *find_calls(struct crew *crew, const struct slice *slice, struct code *code)
{
    const struct rank *rank = &slice->rank;
    const struct rank_thread *leader = slice->cast.items[crew->leader].thread;
    const struct u32_vector *paths = &slice->paths;
    AUTO(samples_by_frame) struct samples_by_frame sites = {0};
    struct samples_by_frame_entry *seen;
    vector_for_each (tagged, &slice->tagged.items[crew->leader]) {
        uint32_t node = tagged->weight.node;
        struct serial_call call = {code_call_of(code, tagged->path), RANK_UNKNOWN_FRAME};
        if (!call.function || tag_is(tagged->tag, OPENMP_UNKNOWN))
            continue;
        while (code_call_of(code, paths->items[node]))
            node = rank->nodes.items[node].parent;
        if (node != RANK_ROOT_NODE)
            call.frame = rank->nodes.items[node].frame;
        TRY(samples_by_frame_insert(&sites, call.frame, &seen));
        seen->value.all_s += tagged->seconds;
        seen->value.serial_s += tagged->tag ? 0 : tagged->seconds;
        if (!tagged->tag && rank->mpi.probe != RANK_PROBE_COUNTED)
            TRY(add_call(crew, call, tagged->seconds));
    }
    vector_for_each (calls, &leader->mpi.calls) {
        const struct rank_site *site = &rank->mpi.sites.items[calls->site];
        struct serial_call call = {.frame = site->frame};
        double share = text_starts_with(site->function, "MPI_Init") ? 0 : 1;
        if ((seen = samples_by_frame_find(&sites, site->frame)) && seen->value.all_s > 0)
            share = seen->value.serial_s / seen->value.all_s;
        TRY(code_call(code, site->function, &call.function));
        TRY(add_call(crew, call, share * seconds_of(calls->ns)));
    }
    if (crew->mpi_s > crew->serial_s) {
        vector_for_each (call, &crew->calls)
            call->value *= crew->serial_s / crew->mpi_s;
        crew->mpi_s = crew->serial_s;
    }
    return NULL;
}

struct error *crews_gather(struct slice *slice, struct code *code)
{
    struct crews *crews = &slice->crews;
    const struct cast *cast = &slice->cast;
    for (uint32_t number = 0; number < cast->count; number++) {
        const struct rank_thread *thread = cast->items[number].thread;
        uint64_t ns = thread->openmp.is_worker ? 0 : opened_ns(thread);
        struct crews_entry *crew = crews_find(crews, thread->pid);
        /* A named region can be serial throughout. */
        const bool stands_in =
            slice->region && !crew && cast->items[number].is_opener && ledger_ns(&thread->ledger);
        if (stands_in || ns > (crew ? opened_ns(cast->items[crew->value.leader].thread) : 0)) {
            TRY(crews_insert(crews, thread->pid, &crew));
            crew->value.leader = number;
        }
    }
    vector_for_each (crew, crews) {
        const struct rank_thread *leader = cast->items[crew->value.leader].thread;
        crew->value.serial_s = serial_seconds(slice, leader);
        TRY(find_calls(&crew->value, slice, code));
    }
    return NULL;
}
