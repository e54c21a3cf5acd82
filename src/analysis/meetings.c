#include "analysis/meetings.h"

#include <math.h>

#include "analysis/stretches.h"
#include "base/scope.h"

#define NOTABLE_NO_CPU 0.02 /* of the run */

/* With --region, the calls at a site that are in it and those that are not are two posts. */
struct post_key {
    uint32_t thread, site, in_region;
};

DEFINE_MAP(post_index, struct post_key, uint32_t);

struct loader {
    struct meetings *all;
    struct profile *profile;
    const struct slice *slice;
    uint32_t rank;
    double beat_s;
    struct post_index posts;
    struct stretch_book book;
    struct u32_vector stretches; /* for each of the rank's classes, its index plus 1, or 0 */
};

static void loader_deinit(struct loader *loader)
{
    post_index_deinit(&loader->posts);
    stretch_book_deinit(&loader->book);
    u32_vector_deinit(&loader->stretches);
}

void meetings_deinit(struct meetings *all)
{
    attenders_deinit(&all->ranks);
    clocks_deinit(&all->clocks);
    spots_deinit(&all->spots);
    posts_deinit(&all->posts);
    stretches_deinit(&all->stretches);
    outlays_deinit(&all->outlays);
    steps_deinit(&all->steps);
    meeting_list_deinit(&all->list);
}

static struct error *find_spot(struct loader *loader, const struct rank_site *site, uint32_t *spot)
{
    struct code *code = &loader->profile->code;
    struct spot_key key;
    uint32_t path;
    TRY(code_frame_path(code, &loader->slice->rank, site->frame, &path, NULL));
    TRY(code_call(code, site->function, &key.call));
    path = code_site_step(code, path);
    key.place = code->paths.items[path].key.place;
    struct spots_entry *entry;
    TRY(spots_insert(&loader->all->spots, key, &entry));
    entry->value.path = path;
    entry->value.communicates = call_communicates(site->kind);
    *spot = (uint32_t)(entry - loader->all->spots.items);
    return NULL;
}

static double seconds_at(const struct rank_thread *thread, uint32_t site)
{
    double seconds = 0;
    vector_for_each (calls, &thread->mpi.calls)
        seconds += calls->site == site ? seconds_of(calls->ns) : 0;
    return seconds;
}

static double seconds_of_post(const struct slice *slice, struct post_key key)
{
    const double within_s = seconds_at(&slice->rank.threads.items[key.thread], key.site);
    if (key.in_region)
        return within_s;
    return fmax(seconds_at(&slice_whole_threads(slice)->items[key.thread], key.site) - within_s, 0);
}

static struct error *find_post(struct loader *loader, struct post_key key, uint32_t *index)
{
    const struct slice *slice = loader->slice;
    const uint32_t thread = key.thread, site = key.site;
    struct post_index_entry *entry = post_index_find(&loader->posts, key);
    if (entry) {
        *index = entry->value;
        return NULL;
    }
    const struct rank_thread *recorded = &slice->rank.threads.items[thread];
    struct post post = {.rank = loader->rank, .number = slice->number};
    TRY(find_spot(loader, &slice->rank.mpi.sites.items[site], &post.spot));
    if (key.in_region && spans_admit(&loader->profile->selection->ranks, slice->number))
        vector_for_each (selected, &slice->threads)
            if (selected->recorded == recorded) {
                post.is_selected = true;
                post.thread = selected->number;
            }
    post.time_s = seconds_of_post(slice, key);
    const struct rank_position *position = &recorded->mpi.position;
    if (key.in_region && position->whereabouts == RANK_IN_CALL && position->site == site)
        post.time_s -= fmin(seconds_of(recorded->end_ns - position->since_ns), post.time_s);
    struct spot *spot = &loader->all->spots.items[post.spot].value;
    spot->selected_s += post.is_selected ? post.time_s : 0;

    TRY(post_index_insert(&loader->posts, key, &entry));
    *index = entry->value = (uint32_t)loader->all->posts.count;
    return posts_push(&loader->all->posts, post);
}

static struct error *find_stretch(struct loader *loader, uint32_t class, uint32_t *index)
{
    struct meetings *all = loader->all;
    uint32_t *known = &loader->stretches.items[class];
    if (!*known) {
        const struct rank_stretches *recorded =
            &loader->slice->rank.meetings.stretches.items[class];
        struct stretch stretch = {.first_outlay = (uint32_t)all->outlays.count};
        const struct post_key outside = {recorded->thread, recorded->site, false};
        struct post_key key = {recorded->thread, recorded->site, true};
        if (loader->slice->region)
            key.in_region =
                seconds_of_post(loader->slice, key) > seconds_of_post(loader->slice, outside);
        TRY(find_post(loader, key, &stretch.post));
        TRY(stretch_book_copy(&loader->book, class, &all->outlays));
        stretch.outlay_count = (uint32_t)all->outlays.count - stretch.first_outlay;
        TRY(stretches_push(&all->stretches, stretch));
        *known = (uint32_t)all->stretches.count;
    }
    *index = *known - 1;
    return NULL;
}

static struct error *add_meeting(struct loader *loader, const struct rank_meeting *recorded,
                                 const struct rank_step *steps, bool joins_call)
{
    struct meetings *all = loader->all;
    const double interval = (double)recorded->interval * loader->beat_s;
    const double unit = interval / STEP_TIME_UNIT;
    struct meeting meeting = {
        .channel = recorded->partner,
        .left = clocks_read(&all->clocks, all->ranks.items[loader->rank].host, recorded->left),
        .lasted = (float)((double)recorded->lasted * loader->beat_s),
        .posted = (float)((double)recorded->posted * loader->beat_s),
        .interval = (float)interval,
        .roughness = (float)(recorded->roughness * unit),
        .number = recorded->number,
        .members = recorded->members,
        .operations = MAX(recorded->operations, 1),
        .first_step = (uint32_t)all->steps.count,
        .steps = (uint8_t)recorded->steps,
        .steps_after_start = (uint8_t)recorded->steps_after_start,
        .part = (uint8_t)recorded->part,
        .size_class = (uint8_t)recorded->size_class,
        .joins_call = joins_call,
    };
    if (meeting.part == MEETING_SEND)
        meeting.channel = (uint64_t)loader->rank << 32 | (uint32_t)recorded->partner;
    if (meeting.part == MEETING_RECEIVE)
        meeting.channel = recorded->partner << 32 | loader->rank;
    const struct post_key key = {recorded->thread, recorded->site,
                                 slice_selects_context(loader->slice, recorded->context)};
    TRY(find_post(loader, key, &meeting.post));
    for (const struct rank_step *from = steps; from < steps + recorded->steps; from++) {
        struct step step = {0, (float)from->count / STEP_COUNT_UNIT, (float)(from->outside * unit),
                            (float)(from->inside * unit)};
        TRY(find_stretch(loader, from->stretches, &step.stretch));
        TRY(steps_push(&all->steps, step));
    }
    return meeting_list_push(&all->list, meeting);
}

static bool in_one_call(const struct rank_meeting *a, const struct rank_meeting *b)
{
    return a->thread == b->thread && a->left - a->lasted == b->left - b->lasted;
}

static double no_cpu_seconds(const struct slice *slice)
{
    const struct rank *rank = &slice->rank;
    double most = 0;
    vector_for_each (thread, slice_whole_threads(slice))
        if (thread->mpi.calls.count)
            most = fmax(most, seconds_of(thread->ledger.ns[RANK_RUNQUEUE]));
    return most >= NOTABLE_NO_CPU *
                       seconds_of(subtract_or_zero(rank->info.wall_ns, rank->pauses.ns))
               ? most
               : 0;
}

static struct error *add_attender(struct loader *loader, uint64_t threshold)
{
    const struct rank *rank = &loader->slice->rank;
    struct attenders *ranks = &loader->all->ranks;
    const char *host;
    TRY(attenders_resize(ranks, MAX(ranks->count, (size_t)loader->rank + 1)));
    struct attender *attender = &ranks->items[loader->rank];
    *attender =
        (struct attender){.is_present = true,
                          .is_numbered = !rank->meetings.unnumbered && !loader->slice->mpi_bypassed,
                          .threshold_s = (double)threshold * loader->beat_s,
                          .no_cpu_s = no_cpu_seconds(loader->slice)};
    TRY(text_pool_intern(&loader->profile->code.texts, rank->info.host, &host));
    return clocks_add_host(&loader->all->clocks, host, rank, &attender->host);
}

struct error *meetings_add(struct meetings *all, struct profile *profile, const struct slice *slice)
{
    const struct rank_meetings *recorded = &slice->rank.meetings;
    const size_t ranks = MAX(profile->launch->ranks.count, 1);
    AUTO(loader)
    struct loader loader = {all, profile, slice, (uint32_t)slice->rank.mpi.world_rank,
                            .beat_s = 1e3 / (double)recorded->beats_per_ks};
    uint64_t threshold;
    TRY(rank_meetings_threshold(recorded, LAUNCH_MOST_MEETINGS / ranks, &threshold));
    TRY(add_attender(&loader, threshold));
    TRY(stretch_book_init(&loader.book, slice, &profile->code, LAUNCH_MOST_HITS / ranks));
    TRY(u32_vector_resize(&loader.stretches, recorded->stretches.count));

    const struct rank_meeting *before = NULL;
    size_t first_step = 0;
    vector_for_each (meeting, &recorded->list) {
        if (meeting->part && meeting->part < MEETING_PART_COUNT &&
            rank_meeting_priority(meeting) >= (double)threshold) {
            TRY(add_meeting(&loader, meeting,
                            meeting->steps ? recorded->steps.items + first_step : NULL,
                            before && in_one_call(before, meeting)));
            before = meeting;
        }
        first_step += meeting->steps;
    }
    return NULL;
}
