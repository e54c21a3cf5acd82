#include "made_up_openmp.h"

static uint32_t add_construct(struct rank_construct construct)
{
    struct rank_openmp *openmp = &current_rank()->openmp;
    openmp->probe = RANK_OPENMP_OBSERVED;
    assert_ok(rank_constructs_push(&openmp->constructs, construct));
    return (uint32_t)openmp->constructs.count - 1;
}

uint32_t region_at(const char *body, uint32_t team)
{
    return add_construct(
        (struct rank_construct){.kind = CONSTRUCT_REGION,
                                .frame = frame_at("app!opener"),
                                .body = frame_at(body),
                                .least_team = team,
                                .largest_team = team,
                                .region = (uint32_t)current_rank()->openmp.constructs.count});
}

uint32_t lock_at(const char *frame, uint32_t region, uint32_t lock)
{
    return add_construct((struct rank_construct){
        .kind = CONSTRUCT_LOCK, .frame = frame_at(frame), .region = region, .lock = lock});
}

void start_member(uint64_t tid, double life)
{
    start_thread(1, tid, 0, life)->openmp.is_worker = tid > 1;
}

static struct rank_openmp_total *total_of(uint32_t construct)
{
    struct rank_openmp_totals *totals = &last_thread()->openmp.totals;
    vector_for_each (total, totals)
        if (total->construct == construct)
            return total;
    assert_ok(rank_openmp_totals_push(totals, (struct rank_openmp_total){.construct = construct}));
    return &totals->items[totals->count - 1];
}

void opened(uint32_t region, uint64_t calls, double seconds, uint64_t team)
{
    struct rank_openmp_total *total = total_of(region);
    total->entries = total->opened = calls;
    total->opened_ns = ns_of(seconds);
    total->opened_threads = calls * team;
}

void timed(uint32_t construct, double work, double wait, double overhead)
{
    struct rank_openmp_total *total = total_of(construct);
    total->ns[OPENMP_WORK] = ns_of(work);
    total->ns[OPENMP_WAIT] = ns_of(wait);
    total->ns[OPENMP_OVERHEAD] = ns_of(overhead);
}

void arrived(uint32_t barrier, enum lateness lateness, uint64_t count, double work)
{
    total_of(barrier)->stretches[lateness] = (struct rank_arrivals){count, ns_of(work)};
}

void untagged(const char *path, double seconds)
{
    spend(RANK_USER, seconds);
    if (seconds > 0)
        sample(RANK_USER, path, ns_of(seconds) / MADE_UP_PERIOD);
}

static void add_tag(struct rank_openmp_tag tag, const char *path, double seconds)
{
    struct rank_thread *thread = last_thread();
    if (seconds <= 0)
        return;
    untagged(path, seconds);
    struct rank_weight weight = thread->weights.items[thread->weights.count - 1];
    tag.node = weight.node;
    tag.samples = weight.samples;
    tag.value = weight.value;
    assert_ok(rank_openmp_tags_push(&thread->openmp.tags, tag));
}

void tagged(uint32_t construct, enum openmp_state state, const char *path, double seconds)
{
    add_tag((struct rank_openmp_tag){.state = state,
                                     .construct = construct,
                                     .barrier = RANK_NO_CONSTRUCT},
            path, seconds);
}

void worked(uint32_t region, enum lateness lateness, const char *path, double seconds)
{
    add_tag(
        (struct rank_openmp_tag){
            .state = OPENMP_WORK, .construct = region, .barrier = region, .lateness = lateness},
        path, seconds);
}
