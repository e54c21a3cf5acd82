/* Folds each rank's time and events into the sheets. */
#include "analysis/annotate/sheet.h"

enum charge {
    CHARGE_SELF,
    CHARGE_LIBRARY,
    CHARGE_CALLEE,
};

struct visit {
    struct gathering *gathering;
    const struct analysis *analysis;
    const struct slice *slice;
    struct code *code;
};

void gathering_deinit(struct gathering *gathering)
{
    subjects_deinit(&gathering->subjects);
    anchors_deinit(&gathering->anchors);
    u32_vector_deinit(&gathering->by_path);
    u32_vector_deinit(&gathering->by_frame);
    u32_vector_deinit(&gathering->by_module);
    coverage_deinit(&gathering->coverage);
}

static uint32_t place_of(const struct code *code, uint32_t path)
{
    return code->paths.items[path].key.place;
}

static struct error *add_anchors(const struct visit *visit, uint32_t path)
{
    struct gathering *gathering = visit->gathering;
    struct anchors *anchors = &gathering->anchors;
    size_t first = anchors->count;
    gathering->by_path.items[path] = (uint32_t)first + 1;
    for (; path != PATH_ROOT; path = code_caller(visit->code, path)) {
        struct anchor anchor = {.place = place_of(visit->code, path)};
        TRY(subjects_find(&gathering->subjects, visit->code, visit->analysis->question.argument,
                          anchor.place, &anchor.sheet));
        for (size_t i = first; i < anchors->count; i++)
            if (anchors->items[i].sheet == anchor.sheet)
                anchor.sheet = NONE;
        if (anchor.sheet != NONE)
            TRY(anchors_push(anchors, anchor));
    }
    return anchors_push(anchors, (struct anchor){NONE, 0});
}

static struct error *site_of(const struct visit *visit, uint32_t index, uint32_t *site)
{
    const struct rank *rank = &visit->slice->rank;
    const struct rank_frame *frame = &rank->frames.items[index];
    uint32_t *known = &visit->gathering->by_frame.items[index];
    if (!*known) {
        uint32_t *module = &visit->gathering->by_module.items[frame->module];
        if (!*module) {
            TRY(code_add_module(visit->code, rank, frame->module, module));
            ++*module;
        }
        TRY(code_add_site(visit->code, *module - 1, frame->address, known));
        ++*known;
    }
    *site = *known - 1;
    return NULL;
}

/* The places of a station's site from its own on; or just that one. */
static size_t places_from(const struct code *code, const struct station_key *key,
                          const uint32_t **places)
{
    *places = &key->place;
    if (key->site == NO_SITE)
        return 1;
    struct site site = code->sites.items[key->site].value;
    for (uint32_t i = site.count; i > 0; i--) {
        *places = &code->site_places.items[site.first + i - 1];
        if (**places == key->place)
            return site.count - i + 1;
    }
    return 0;
}

static struct error *find_station(const struct visit *visit, struct anchor anchor, uint32_t node,
                                  struct station **station)
{
    const struct rank *rank = &visit->slice->rank;
    struct sheet *sheet = &visit->gathering->subjects.sheets.items[anchor.sheet].value;
    struct station_key key = {NO_SITE, anchor.place};
    const uint32_t *places;
    for (; node != RANK_ROOT_NODE && key.site == NO_SITE; node = rank->nodes.items[node].parent) {
        if (rank->nodes.items[node].frame == RANK_UNKNOWN_FRAME)
            continue;
        TRY(site_of(visit, rank->nodes.items[node].frame, &key.site));
        if (!places_from(visit->code, &key, &places))
            key.site = NO_SITE;
    }
    size_t known = sheet->stations.count;
    struct stations_entry *entry;
    TRY(stations_insert(&sheet->stations, key, &entry));
    *station = &entry->value;
    if (sheet->stations.count == known)
        return NULL;
    size_t count = places_from(visit->code, &key, &places);
    return sheet_spot(sheet, visit->code, places, count, &entry->value.spot, &entry->value.place);
}

/* As --lines has it, where the line is the user's. */
static enum charge charge_of(const struct code *code, const struct station *station, uint32_t path)
{
    if (place_of(code, path) == station->place)
        return CHARGE_SELF;
    return place_of(code, code_traits(code, path)->user_path) == station->place ? CHARGE_LIBRARY
                                                                                : CHARGE_CALLEE;
}

static struct error *spend(const struct visit *visit, struct spent *spent, enum charge charge,
                           const struct cost *cost, const struct hit *hit)
{
    const struct slice *slice = visit->slice;
    if (charge == CHARGE_CALLEE) {
        spent->callee_s += cost ? cost->seconds : 0;
        return NULL;
    }
    if (!cost)
        return portion_add_hit(&spent->portion, slice, hit);
    tally_add(&spent->time, slice->number, cost);
    *(charge == CHARGE_SELF ? &spent->self_s : &spent->library_s) += cost->seconds;
    spent->samples += cost_samples(cost);
    return portion_add_cost(&spent->portion, &visit->analysis->question.profile->measures, slice,
                            cost);
}

/* Takes a cost or a hit, and NULL for the other. */
static struct error *add(const struct visit *visit, uint32_t path, uint32_t node,
                         const struct cost *cost, const struct hit *hit)
{
    struct gathering *gathering = visit->gathering;
    if (!gathering->by_path.items[path])
        TRY(add_anchors(visit, path));
    for (const struct anchor *anchor =
             &gathering->anchors.items[gathering->by_path.items[path] - 1];
         anchor->sheet != NONE; anchor++) {
        struct sheet *sheet = &gathering->subjects.sheets.items[anchor->sheet].value;
        struct station *station;
        TRY(find_station(visit, *anchor, node, &station));
        enum charge charge = charge_of(visit->code, station, path);
        sheet->total_s += cost ? cost->seconds : 0;
        TRY(spend(visit, &station->spent, charge, cost, hit));
        TRY(spend(visit, &spot_at(sheet, station->spot)->spent, charge, cost, hit));
    }
    return NULL;
}

struct error *gathering_add(struct gathering *gathering, const struct analysis *analysis,
                            const struct slice *slice)
{
    struct profile *profile = analysis->question.profile;
    const struct visit visit = {gathering, analysis, slice, &profile->code};
    gathering->by_frame.count = gathering->by_module.count = 0;
    TRY(u32_vector_resize(&gathering->by_frame, slice->rank.frames.count));
    TRY(u32_vector_resize(&gathering->by_module, slice->rank.modules.count));
    TRY(u32_vector_resize(&gathering->by_path, profile->code.paths.count));
    vector_for_each (cost, &slice->costs)
        TRY(add(&visit, cost->path, cost->node, cost, NULL));
    vector_for_each (hit, &slice->hits)
        TRY(add(&visit, hit->path, hit->node, NULL, hit));
    return coverage_add(&gathering->coverage, &profile->measures, slice);
}
