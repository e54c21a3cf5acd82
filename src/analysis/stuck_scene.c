#include "analysis/stuck_scene.h"

#include <math.h>
#include <signal.h>

#include "base/scope.h"

#define MOST_WAITS 256 /* of one rank */
/* The threads of a killed process are not all seen to end at once. */
#define DYING_NS SECOND

void scene_deinit(struct scene *scene)
{
    sightings_deinit(&scene->ranks);
    waits_deinit(&scene->waits);
    members_deinit(&scene->members);
    wait_graph_deinit(&scene->graph);
    u32_vector_deinit(&scene->mismatch.ranks[0]);
    u32_vector_deinit(&scene->mismatch.ranks[1]);
}

static struct error *scene_widen(struct scene *scene, uint64_t ranks)
{
    static const struct sighting unseen = {
        .spot.activity = ACTIVITY_UNSEEN, .since = NAN, .seen = NAN, .began = NAN};
    if (ranks > SCENE_MAX_RANKS)
        return error_new("--stuck handles up to %d ranks, and this launch names more",
                         SCENE_MAX_RANKS);
    while (scene->ranks.count < ranks)
        TRY(sightings_push(&scene->ranks, unseen));
    return NULL;
}

static bool has_called(const struct rank *rank, const char *prefix)
{
    vector_for_each (site, &rank->mpi.sites)
        if (text_starts_with(site->function, prefix))
            return true;
    return false;
}

static bool sends_empty(const struct rank_thread *thread)
{
    vector_for_each (size, &thread->mpi.sizes)
        if (size->kind == TRAFFIC_MESSAGE && size->messages && !size->bytes)
            return true;
    return false;
}

static struct error *add_traffic(struct scene *scene, const struct rank *rank,
                                 struct sighting *sighting)
{
    bool hidden = rank->mpi.paused || rank->mpi.uncounted_calls;
    sighting->posts_receives = hidden || rank->mpi.open_receives;
    sighting->posts_sends = hidden || has_called(rank, "MPI_Start") ||
                            has_called(rank, "MPI_Isend") || has_called(rank, "MPI_Issend") ||
                            has_called(rank, "MPI_Irsend") || has_called(rank, "MPI_Ibsend") ||
                            has_called(rank, "MPI_Bsend");
    scene->any_posts_sends |= sighting->posts_sends;
    scene->bytes_missing |= hidden || rank->mpi.unmeasured_calls;
    vector_for_each (thread, &rank->threads) {
        vector_for_each (calls, &thread->mpi.calls)
            if (rank->mpi.sites.items[calls->site].kind == CALL_POINT_TO_POINT)
                sighting->bytes_received += calls->bytes_received;
        bool empty = sends_empty(thread);
        vector_for_each (peer, &thread->mpi.peers) {
            if (peer->kind != FLOW_SENT || peer->key < 0 || (size_t)peer->key >= scene->ranks.count)
                continue;
            sighting->bytes_sent += peer->bytes;
            scene->ranks.items[peer->key].bytes_addressed += peer->bytes;
            scene->ranks.items[peer->key].empty_addressed |= empty;
        }
    }
    sighting->lists_communicators = rank->mpi.communicators.count > 0;
    vector_for_each (communicator, &rank->mpi.communicators)
        TRY(members_push(&scene->members,
                         (struct member){*communicator, (uint32_t)rank->info.rank}));
    return NULL;
}

static uint32_t last_path(const struct slice *slice, const struct rank_thread *thread)
{
    return slice->paths.items[thread->mpi.position.node];
}

static bool is_asleep(const struct rank_thread *thread)
{
    uint64_t ns[2] = {0};
    vector_for_each (weight, &thread->weights)
        if (weight->node == thread->mpi.position.node)
            ns[weight->metric == RANK_BLOCKED] += weight->value;
    return ns[true] > ns[false];
}

static bool takes_part(const struct slice_thread *thread)
{
    return !role_is_helper(thread->role) ||
           thread->recorded->mpi.position.whereabouts != RANK_BEFORE_MPI;
}

/* Living threads before ended ones; then the one that has been in a call for longest. */
static bool tells_more(const struct rank_thread *a, const struct rank_thread *b)
{
    static const int interest[RANK_WHEREABOUTS_COUNT] = {
        [RANK_IN_CALL] = 3, [RANK_POLLING] = 2, [RANK_AFTER_CALL] = 1};
    const struct rank_position *at = &a->mpi.position, *other = &b->mpi.position;
    if (a->end_ns > b->end_ns + DYING_NS || b->end_ns > a->end_ns + DYING_NS)
        return a->end_ns > b->end_ns;
    if (at->whereabouts != other->whereabouts)
        return interest[at->whereabouts] > interest[other->whereabouts];
    return at->whereabouts == RANK_IN_CALL ? at->since_ns < other->since_ns
                                           : at->since_ns > other->since_ns;
}

static uint32_t place_of(const struct code *code, uint32_t path)
{
    return code->paths.items[path].key.place;
}

/* The name of the MPI call that a path is in, or NULL. Cuts the path back to its caller. */
static const char *sampled_call(const struct code *code, uint32_t *path)
{
    uint32_t call = code_call_of(code, *path);
    while (code_traits(code, *path)->in_mpi)
        *path = code_caller(code, *path);
    return call ? code_function(code, call)->name : NULL;
}

static struct error *locate(struct code *code, const struct slice *slice,
                            const struct rank_thread *thread, struct sighting *sighting)
{
    const struct rank_position *position = &thread->mpi.position;
    struct spot *spot = &sighting->spot;
    uint32_t path = last_path(slice, thread);
    const char *call = sampled_call(code, &path);
    uint32_t user = code_traits(code, path)->user_path;
    spot->place = place_of(code, user ? user : path);
    spot->activity = sighting->asleep ? ACTIVITY_SLEEPING : ACTIVITY_COMPUTING;
    if (!sighting->counted) {
        spot->activity = call ? ACTIVITY_IN_MPI : spot->activity;
        return call ? text_pool_intern(&code->texts, call, &spot->call) : NULL;
    }
    if (position->whereabouts != RANK_IN_CALL && position->whereabouts != RANK_POLLING)
        return NULL;

    /* The site is exact. The sample can be from before the call, so it only adds to the site. */
    const struct rank_site *recorded = &slice->rank.mpi.sites.items[position->site];
    uint32_t site;
    TRY(code_frame_path(code, &slice->rank, recorded->frame, &site, NULL));
    bool current = call && (site == PATH_UNKNOWN || place_of(code, site) == place_of(code, path));
    if (!current || !user)
        spot->place = place_of(code, code_site_step(code, site));
    else if (sighting_seconds(sighting) >= LONG_WAIT_S)
        spot->caller = place_of(code, code_traits(code, code_caller(code, user))->user_path);
    spot->activity = position->whereabouts == RANK_POLLING ? ACTIVITY_POLLING : ACTIVITY_WAITING;
    TRY(text_pool_intern(&code->texts, recorded->function, &spot->call));
    sighting->finalizing = !strcmp(spot->call, "MPI_Finalize");
    return NULL;
}

static struct error *add_waits(struct scene *scene, struct code *code, const struct rank *rank,
                               const struct rank_position *position, struct sighting *sighting)
{
    const char *call = rank->mpi.sites.items[position->site].function;
    if (position->whereabouts == RANK_POLLING)
        sighting->doubt = "a thread polls, and may give up";
    if (text_starts_with(call, "MPI_Wait") || text_starts_with(call, "MPI_Test"))
        call = NULL;
    else
        TRY(text_pool_intern(&code->texts, call, &call));
    size_t count = MIN(position->awaited.count, MOST_WAITS - sighting->wait_count);
    if (count < position->awaited_count)
        sighting->doubt = "a call waits for more requests than were recorded";
    if (!count && !sighting->finalizing && !sighting->doubt)
        sighting->doubt = "whom a call waits for is not known";
    for (size_t i = 0; i < count; i++, sighting->wait_count++)
        TRY(waits_push(&scene->waits, (struct wait){position->awaited.items[i], call}));
    return NULL;
}

/* A rank goes on if any of its threads does, so their waits count as one call's. */
static struct error *add_threads(struct scene *scene, struct code *code, const struct slice *slice,
                                 const struct rank_thread *lead, struct sighting *sighting)
{
    const struct rank *rank = &slice->rank;
    bool threaded = rank->mpi.paused || has_called(rank, "MPI_Init_thread");
    sighting->first_wait = (uint32_t)scene->waits.count;
    if (rank->mpi.uncounted_calls)
        sighting->doubt = "some threads' calls were not counted";
    vector_for_each (member, &slice->threads) {
        const struct rank_thread *thread = member->recorded;
        const struct rank_position *position = &thread->mpi.position;
        if (!takes_part(member) || thread->end_ns + DYING_NS < lead->end_ns)
            continue;
        if (position->whereabouts == RANK_IN_CALL || position->whereabouts == RANK_POLLING) {
            double later =
                seconds_of(subtract_or_zero(position->since_ns, lead->mpi.position.since_ns));
            sighting->began = fmax(sighting->began, sighting->since + later);
            TRY(add_waits(scene, code, rank, position, sighting));
        } else if (!code_traits(code, last_path(slice, thread))->in_openmp &&
                   (position->whereabouts == RANK_AFTER_CALL ||
                    (threaded && thread->pid == lead->pid))) {
            sighting->doubt = "another thread could still call MPI";
        }
    }
    return NULL;
}

static struct error *add_ending(struct code *code, const struct rank_info *info,
                                struct sighting *sighting)
{
    static const struct {
        uint64_t number;
        const char *name;
        bool crash;
    } signals[] = {
        {SIGSEGV, "SIGSEGV", true},  {SIGBUS, "SIGBUS", true},    {SIGFPE, "SIGFPE", true},
        {SIGILL, "SIGILL", true},    {SIGABRT, "SIGABRT", true},  {SIGTRAP, "SIGTRAP", true},
        {SIGKILL, "SIGKILL", false}, {SIGTERM, "SIGTERM", false}, {SIGINT, "SIGINT", false},
    };
    struct spot *spot = &sighting->spot;
    AUTO_FREE char *text = NULL;
    if (info->ending == RANK_UNFINISHED)
        return NULL;
    sighting->exited = info->ending == RANK_EXITED;
    sighting->failed = sighting->exited && info->status;
    TRY(text_set(&text, "%s %d", sighting->exited ? "status" : "signal", (int)info->status));
    for (size_t i = 0; i < COUNT_OF(signals) && !sighting->exited; i++) {
        if (signals[i].number != info->status)
            continue;
        TRY(text_set(&text, "%s", signals[i].name));
        if (signals[i].crash)
            spot->activity = ACTIVITY_CRASHED;
    }
    /* An exit from a long wait is a handler's answer to the signal that ended the job. */
    bool aborted = spot->call && !strcmp(spot->call, "MPI_Abort");
    bool waited =
        spot->activity == ACTIVITY_WAITING && sighting_seconds(sighting) >= LONG_WAIT_S && !aborted;
    if (aborted && !sighting->exited) {
        spot->activity = MIN(spot->activity, ACTIVITY_KILLED);
        sighting->failed = true;
    }
    if (sighting->exited && !waited)
        spot->activity = ACTIVITY_EXITED;
    if (spot->activity == ACTIVITY_EXITED && !sighting->failed)
        *spot = (struct spot){.activity = ACTIVITY_EXITED};
    return text_pool_intern(&code->texts, text, &sighting->ending);
}

struct error *scene_add(struct scene *scene, struct profile *profile, const struct slice *slice)
{
    const struct rank *rank = &slice->rank;
    const struct rank_thread *lead = NULL;
    TRY(scene_widen(scene, MAX(rank->info.ranks, rank->mpi.world_size)));
    TRY(scene_widen(scene, slice->number + UINT64_C(1)));
    vector_for_each (thread, &slice->threads)
        if (takes_part(thread) && (!lead || tells_more(thread->recorded, lead)))
            lead = thread->recorded;

    struct sighting *sighting = &scene->ranks.items[slice->number];
    double start =
        (double)(int64_t)(rank->info.started_unix_ns - profile->launch->started_unix_ns) /
        (double)SECOND;
    sighting->seen = start + seconds_of(lead ? lead->end_ns : rank->info.wall_ns);
    scene->newest = scene->any_seen ? fmax(scene->newest, sighting->seen) : sighting->seen;
    scene->oldest = scene->any_seen ? fmin(scene->oldest, sighting->seen) : sighting->seen;
    scene->any_seen = true;
    /* Peers are numbered by MPI, so they mean nothing if the files are numbered otherwise. */
    sighting->counted = lead && rank->mpi.probe == RANK_PROBE_COUNTED &&
                        (!rank->mpi.world_size || rank->mpi.world_rank == slice->number);
    scene->any_counted |= sighting->counted;
    if (lead && rank->mpi.probe == RANK_PROBE_COUNTED && !sighting->counted)
        TRY(quality_warn(&profile->quality, "the launcher and MPI number some ranks differently, "
                                            "so whom those wait for is not known"));
    if (sighting->counted)
        sighting->since = start + seconds_of(MIN(lead->mpi.position.since_ns, lead->end_ns));
    if (lead) {
        sighting->asleep = is_asleep(lead);
        TRY(locate(&profile->code, slice, lead, sighting));
    }
    if (lead && sighting->counted) {
        TRY(add_traffic(scene, rank, sighting));
        TRY(add_threads(scene, &profile->code, slice, lead, sighting));
        sighting->finalized = rank->mpi.finalized;
        if (sighting->finalized)
            sighting->spot.activity = ACTIVITY_FINALIZED;
    }
    return add_ending(&profile->code, &rank->info, sighting);
}
