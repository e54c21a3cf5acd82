#include "analysis/slow_hosts.h"

#include <math.h>

#include "base/scope.h"

#define SLOW_RATIO 1.1
/* Functions with this much of the computing are compared. */
#define MAIN_FUNCTION_SHARE 0.03
#define MOST_FUNCTIONS 34 /* follows from that */
#define FEWEST_FUNCTIONS 3
#define LEAST_COVERED 0.5
/* Code that waits for memory slows down less than the rest, but not by more than this factor. */
#define WIDEST_SPREAD 3
#define STANDARD_ERRORS 2
/* With one rank a host, it takes several that agree to make another one stand out. */
#define FEWEST_LONE_HOSTS 4

DEFINE_VECTOR(durations, double);
DEFINE_MAP(seconds_by_function, uint32_t, double);
DEFINE_MAP(hosts_by_layout, uint64_t, uint32_t);

/* The hosts that can be compared, and what is usual among them. */
struct norm {
    struct u32_vector hosts;
    double seconds;
    uint32_t count, functions[MOST_FUNCTIONS];
    double function_s[MOST_FUNCTIONS];
};

static void norm_deinit(struct norm *norm)
{
    u32_vector_deinit(&norm->hosts);
}

void slow_hosts_deinit(struct slow_hosts *slow)
{
    work_by_host_deinit(&slow->hosts);
    seconds_by_host_function_deinit(&slow->functions);
    u32_vector_deinit(&slow->latest);
    spans_deinit(&slow->ranks);
    *slow = (struct slow_hosts){0};
}

struct error *slow_hosts_add(struct slow_hosts *slow, struct profile *profile,
                             const struct slice *slice)
{
    const char *name;
    struct work_by_host_entry *host;
    TRY(text_pool_intern(&profile->code.texts, slice->rank.info.host, &name));
    TRY(work_by_host_insert(&slow->hosts, name, &host));
    TRY(u32_vector_resize(&slow->latest, profile->code.functions.count));
    double seconds = 0;
    vector_for_each (cost, &slice->costs) {
        if (cost->part != PART_COMPUTE || !cost->timer)
            continue;
        struct seconds_by_host_function_entry *entry;
        struct host_function key = {(uint32_t)(host - slow->hosts.items),
                                    code_place(&profile->code, cost->path)->function};
        uint32_t *latest = &slow->latest.items[key.function];
        if (!slow->functions.count ||
            memcmp(&slow->functions.items[*latest].key, &key, sizeof key) != 0) {
            TRY(seconds_by_host_function_insert(&slow->functions, key, &entry));
            *latest = (uint32_t)(entry - slow->functions.items);
        }
        slow->functions.items[*latest].value += cost->seconds;
        seconds += cost->seconds;
    }
    struct host_work *work = &host->value;
    work->least_rank_s = work->ranks++ ? fmin(work->least_rank_s, seconds) : seconds;
    work->threads += slice->thread_count;
    work->seconds += seconds;
    work->period_s = fmax(work->period_s, seconds_of(slice->rank.info.period_ns));
    return NULL;
}

static uint64_t layout_of(const struct host_work *work)
{
    return (uint64_t)work->ranks << 32 | work->threads;
}

/* A host with fewer ranks has more memory bandwidth for each, so only equals are compared. */
static struct error *find_equals(const struct slow_hosts *slow, struct u32_vector *hosts)
{
    AUTO(hosts_by_layout) struct hosts_by_layout layouts = {0};
    struct hosts_by_layout_entry *layout, usual = {0};
    vector_for_each (host, &slow->hosts) {
        TRY(hosts_by_layout_insert(&layouts, layout_of(&host->value), &layout));
        if (++layout->value > usual.value)
            usual = *layout;
    }
    for (uint32_t i = 0; i < slow->hosts.count; i++) {
        const struct host_work *work = &slow->hosts.items[i].value;
        if (layout_of(work) == usual.key && work->least_rank_s > 0)
            TRY(u32_vector_push(hosts, i));
    }
    return NULL;
}

static double seconds_in(const struct slow_hosts *slow, uint32_t host, uint32_t function)
{
    const struct seconds_by_host_function_entry *entry =
        seconds_by_host_function_find(&slow->functions, (struct host_function){host, function});
    return entry ? entry->value : 0;
}

static int compare_rising(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* The lower one of an even number. Empties the list. */
static double take_median(struct durations *list)
{
    durations_sort(list, compare_rising);
    double median = list->count ? list->items[(list->count - 1) / 2] : 0;
    list->count = 0;
    return median;
}

static struct error *find_norm(const struct slow_hosts *slow, struct norm *norm)
{
    AUTO(durations) struct durations list = {0};
    AUTO(seconds_by_function) struct seconds_by_function totals = {0};
    double all_s = 0;
    vector_for_each (entry, &slow->functions) {
        struct seconds_by_function_entry *total;
        TRY(seconds_by_function_insert(&totals, entry->key.function, &total));
        total->value += entry->value;
        all_s += entry->value;
    }
    vector_for_each (host, &norm->hosts)
        TRY(durations_push(&list, slow->hosts.items[*host].value.seconds));
    norm->seconds = take_median(&list);
    vector_for_each (total, &totals) {
        if (total->value < MAIN_FUNCTION_SHARE * all_s || norm->count == MOST_FUNCTIONS)
            continue;
        vector_for_each (host, &norm->hosts)
            TRY(durations_push(&list, seconds_in(slow, *host, total->key)));
        norm->functions[norm->count] = total->key;
        norm->function_s[norm->count++] = take_median(&list);
    }
    return NULL;
}

static bool is_slow(const struct slow_hosts *slow, const struct norm *norm, uint32_t host)
{
    const struct host_work *work = &slow->hosts.items[host].value;
    double excess = work->seconds / norm->seconds - 1, covered_s = 0;
    uint32_t longer = 0;
    if (work->least_rank_s * work->ranks < SLOW_RATIO * norm->seconds)
        return false;
    for (uint32_t i = 0; i < norm->count; i++) {
        double usual_s = norm->function_s[i], seconds = seconds_in(slow, host, norm->functions[i]);
        double chance_s = STANDARD_ERRORS * sqrt((seconds + usual_s) * work->period_s);
        double more_s = seconds - usual_s, expected_s = excess * usual_s;
        if (more_s + chance_s < expected_s / WIDEST_SPREAD ||
            more_s - chance_s > expected_s * WIDEST_SPREAD)
            return false;
        if (more_s > chance_s) {
            longer++;
            covered_s += usual_s;
        }
    }
    return longer >= FEWEST_FUNCTIONS && covered_s >= LEAST_COVERED * norm->seconds;
}

static int compare_spans(const void *left, const void *right)
{
    return COMPARE(((const struct span *)left)->first, ((const struct span *)right)->first);
}

struct error *slow_hosts_conclude(struct slow_hosts *slow, const struct profile *profile)
{
    AUTO(norm) struct norm norm = {0};
    AUTO(spans) struct spans ranks = {0};
    TRY(find_equals(slow, &norm.hosts));
    if (norm.hosts.count < 2 || (slow->hosts.items[*norm.hosts.items].value.ranks == 1 &&
                                 norm.hosts.count < FEWEST_LONE_HOSTS))
        return NULL;
    TRY(find_norm(slow, &norm));
    vector_for_each (index, &norm.hosts) {
        const struct work_by_host_entry *host = &slow->hosts.items[*index];
        const struct ranks_by_text_entry *there = ranks_by_text_find(&profile->hosts, host->key);
        if (!there || !is_slow(slow, &norm, *index))
            continue;
        double excess_s = host->value.seconds - norm.seconds;
        slow->count++;
        slow->excess_s += excess_s;
        vector_for_each (span, &there->value)
            TRY(spans_push(&ranks, *span));
        if (host->value.seconds / norm.seconds > slow->ratio) {
            slow->slowest = host->key;
            slow->ratio = host->value.seconds / norm.seconds;
            slow->late_s = excess_s / host->value.threads;
        }
    }
    slow->compared = norm.count;
    spans_sort(&ranks, compare_spans);
    vector_for_each (span, &ranks)
        for (uint32_t rank = span->first; rank <= span->last; rank++)
            TRY(spans_add(&slow->ranks, rank));
    return NULL;
}
