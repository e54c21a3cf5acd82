#include "events/list.h"

#include "base/scope.h"
#include "events/generic.h"
#include "events/libpfm.h"
#include "events/presets.h"
#include "events/trial.h"

#define WIDTH 100
#define INDENT 12
/* More names than this with one cause are only counted. */
#define MOST_NAMED 16

#define STAYS_ZERO "it opens, but stayed 0 in a short trial that should cause it"

/* The names that fail for one cause. */
struct failure {
    char *problem;
    char *names; /* the first MOST_NAMED */
    size_t count;
};
DEFINE_VECTOR(failures, struct failure);

struct listing {
    const struct machine *machine;
    const struct perf_event_attr *sampling;
    FILE *out;
    const char *filter;
    struct failures failures;
    size_t shown, libpfm_names;
};

static void listing_deinit(struct listing *listing)
{
    vector_for_each (failure, &listing->failures) {
        free(failure->problem);
        free(failure->names);
    }
    failures_deinit(&listing->failures);
}

/* Words after a label, folded into lines. */
static void print_folded(FILE *out, const char *label, const char *text)
{
    int column = fprintf(out, "%-*s", INDENT - 1, label);
    for (int length; *(text += strspn(text, " \t\n")); text += length) {
        length = (int)strcspn(text, " \t\n");
        if (column >= INDENT && column + 1 + length > WIDTH)
            column = fprintf(out, "\n%*s", INDENT - 1, "") - 1;
        column += fprintf(out, " %.*s", length, text);
    }
    fputc('\n', out);
}

static struct error *append(char **names, const char *name)
{
    return text_set(names, "%s %s", *names ? *names : "", name);
}

static struct error *note_failure(struct listing *listing, const char *name, const char *problem)
{
    size_t i = 0;
    while (i < listing->failures.count && strcmp(listing->failures.items[i].problem, problem) != 0)
        i++;
    if (i == listing->failures.count) {
        TRY(failures_resize(&listing->failures, i + 1));
        TRY(text_set(&listing->failures.items[i].problem, "%s", problem));
    }
    struct failure *failure = &listing->failures.items[i];
    return ++failure->count <= MOST_NAMED ? append(&failure->names, name) : NULL;
}

static bool trial_should_cause(const char *name)
{
    return !strstr(name, "prefetch") && !strstr(name, "node-");
}

/* Sets `*works`, or notes why not. Only a `common` event is known well enough for a trial. */
static struct error *try_name(struct listing *listing, const char *name, bool common, bool *works)
{
    AUTO(event_set) struct event_set set = {.machine = *listing->machine};
    AUTO_ERROR struct error *refusal = event_set_add(&set, name);
    *works = false;
    if (refusal)
        return note_failure(listing, name, "it needs a further unit mask or a modifier");
    TRY(event_set_probe(&set, listing->sampling));
    if (*set.events.items[0].problem)
        return note_failure(listing, name, set.events.items[0].problem);
    if (common && !set.counters.items[0].software && trial_should_cause(name) &&
        !trial_counts(&set))
        return note_failure(listing, name, STAYS_ZERO);
    *works = true;
    return NULL;
}

enum kind {
    KIND_PRESET,
    KIND_HARDWARE,
    KIND_SOFTWARE,
    KIND_PAPI,
    KIND_COUNT,
};

static const char *const labels[KIND_COUNT] = {"Presets", "Hardware", "Software", "PAPI"};

static bool matches(const struct listing *listing, const char *name, const char *description)
{
    return !listing->filter || !strcasecmp(listing->filter, "all") ||
           strcasestr(name, listing->filter) || strcasestr(description, listing->filter);
}

static void print_described(struct listing *listing, const char *name, const char *description)
{
    fprintf(listing->out, "%s\n", name);
    print_folded(listing->out, "", description);
    listing->shown++;
}

/* With a filter it is printed at once; without, it joins `names`. */
static struct error *list_common(struct listing *listing, const char *name, const char *description,
                                 char **names)
{
    bool works = false;
    if (matches(listing, name, description))
        TRY(try_name(listing, name, true, &works));
    if (works && listing->filter)
        print_described(listing, name, description);
    return works ? append(names, name) : NULL;
}

static struct error *list_own_names(struct listing *listing, char *names[KIND_COUNT])
{
    for (const struct preset *preset = presets; preset->name; preset++)
        TRY(list_common(listing, preset->name, preset->meaning,
                        &names[preset->plain ? KIND_PAPI : KIND_PRESET]));
    for (const struct generic_event *event = generic_events; event->name; event++) {
        bool software = event->type == PERF_TYPE_SOFTWARE;
        if (!preset_find(event->name))
            TRY(list_common(listing, event->name,
                            software ? "A software event of the kernel"
                                     : "A generic hardware event",
                            &names[software ? KIND_SOFTWARE : KIND_HARDWARE]));
    }
    char name[GENERIC_NAME_SIZE];
    for (unsigned n = 0; n < GENERIC_CACHE_NAMES; n++)
        if (generic_cache_name(n, name))
            TRY(list_common(listing, name, "A generic cache event", &names[KIND_HARDWARE]));
    return NULL;
}

static struct error *list_libpfm_name(const struct libpfm_name *event, void *context)
{
    struct listing *listing = context;
    listing->libpfm_names++;
    if (!listing->filter)
        return NULL;
    AUTO_FREE char *description = NULL;
    TRY(text_set(&description, "%s%s%s", event->description, *event->mask_description ? " - " : "",
                 event->mask_description));
    bool works = false;
    if (matches(listing, event->name, description))
        TRY(try_name(listing, event->name, false, &works));
    if (works)
        print_described(listing, event->name, description);
    return NULL;
}

/* Shows the groups of which some member works, with those members. */
static struct error *print_groups(FILE *out, const char *working)
{
    const char *label = "Groups";
    AUTO_FREE char *padded = NULL, *word = NULL;
    TRY(text_set(&padded, "%s ", working ? working : ""));
    for (const struct group *group = groups; group->name; group++) {
        AUTO_FREE char *members = NULL;
        for (const char *const *member = group->members; *member; member++) {
            TRY(text_set(&word, " %s ", *member));
            if (strstr(padded, word))
                TRY(append(&members, *member));
        }
        if (members) {
            fprintf(out, "%-*s%-7s=%s\n", INDENT, label, group->name, members);
            label = "";
        }
    }
    return NULL;
}

static struct error *print_overview(const struct listing *listing, char *names[KIND_COUNT])
{
    FILE *out = listing->out;
    fprintf(out, "Events for -e that open on this machine (%s):\n\n", listing->machine->cpu_name);
    TRY(print_groups(out, names[KIND_PRESET]));
    for (int kind = 0; kind < KIND_COUNT; kind++)
        if (names[kind])
            print_folded(out, labels[kind], names[kind]);
    AUTO_FREE char *text = NULL;
    if (!listing->libpfm_names)
        TRY(text_set(&text, "The installed version has no names for this CPU."));
    else if (listing->machine->no_pmu)
        TRY(text_set(&text, "None of its %zu names for this CPU opens.", listing->libpfm_names));
    else
        TRY(text_set(&text,
                     "%zu more names. '--list-events WORD' tries and describes those that match, "
                     "'--list-events all' every one. Raw codes are written as in r01c7.",
                     listing->libpfm_names));
    print_folded(out, "libpfm4", text);
    return NULL;
}

static struct error *print_failures(struct listing *listing)
{
    vector_for_each (failure, &listing->failures) {
        if (failure->count > MOST_NAMED)
            TRY(text_set(&failure->names, "%s and %zu more", failure->names,
                         failure->count - MOST_NAMED));
        char *circular = strstr(failure->problem, SEE_LIST);
        if (circular)
            *circular = '\0';
        fputc('\n', listing->out);
        print_folded(listing->out, "Not here", failure->names);
        print_folded(listing->out, "  because", failure->problem);
    }
    return NULL;
}

static struct error *list(struct listing *listing, char *names[KIND_COUNT])
{
    TRY(list_own_names(listing, names));
    TRY(libpfm_for_each(list_libpfm_name, listing));
    if (!listing->filter)
        TRY(print_overview(listing, names));
    else if (!listing->shown)
        fprintf(listing->out, "No event that opens on this machine matches '%s'.\n",
                listing->filter);
    return print_failures(listing);
}

struct error *events_list_on(const struct machine *machine, FILE *out, const char *filter,
                             const struct perf_event_attr *sampling)
{
    AUTO(listing)
    struct listing listing = {
        .machine = machine,
        .sampling = sampling,
        .out = out,
        .filter = filter && *filter ? filter : NULL,
    };
    char *names[KIND_COUNT] = {0};
    struct error *error = list(&listing, names);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        free(names[kind]);
    return error;
}

struct error *events_list(FILE *out, const char *filter, const struct perf_event_attr *sampling)
{
    struct machine machine;
    machine_detect(&machine);
    return events_list_on(&machine, out, filter, sampling);
}
