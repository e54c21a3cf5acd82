#include "record/mpi_stretches.h"

#include "record/turns.h"

#define LENGTH_BITS 3 /* 2^this classes to each doubling */
#define SHORTEST_CLASS_BEATS 32
#define MOST_CLASSES 4096 /* beyond this, new ones are a doubling wide */
#define MOST_HITS 8192
#define MOST_WAITING_SAMPLES 4096
#define STRETCHES_PER_CHECK 64
#define RECENT_STRETCHES 4096
#define HISTORY_RESOLUTION 512 /* an entry spans no more than its age over this */

static uint32_t length_class(uint64_t beats)
{
    beats = MAX(beats, SHORTEST_CLASS_BEATS);
    const unsigned shift = 63 - (unsigned)__builtin_clzll(beats) - LENGTH_BITS;
    return (uint32_t)((shift << LENGTH_BITS) + (beats >> shift));
}

static struct error *find_class(struct recording *recording, struct stretch_class key,
                                uint32_t *class)
{
    struct stretch_classes *classes = &recording->lanes.classes;
    struct rank_stretch_list *list = &recording->rank.meetings.stretches;
    struct stretch_classes_entry *entry = stretch_classes_find(classes, key);
    if (!entry) {
        if (classes->count >= MOST_CLASSES)
            key.length &= ~((1U << LENGTH_BITS) - 1);
        TRY(rank_stretch_list_reserve(list, list->count + 1));
        TRY(stretch_classes_insert(classes, key, &entry));
    }
    *class = (uint32_t)(entry - classes->items);
    if (*class == list->count)
        TRY(rank_stretch_list_push(list, (struct rank_stretches){key.thread, key.site, 0, 0}));
    return NULL;
}

static struct error *classify(struct recording *recording, struct stretch_class key, uint64_t beats,
                              uint32_t *class)
{
    struct lanes *lanes = &recording->lanes;
    struct class_memo *memo =
        &lanes->memos[(key.thread * 397 + key.site * 83 + key.length) % COUNT_OF(lanes->memos)];
    if (memcmp(&memo->key, &key, sizeof key) != 0) {
        TRY(find_class(recording, key, &memo->class));
        memo->key = key;
    }
    *class = memo->class;
    struct rank_stretches *sum = &recording->rank.meetings.stretches.items[*class];
    sum->count++;
    sum->time += beats;
    return NULL;
}

static struct error *add_stretch(struct recording *recording, struct lane *lane,
                                 struct probe_stretch logged)
{
    struct lane_history *history = &lane->history;
    const uint64_t last = history->count ? history->items[history->count - 1].left : 0;
    if (logged.site - 1U >= lane->sites.count || logged.begun < last ||
        logged.entered < logged.begun || logged.entered > UINT64_MAX / 2)
        return NULL;
    const uint64_t outside = logged.entered - logged.begun, beats = outside >> probe_beat_bits();
    const float grid = (float)(UINT64_C(1) << (probe_beat_bits() + PROBE_GRID_BITS));
    /* A short one stands for those that missed the grid. */
    const float count = MAX(grid / (float)(outside + logged.lasted + 1), 1);
    struct lane_stretch stretch = {logged.begun,
                                   logged.entered,
                                   logged.entered + logged.lasted,
                                   count,
                                   count * (float)outside,
                                   count * (float)(uint64_t)logged.lasted,
                                   0,
                                   false};
    const struct stretch_class key = {(uint32_t)lane->record, lane->sites.items[logged.site - 1],
                                      length_class(beats)};
    TRY(classify(recording, key, beats, &stretch.class));
    return lane_history_push(history, stretch);
}

size_t lane_history_before(const struct lane_history *history, uint64_t ticks)
{
    /* From the end, which is usually near and still in the cache. */
    size_t back = 1;
    while (back < history->count && history->items[history->count - back].entered >= ticks)
        back *= 2;
    size_t low = subtract_or_zero(history->count, back), high = history->count - back / 2;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (history->items[middle].entered < ticks)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct error *add_hit(struct recording *recording, struct rank_stretch_hit hit)
{
    struct rank_stretch_hits *hits = &recording->rank.meetings.hits;
    struct stretch_hit_index *index = &recording->lanes.hits;
    struct stretch_hit_index_entry *entry;
    TRY(rank_stretch_hits_reserve(hits, hits->count + 1));
    TRY(stretch_hit_index_insert(
        index, (struct stretch_hit_key){hit.stretches, hit.node, hit.metric}, &entry));
    const size_t at = (size_t)(entry - index->items);
    if (at == hits->count)
        return rank_stretch_hits_push(hits, hit);
    hits->items[at].samples += hit.samples;
    hits->items[at].value += hit.value;
    return NULL;
}

/* Keeps every other sample, at twice its value. */
static struct error *halve_hits(struct recording *recording)
{
    struct lanes *lanes = &recording->lanes;
    struct rank_stretch_hits *hits = &recording->rank.meetings.hits;
    const size_t count = hits->count;
    turns_enforce();
    hits->count = 0;
    stretch_hit_index_deinit(&lanes->hits);
    lanes->hit_halvings++;
    for (size_t i = 0; i < count; i++) {
        struct rank_stretch_hit hit = hits->items[i];
        const uint64_t each = hit.value / hit.samples;
        hit.samples = (hit.samples + random_below(&lanes->random, 2)) / 2;
        hit.value = 2 * each * hit.samples;
        if (hit.samples)
            TRY(add_hit(recording, hit));
    }
    return NULL;
}

/* For a stretch that goes on and on. */
static void halve_waiting(struct lanes *lanes, struct lane_samples *samples)
{
    const uint64_t mask = (UINT64_C(1) << 32) - 1;
    uint64_t least_ns = UINT64_MAX;
    size_t kept = 0;
    vector_for_each (sample, samples)
        least_ns = MIN(least_ns, sample->value_ns);
    /* The lightest go first, so that all end up alike. */
    const uint64_t raised_ns = 2 * MAX(least_ns, 1);
    vector_for_each (sample, samples) {
        if (sample->value_ns >= raised_ns ||
            (double)random_below(&lanes->random, mask) * (double)raised_ns <
                (double)mask * (double)sample->value_ns) {
            sample->value_ns = MAX(sample->value_ns, raised_ns);
            samples->items[kept++] = *sample;
        }
    }
    samples->count = kept;
}

static struct error *use_samples(struct recording *recording, struct lane *lane)
{
    struct lanes *lanes = &recording->lanes;
    const struct lane_history *history = &lane->history;
    size_t kept = lane->early_samples;
    for (size_t i = kept; i < lane->samples.count; i++) {
        const struct lane_sample *sample = &lane->samples.items[i];
        turns_check();
        const uint64_t ticks = lanes_ticks_at(lanes, sample->monotonic_ns);
        const size_t at = lane_history_before(history, ticks);
        if (at == history->count) {
            if (!at || ticks >= history->items[at - 1].left)
                lane->samples.items[kept++] = *sample;
        } else if (ticks >= history->items[at].begun &&
                   !random_below(&lanes->random, UINT64_C(1) << lanes->hit_halvings)) {
            TRY(add_hit(recording, (struct rank_stretch_hit){
                                       history->items[at].class, sample->node, sample->metric, 1,
                                       sample->value_ns << lanes->hit_halvings}));
        }
        if (recording->rank.meetings.hits.count > MOST_HITS)
            TRY(halve_hits(recording));
    }
    lane->samples.count = kept;
    while (lane->samples.count > MOST_WAITING_SAMPLES)
        halve_waiting(lanes, &lane->samples);
    lane->early_samples = lane->samples.count;
    return NULL;
}

/* One of the two stands for both, with a chance in proportion to its time. */
static void merge(struct lane_stretch *into, struct lane_stretch next, uint64_t *random)
{
    const float own = into->outside + into->inside + 1, other = next.outside + next.inside + 1;
    const bool stays = (float)random_below(random, 1 << 20) * (own + other) < (1 << 20) * own;
    const struct lane_stretch kept = stays ? *into : next;
    const float factor = (own + other) / (stays ? own : other);
    *into = (struct lane_stretch){
        into->begun,           next.entered,         next.left,  kept.count * factor,
        kept.outside * factor, kept.inside * factor, kept.class, true};
}

static void thin_history(struct lane *lane, uint64_t *random)
{
    struct lane_history *history = &lane->history;
    if (history->count < lane->thinned_history + 2 * (size_t)RECENT_STRETCHES)
        return;
    turns_enforce();
    const uint64_t now = history->items[history->count - 1].left;
    size_t kept = 1;
    for (size_t i = 1; i < history->count; i++) {
        const struct lane_stretch next = history->items[i];
        if (i + RECENT_STRETCHES < history->count &&
            next.left - history->items[kept - 1].begun < (now - next.left) / HISTORY_RESOLUTION)
            merge(&history->items[kept - 1], next, random);
        else
            history->items[kept++] = next;
    }
    lane->thinned_history = history->count = kept;
}

struct error *mpi_stretches_read(struct recording *recording, struct lane *lane, uint64_t count)
{
    const struct probe_lane *memory = lane->memory;
    thin_history(lane, &recording->lanes.random);
    uint64_t at = MAX(lane->stretches_read, subtract_or_zero(count, PROBE_LOGGED_STRETCHES));
    for (; at < count; at++) {
        if (at % STRETCHES_PER_CHECK == 0)
            turns_check();
        const struct probe_stretch logged = memory->stretches[at % PROBE_LOGGED_STRETCHES];
        atomic_thread_fence(memory_order_acquire);
        if (memory->stretch_count - at < PROBE_LOGGED_STRETCHES)
            TRY(add_stretch(recording, lane, logged));
    }
    if (count != lane->stretches_read)
        lane->early_samples = 0;
    lane->stretches_read = count;
    return use_samples(recording, lane);
}
