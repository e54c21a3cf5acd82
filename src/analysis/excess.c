/*
 * Time starts at its innermost function and climbs its call path, deepest first, until a function
 * holds enough excess to be named. So a cause that is spread over many callees shows in their
 * caller.
 */
#include "analysis/excess.h"

#include <math.h>

#include "base/scope.h"

#define SURE 3             /* standard errors */
#define BEYOND_JITTER 0.08 /* of the function's time: cores and caches differ by less */
#define BESIDE_LARGEST 0.05
#define EXPLAINED 0.85

struct climber {
    uint32_t path, depth;
    bool is_named;
    struct contrast contrast;
};

DEFINE_VECTOR(climbers, struct climber);

/* What has reached one function. */
struct landing {
    struct contrast all;
    struct contrast best; /* through the one caller with the most excess */
    bool is_due, is_named;
    bool is_helper; /* stays so when its deeper calls have climbed on */
};

DEFINE_MAP(landings, uint32_t, struct landing);

struct call_key {
    uint32_t caller, function;
};

DEFINE_MAP(calls, struct call_key, struct contrast);

static void contrast_add(struct contrast *sum, struct contrast more)
{
    sum->late_s += more.late_s;
    sum->early_s += more.early_s;
    sum->variance += more.variance;
}

static double excess_of(struct contrast contrast)
{
    return contrast.late_s - contrast.early_s;
}

static bool is_real(struct contrast contrast)
{
    return excess_of(contrast) >
           fmax(SURE * sqrt(contrast.variance), BEYOND_JITTER * contrast.late_s);
}

struct error *excess_add(struct excess *excess, uint32_t path, struct contrast contrast)
{
    struct excess_entry *entry;
    TRY(excess_insert(excess, path, &entry));
    contrast_add(&entry->value, contrast);
    return NULL;
}

/* The user's code if the path has any, and else anything but a runtime. */
static uint32_t blamable(const struct code *code, uint32_t path)
{
    if (path < PATH_STAND_IN_COUNT)
        return path == PATH_UNKNOWN ? PATH_ROOT : path;
    if (code_traits(code, path)->user_path != PATH_ROOT)
        return code_traits(code, path)->user_path;
    while (path != PATH_ROOT &&
           (code_place(code, path)->function == PATH_UNKNOWN ||
            origin_is_runtime(code->places.items[code->paths.items[path].key.place].value.origin)))
        path = code_caller(code, path);
    return path;
}

static void climber_move(struct climber *climber, const struct code *code, uint32_t path)
{
    climber->path = blamable(code, path);
    climber->depth = 0;
    for (path = climber->path; path != PATH_ROOT; path = code_caller(code, path))
        climber->depth++;
}

/* One caller makes it take longer, and the others clearly do not. */
static bool is_helper(const struct landing *landing)
{
    const struct contrast all = landing->all, best = landing->best;
    const double others_s = all.late_s - best.late_s;
    const double most_s =
        excess_of(all) - excess_of(best) + sqrt(fmax(all.variance - best.variance, 0));
    return others_s > best.late_s / 10 && most_s < others_s * excess_of(best) / best.late_s / 2;
}

static struct error *gather(const struct climbers *climbers, const struct code *code,
                            uint32_t depth, struct landings *landings)
{
    AUTO(calls) struct calls calls = {0};
    struct landings_entry *landing;
    struct calls_entry *call;
    vector_for_each (entry, landings)
        entry->value = (struct landing){.is_named = entry->value.is_named,
                                        .is_helper = entry->value.is_helper};
    vector_for_each (climber, climbers) {
        const uint32_t function = code_place(code, climber->path)->function;
        TRY(landings_insert(landings, function, &landing));
        TRY(calls_insert(&calls, (struct call_key){code_caller(code, climber->path), function},
                         &call));
        landing->value.is_due |= climber->depth == depth;
        contrast_add(&landing->value.all, climber->contrast);
        contrast_add(&call->value, climber->contrast);
    }
    vector_for_each (entry, &calls) {
        TRY(landings_insert(landings, entry->key.function, &landing));
        if (excess_of(entry->value) > excess_of(landing->value.best))
            landing->value.best = entry->value;
    }
    return NULL;
}

static struct error *climb(struct climbers *climbers, const struct code *code)
{
    AUTO(landings) struct landings landings = {0};
    struct landings_entry *landing;
    for (;;) {
        uint32_t depth = 0;
        vector_for_each (climber, climbers)
            depth = MAX(depth, climber->is_named ? 0 : climber->depth);
        if (!depth)
            return NULL;
        TRY(gather(climbers, code, depth, &landings));
        vector_for_each (entry, &landings) {
            struct landing *at = &entry->value;
            if (!at->is_due || !is_real(at->all))
                continue;
            at->is_helper |= is_helper(at);
            at->is_named |= !at->is_helper;
        }
        vector_for_each (climber, climbers) {
            TRY(landings_insert(&landings, code_place(code, climber->path)->function, &landing));
            climber->is_named = landing->value.is_named;
            if (!climber->is_named && climber->depth == depth)
                climber_move(climber, code, code_caller(code, climber->path));
        }
    }
}

struct finding {
    struct contrast contrast;
    uint32_t path;
    double most_s; /* of one of its parts, whose path that is */
};

DEFINE_MAP(findings, uint32_t, struct finding);

static struct error *findings_add(struct findings *findings, uint32_t key, uint32_t path,
                                  struct contrast contrast)
{
    struct findings_entry *entry;
    TRY(findings_insert(findings, key, &entry));
    contrast_add(&entry->value.contrast, contrast);
    if (!entry->value.path || excess_of(contrast) > entry->value.most_s) {
        entry->value.path = path;
        entry->value.most_s = excess_of(contrast);
    }
    return NULL;
}

static int compare_suspects(const void *one, const void *other)
{
    return COMPARE(((const struct suspect *)other)->excess_s,
                   ((const struct suspect *)one)->excess_s);
}

static struct error *list_named(const struct climbers *climbers, const struct code *code,
                                struct suspects *suspects)
{
    AUTO(findings) struct findings lines = {0}, functions = {0};
    vector_for_each (climber, climbers)
        if (climber->is_named)
            TRY(findings_add(&lines, code->paths.items[climber->path].key.place, climber->path,
                             climber->contrast));
    vector_for_each (line, &lines)
        TRY(findings_add(&functions, code_place(code, line->value.path)->function, line->value.path,
                         line->value.contrast));
    vector_for_each (function, &functions) {
        const struct finding *found = &function->value;
        if (is_real(found->contrast))
            TRY(suspects_push(suspects, (struct suspect){found->path, excess_of(found->contrast),
                                                         sqrt(found->contrast.variance)}));
    }
    suspects_sort(suspects, compare_suspects);
    while (suspects->count && suspects->items[suspects->count - 1].excess_s <
                                  BESIDE_LARGEST * suspects->items[0].excess_s)
        suspects->count--;
    return NULL;
}

struct error *suspects_find(const struct excess *excess, const struct code *code,
                            struct suspects *suspects)
{
    AUTO(climbers) struct climbers climbers = {0};
    vector_for_each (entry, excess) {
        struct climber climber = {.contrast = entry->value};
        climber_move(&climber, code, entry->key);
        TRY(climbers_push(&climbers, climber));
    }
    TRY(climb(&climbers, code));
    return list_named(&climbers, code, suspects);
}

struct error *suspects_cover(const struct suspects *suspects, const struct code *code,
                             struct u32_vector *covers)
{
    AUTO(u32_vector) struct u32_vector by_function = {0};
    TRY(u32_vector_resize(&by_function, code->functions.count));
    for (size_t i = 0; i < suspects->count; i++)
        by_function.items[code_place(code, suspects->items[i].path)->function] |= UINT32_C(1) << i;
    TRY(u32_vector_resize(covers, code->paths.count));
    for (uint32_t path = PATH_ROOT + 1; path < covers->count; path++)
        covers->items[path] = covers->items[code_caller(code, path)] |
                              by_function.items[code_place(code, path)->function];
    return NULL;
}

double suspects_scale(const struct suspects *suspects, double wait_s)
{
    double excess_s = 0, variance = 0;
    vector_for_each (suspect, suspects) {
        excess_s += suspect->excess_s;
        variance += suspect->error_s * suspect->error_s;
    }
    return excess_s > 0 && excess_s + 2 * sqrt(variance) >= EXPLAINED * wait_s ? wait_s / excess_s
                                                                               : 1;
}
