#include "events/definition.h"

#include "base/scope.h"
#include "events/generic.h"
#include "events/libpfm.h"
#include "events/native.h"
#include "events/sysfs.h"

#define NO_PRESET "no preset for this CPU" SEE_LIST
#define NOT_PER_THREAD "only a core's own counters can follow a thread; use a system-wide tool"

/* The encoding of one of this CPU's native events, or of a generic one. */
static bool find_in_tables(const struct machine *machine, const char *name,
                           struct encoding *encoding)
{
    const struct native_event *native = native_find(name, machine->cpu);
    struct generic_event generic;
    if (native)
        *encoding = (struct encoding){.type = PERF_TYPE_RAW, .config = native->config};
    else if (generic_find(name, &generic))
        *encoding = (struct encoding){.type = generic.type, .config = generic.config};
    else
        return false;
    return true;
}

static void define_preset(const struct machine *machine, const struct preset *preset,
                          struct definition *definition)
{
    const struct recipe *recipe = recipe_find(preset->name, machine->cpu);
    if (!preset->plain) {
        definition->role = preset->name;
    } else if (!recipe) {
        definition->role = preset->plain;
        recipe = recipe_find(preset->plain, machine->cpu);
    }
    for (size_t i = 0; recipe && i < RECIPE_MAX_TERMS && recipe->terms[i].event; i++) {
        struct encoding encoding;
        if (!find_in_tables(machine, recipe->terms[i].event, &encoding)) {
            definition->term_count = 0;
            break;
        }
        int32_t weight = recipe->terms[i].weight;
        definition->terms[definition->term_count++] = (struct definition_term){
            recipe->terms[i].event,
            weight == PER_SVE_GRANULE ? (int32_t)(machine->sve_bits / 128) : weight,
            counter_make(machine, encoding),
        };
    }
    if (!definition->term_count)
        definition->problem = machine_explain(machine, NO_PRESET);
}

/* A counter has the role of the plain preset that is just this counter. */
static const char *find_role(const struct machine *machine, const struct counter *counter)
{
    for (const struct preset *preset = presets; !preset->plain; preset++) {
        struct definition plain = {0};
        define_preset(machine, preset, &plain);
        if (plain.term_count == 1 && plain.terms[0].weight == 1 &&
            counter_same_events(&plain.terms[0].counter, counter))
            return preset->name;
    }
    return "";
}

static void define_counter(const struct machine *machine, const char *name,
                           struct encoding encoding, struct definition *definition)
{
    struct generic_event generic;
    bool is_generic = generic_find_code(encoding.type, encoding.config, &generic);
    if (generic_needs_kernel(encoding.type, encoding.config)) {
        if (definition->modes == MODE_USER) {
            definition->problem = "it happens in kernel mode only; leave out ':u'";
            return;
        }
        definition->modes = MODE_USER | MODE_KERNEL;
    }
    definition->terms[0] = (struct definition_term){name, 1, counter_make(machine, encoding)};
    definition->term_count = 1;
    definition->role = is_generic && generic.role
                           ? generic.role
                           : find_role(machine, &definition->terms[0].counter);
}

/* rNNNN, in hexadecimal. */
static bool parse_raw(const char *name, struct encoding *encoding)
{
    if (*name != 'r' && *name != 'R')
        return false;
    const char *digits = name + (strncasecmp(name + 1, "0x", 2) ? 1 : 3);
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    *encoding = (struct encoding){.type = PERF_TYPE_RAW, .config = strtoull(digits, NULL, 16)};
    return count && count <= 16 && !digits[count];
}

/* PMU/TERMS/ */
static struct error *define_on_pmu(const struct machine *machine, const char *name,
                                   struct definition *definition)
{
    AUTO_FREE char *copy = NULL;
    TRY(text_set(&copy, "%s", name));
    char *rest = copy, type[16];
    const char *pmu_name = strsep(&rest, "/"), *terms = strsep(&rest, "/");
    if (!*pmu_name || !terms[strspn(terms, ", ")] || !rest || *rest)
        return error_new("'%s' is not of the form PMU/EVENT/ or PMU/FIELD=NUMBER,.../", name);
    for (const struct core_pmu *pmu = machine->pmus; pmu < machine->pmus + machine->pmu_count;
         pmu++) {
        if (strcasecmp(pmu->name, pmu_name) != 0)
            continue;
        struct encoding encoding;
        struct generic_event generic;
        struct error *error = NULL;
        uint64_t kind = machine_is_hybrid(machine) ? (uint64_t)pmu->type << 32 : 0;
        if (generic_find(terms, &generic) && generic.type != PERF_TYPE_SOFTWARE)
            encoding = (struct encoding){.type = generic.type, .config = generic.config | kind};
        else if ((error = sysfs_encode(machine, pmu, terms, &encoding)))
            return error_wrap(error, "in '%s'", name);
        define_counter(machine, name, encoding, definition);
        return NULL;
    }
    definition->problem =
        machine_pmu_file(machine, pmu_name, "type", type, sizeof type)
            ? NOT_PER_THREAD
            : machine_explain(machine, "this machine has no PMU of that name; they are listed in "
                                       "/sys/bus/event_source/devices");
    return NULL;
}

static void offer_own_names(struct spelling *spelling)
{
    for (const struct group *group = groups; group->name; group++)
        spelling_offer(spelling, group->name);
    for (const struct preset *preset = presets; preset->name; preset++)
        spelling_offer(spelling, preset->name);
    for (const struct generic_event *event = generic_events; event->name; event++) {
        spelling_offer(spelling, event->name);
        spelling_offer(spelling, event->alias ? event->alias : event->name);
    }
    char name[GENERIC_NAME_SIZE];
    for (unsigned n = 0; n < GENERIC_CACHE_NAMES; n++)
        if (generic_cache_name(n, name))
            spelling_offer(spelling, name);
    for (const struct native_event *event = native_events; event->name; event++)
        if (!strpbrk(event->name, ": "))
            spelling_offer(spelling, event->name);
}

/* Whether it is one of the names here, which libpfm4 would report with less help. */
static bool is_own_name(const char *name)
{
    struct generic_event generic;
    struct encoding encoding;
    return group_find(name) || preset_find(name) || generic_find(name, &generic) ||
           parse_raw(name, &encoding);
}

/* A name that none of our tables has for this CPU. */
static struct error *define_from_outside(const struct machine *machine, const char *name,
                                         struct definition *definition)
{
    const char *colons = strstr(name, "::");
    AUTO_FREE char *stem = NULL, *advice = NULL;
    int length = (int)((colons ? colons + 2 : name) - name);
    TRY(text_set(&stem, "%.*s", length + (int)strcspn(name + length, ":."), name));
    struct spelling spelling = {.typed = stem};
    offer_own_names(&spelling);

    struct libpfm_answer answer = {0};
    AUTO_ERROR struct error *error = libpfm_look_up(name, &answer, &spelling);
    if (answer.verdict == LIBPFM_ENCODED) {
        if (!definition->modes && (answer.kernel || !answer.user))
            definition->modes = MODE_KERNEL | (answer.user ? MODE_USER : 0);
        struct encoding encoding = {answer.type, answer.config, answer.config1, answer.config2, 0};
        define_counter(machine, name, encoding, definition);
        return NULL;
    }
    for (const struct core_pmu *pmu = machine->pmus; pmu < machine->pmus + machine->pmu_count;
         pmu++) {
        if (!sysfs_has_event(machine, pmu, name))
            continue;
        struct encoding encoding;
        TRY(sysfs_encode(machine, pmu, name, &encoding));
        define_counter(machine, name, encoding, definition);
        return NULL;
    }
    if (is_own_name(stem))
        return error_new("'%s' has an unknown modifier; %s takes :u, :k or :uk", name, stem);
    if (error)
        return TAKE(error);
    /* An x86 libpfm4 cannot check a name for Arm. */
    bool foreign = !(machine->cpu & CPU_ARM) && colons && !strncasecmp(name, "arm_", 4);
    if (answer.verdict == LIBPFM_UNCORE) {
        definition->problem = NOT_PER_THREAD;
    } else if (answer.verdict == LIBPFM_ELSEWHERE || native_find(name, ~0u) || foreign) {
        definition->problem = machine_explain(
            machine, answer.knows_cpu ? NO_SUCH_EVENT
                                      : "the installed libpfm4 does not know this CPU; give the "
                                        "event's raw code, or install a newer libpfm4");
    } else {
        TRY(spelling_advise(&spelling, &advice));
        return error_new("there is no event named '%s'; %s", name, advice);
    }
    return NULL;
}

struct error *definition_find(const struct machine *machine, const char *name, unsigned modes,
                              struct definition *definition)
{
    *definition = (struct definition){.role = "", .problem = "", .modes = modes};
    struct generic_event generic;
    struct encoding encoding;
    const struct preset *preset =
        preset_find(generic_find(name, &generic) && generic.name ? generic.name : name);
    if (preset)
        define_preset(machine, preset, definition);
    else if (preset_is_papi_name(name))
        definition->problem = machine_explain(machine, NO_PRESET);
    else if (find_in_tables(machine, name, &encoding) || parse_raw(name, &encoding))
        define_counter(machine, name, encoding, definition);
    else if (strchr(name, '/'))
        TRY(define_on_pmu(machine, name, definition));
    else
        TRY(define_from_outside(machine, name, definition));
    if (!definition->modes)
        definition->modes = MODE_USER;
    return NULL;
}
