#include "events/libpfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

#include "base/scope.h"
#include "base/text.h"

#define MASK_SEPARATORS ":."
#define LIBRARY "libpfm.so.4"

#define LOAD(name) (pfm->name = (__typeof__(pfm->name))dlsym(library, "pfm_" #name))

struct pfm {
    __typeof__(pfm_initialize) *initialize;
    __typeof__(pfm_strerror) *strerror;
    __typeof__(pfm_find_event) *find_event;
    __typeof__(pfm_get_pmu_info) *get_pmu_info;
    __typeof__(pfm_get_event_info) *get_event_info;
    __typeof__(pfm_get_event_next) *get_event_next;
    __typeof__(pfm_get_event_attr_info) *get_event_attr_info;
    __typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
};

/* It is not linked, since relocating its tables would cost every rank milliseconds and megabytes,
 * and most runs need none of its names. Once loaded, it stays. */
static bool start(struct pfm *pfm)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    return library && LOAD(initialize) && LOAD(strerror) && LOAD(find_event) &&
           LOAD(get_pmu_info) && LOAD(get_event_info) && LOAD(get_event_next) &&
           LOAD(get_event_attr_info) && LOAD(get_os_event_encoding) &&
           pfm->initialize() == PFM_SUCCESS;
}

static struct error *cannot_start(void)
{
    const char *cause = dlerror();
    return error_new(
        "cannot look up event names: %s; install libpfm4, or add its folder to LD_LIBRARY_PATH",
        cause ? cause : LIBRARY " does not start");
}

/* Walks the events of all tables, those for other CPUs too. All zeroes is the start. */
struct walk {
    int next_pmu;
    bool in_pmu;
    pfm_pmu_info_t pmu;
    pfm_event_info_t event;
};

typedef bool pmu_filter(const pfm_pmu_info_t *pmu);

static bool any_pmu(__attribute__((unused)) const pfm_pmu_info_t *pmu)
{
    return true;
}

static bool own_core_pmu(const pfm_pmu_info_t *pmu)
{
    return pmu->is_present && pmu->type == PFM_PMU_TYPE_CORE;
}

static bool walk_next(const struct pfm *pfm, struct walk *walk, pmu_filter *wanted)
{
    int index = walk->in_pmu ? pfm->get_event_next(walk->event.idx) : -1;
    while (true) {
        walk->event = (pfm_event_info_t){.size = sizeof walk->event};
        walk->in_pmu = index >= 0 &&
                       pfm->get_event_info(index, PFM_OS_PERF_EVENT, &walk->event) == PFM_SUCCESS;
        if (walk->in_pmu || walk->next_pmu == PFM_PMU_MAX)
            return walk->in_pmu;
        walk->pmu = (pfm_pmu_info_t){.size = sizeof walk->pmu};
        bool known = pfm->get_pmu_info((pfm_pmu_t)walk->next_pmu++, &walk->pmu) == PFM_SUCCESS;
        index = known && wanted(&walk->pmu) ? walk->pmu.first_event : -1;
    }
}

/* The n-th unit mask or modifier of an event. False after the last. */
static bool get_attribute(const struct pfm *pfm, const pfm_event_info_t *event, int n,
                          pfm_event_attr_info_t *attribute)
{
    *attribute = (pfm_event_attr_info_t){.size = sizeof *attribute};
    return n < event->nattrs &&
           pfm->get_event_attr_info(event->idx, n, PFM_OS_PERF_EVENT, attribute) == PFM_SUCCESS;
}

/* [PMU::]EVENT[:MASK|:MODIFIER[=VALUE]]... */
struct parts {
    char pmu[EVENT_NAME_SIZE], event[EVENT_NAME_SIZE];
    const char *attributes; /* from the first separator on */
};

static void split(const char *name, struct parts *parts)
{
    const char *colons = strstr(name, "::"), *event = name;
    *parts->pmu = '\0';
    if (colons) {
        snprintf(parts->pmu, sizeof parts->pmu, "%.*s", (int)(colons - name), name);
        event = colons + 2;
    }
    parts->attributes = event + strcspn(event, MASK_SEPARATORS);
    snprintf(parts->event, sizeof parts->event, "%.*s", (int)(parts->attributes - event), event);
}

static bool has_attribute(const struct pfm *pfm, const pfm_event_info_t *event, const char *name)
{
    pfm_event_attr_info_t attribute;
    for (int n = 0; get_attribute(pfm, event, n, &attribute); n++)
        if (!strcasecmp(attribute.name, name))
            return true;
    return !strncasecmp(name, "0x", 2); /* a unit mask by its number */
}

/* Copies the first of `attributes` that the event lacks, and returns what follows it; or NULL. */
static const char *find_stranger(const struct pfm *pfm, const pfm_event_info_t *event,
                                 const char *attributes, char stranger[EVENT_NAME_SIZE])
{
    while (*attributes++) {
        snprintf(stranger, EVENT_NAME_SIZE, "%.*s", (int)strcspn(attributes, "=" MASK_SEPARATORS),
                 attributes);
        attributes += strcspn(attributes, MASK_SEPARATORS);
        if (!has_attribute(pfm, event, stranger))
            return attributes;
    }
    return NULL;
}

static void offer_masks(const struct pfm *pfm, const pfm_event_info_t *event,
                        struct spelling *spelling)
{
    pfm_event_attr_info_t attribute;
    for (int n = 0; get_attribute(pfm, event, n, &attribute); n++)
        if (attribute.type == PFM_ATTR_UMASK)
            spelling_offer(spelling, attribute.name);
}

static struct error *refuse_mask(const char *name, const char *event, const struct spelling *masks)
{
    AUTO_FREE char *advice = NULL;
    if (masks->count)
        TRY(spelling_advise(masks, &advice));
    else
        TRY(text_set(&advice, "'prof-run --list-events %s' shows what it has", event));
    return error_new("in '%s', %s has no unit mask or modifier '%s'; %s", name, event, masks->typed,
                     advice);
}

static struct error *ask_for_mask(const struct pfm *pfm, const char *name,
                                  const pfm_event_info_t *event)
{
    pfm_event_attr_info_t attribute;
    for (int n = 0; get_attribute(pfm, event, n, &attribute); n++)
        if (attribute.type == PFM_ATTR_UMASK)
            return error_new("'%s' needs a unit mask, as in %s:%s; 'prof-run --list-events %s' "
                             "shows them all",
                             name, event->name, attribute.name, event->name);
    return error_new("'%s' needs a unit mask", name);
}

/* Finds out what is wrong with a name that libpfm4 refused with `status`. */
static struct error *search_tables(const struct pfm *pfm, const char *name, int status,
                                   struct libpfm_answer *answer, struct spelling *spelling)
{
    struct parts parts;
    split(name, &parts);
    char stranger[EVENT_NAME_SIZE], offer[EVENT_NAME_SIZE];
    /* Near unit masks come from the namesakes that get furthest through those typed. */
    char misspelt[EVENT_NAME_SIZE];
    struct spelling masks = {0};
    const char *furthest = NULL;
    for (struct walk walk = {0}; walk_next(pfm, &walk, any_pmu);) {
        bool uncore = walk.pmu.type == PFM_PMU_TYPE_UNCORE;
        if (strcasecmp(parts.event, walk.event.name) != 0 ||
            (*parts.pmu && strcasecmp(parts.pmu, walk.pmu.name) != 0)) {
            snprintf(offer, sizeof offer, "%s%s%s", *parts.pmu ? walk.pmu.name : "",
                     *parts.pmu ? "::" : "", walk.event.name);
            if (!uncore)
                spelling_offer(spelling, offer);
            continue;
        }
        const char *reached = find_stranger(pfm, &walk.event, parts.attributes, stranger);
        if (!reached && walk.pmu.is_present && !uncore)
            return status == PFM_ERR_UMASK
                       ? ask_for_mask(pfm, name, &walk.event)
                       : error_new("libpfm4 refuses '%s': %s", name, pfm->strerror(status));
        if (!reached && answer->verdict != LIBPFM_ELSEWHERE)
            answer->verdict = uncore ? LIBPFM_UNCORE : LIBPFM_ELSEWHERE;
        if (reached && (!furthest || reached > furthest)) {
            furthest = reached;
            memcpy(misspelt, stranger, sizeof misspelt);
            masks = (struct spelling){.typed = misspelt};
        }
        if (reached && reached == furthest)
            offer_masks(pfm, &walk.event, &masks);
    }
    return answer->verdict == LIBPFM_UNKNOWN && furthest ? refuse_mask(name, parts.event, &masks)
                                                         : NULL;
}

static bool knows_cpu(const struct pfm *pfm)
{
    /* The few events that all Intel CPUs have do not count. */
    for (struct walk walk = {0}; walk_next(pfm, &walk, own_core_pmu);)
        if (walk.pmu.pmu != PFM_PMU_INTEL_X86_ARCH)
            return true;
    return false;
}

struct error *libpfm_look_up(const char *name, struct libpfm_answer *answer,
                             struct spelling *spelling)
{
    struct pfm loaded, *pfm = &loaded;
    if (!start(pfm))
        return cannot_start();
    *answer = (struct libpfm_answer){.knows_cpu = knows_cpu(pfm)};
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t encoded = {.attr = &attr, .size = sizeof encoded};
    int status = pfm->get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &encoded);
    if (status != PFM_SUCCESS)
        return search_tables(pfm, name, status, answer, spelling);

    pfm_event_info_t event = {.size = sizeof event};
    pfm_pmu_info_t pmu = {.size = sizeof pmu};
    if (pfm->get_event_info(encoded.idx, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS ||
        pfm->get_pmu_info(event.pmu, &pmu) != PFM_SUCCESS)
        return error_new("libpfm4 encodes '%s' but cannot describe it", name);
    *answer = (struct libpfm_answer){
        /* LIBPFM_ENCODE_INACTIVE lets another CPU's code through, which would count nonsense. */
        .verdict = pmu.type == PFM_PMU_TYPE_UNCORE ? LIBPFM_UNCORE
                   : pmu.is_present                ? LIBPFM_ENCODED
                                                   : LIBPFM_ELSEWHERE,
        .knows_cpu = answer->knows_cpu,
        .type = attr.type,
        .config = attr.config,
        .config1 = attr.config1,
        .config2 = attr.config2,
        .user = !attr.exclude_user,
        .kernel = !attr.exclude_kernel,
    };
    return NULL;
}

struct error *libpfm_for_each(struct error *(*visit)(const struct libpfm_name *, void *),
                              void *context)
{
    struct pfm loaded, *pfm = &loaded;
    if (!start(pfm))
        return cannot_start();
    for (struct walk walk = {0}; walk_next(pfm, &walk, own_core_pmu);) {
        /* Two tables can have the name; bare, it means the first one's. */
        int bare = pfm->find_event(walk.event.name);
        bool prefix = bare >= 0 && bare != walk.event.idx && !walk.event.equiv;
        char name[EVENT_NAME_SIZE];
        size_t length = (size_t)snprintf(name, sizeof name, "%s%s%s", prefix ? walk.pmu.name : "",
                                         prefix ? "::" : "", walk.event.name);
        pfm_event_attr_info_t mask;
        for (int n = 0; get_attribute(pfm, &walk.event, n, &mask); n++) {
            if (mask.type != PFM_ATTR_UMASK)
                continue;
            snprintf(name + length, sizeof name - length, ":%s", mask.name);
            TRY(visit(&(struct libpfm_name){name, walk.event.desc, mask.desc}, context));
        }
        if (!name[length])
            TRY(visit(&(struct libpfm_name){name, walk.event.desc, ""}, context));
    }
    return NULL;
}
