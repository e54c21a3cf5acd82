#include "record/trace_filter.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/scope.h"
#include "base/text.h"
#include "probe/functions.h"

#define OPTION "--trace-filter"
#define OPENMP MAX_FUNCTIONS /* its place among the choices, after the functions */

/* Terms that add, and those that take away. With none that adds, everything is in at first. */
struct choice {
    bool picked[OPENMP + 1], dropped[OPENMP + 1];
    bool picks_events, picks_ranks;
    bool rank_picked, rank_dropped;
};

static bool is_in_group(const char *group, const struct function *function)
{
    static const char *const kinds[CALL_KIND_COUNT] = {
        [CALL_OTHER] = "mpi",
        [CALL_POINT_TO_POINT] = "p2p",
        [CALL_COLLECTIVE] = "collective",
        [CALL_ONE_SIDED] = "one-sided",
        [CALL_FILE] = "file",
        [CALL_COMMUNICATOR] = "communicator",
        [CALL_LIFETIME] = "mpi",
    };
    return !strcasecmp(group, "mpi") || !strcasecmp(group, kinds[function->kind]) ||
           (!strcasecmp(group, "polls") && (function->traits & TRAIT_POLLS));
}

/* The large-count form goes with the ordinary one. */
static bool is_named(const char *pattern, const struct function *function)
{
    const char *name = function->name;
    const size_t prefix = strncasecmp(pattern, "MPI_", 4) ? 4 : 0;
    return !fnmatch(pattern, name + prefix, FNM_CASEFOLD) ||
           ((function->traits & TRAIT_LARGE) && is_named(pattern, function - 1));
}

static struct error *add_events(const char *term, bool *chosen)
{
    if (!strcasecmp(term, "openmp")) {
        chosen[OPENMP] = true;
        return NULL;
    }
    bool means_something = false;
    for (size_t i = 0; i < function_count; i++)
        if (is_in_group(term, &functions[i]) || is_named(term, &functions[i]))
            means_something = chosen[i] = true;
    return means_something
               ? NULL
               : error_new(OPTION ": '%s' is no MPI function that is traced, such as MPI_Send or "
                                  "'MPI_Wait*'; no group (mpi, p2p, collective, one-sided, file, "
                                  "communicator, polls, openmp); and no rank, such as 0-7",
                           term);
}

static struct error *add_ranks(const char *term, unsigned rank, unsigned ranks, bool *chosen)
{
    char *end;
    const unsigned long long first = strtoull(term, &end, 10);
    unsigned long long last = first, step = 1;
    if (*end == '-' && isdigit((unsigned char)end[1]))
        last = strtoull(end + 1, &end, 10);
    if (*end == ':' && isdigit((unsigned char)end[1]))
        step = strtoull(end + 1, &end, 10);
    if (*end || last < first || !step)
        return error_new(OPTION ": '%s' is no rank or range of ranks, such as 5, 0-7 or 0-1023:64",
                         term);
    if (ranks && first >= ranks)
        return error_new(OPTION ": '%s' names no rank of this launch, whose last is %u", term,
                         ranks - 1);
    *chosen |= rank >= first && rank <= last && (rank - first) % step == 0;
    return NULL;
}

static struct error *add_term(const char *term, unsigned rank, unsigned ranks,
                              struct choice *choice)
{
    term += strspn(term, " ");
    const bool drops = *term == '-' || *term == '!';
    term += drops;
    if (!*term)
        return error_new(OPTION " has an empty term; write it as in 'collective,0-7'");
    if (isdigit((unsigned char)*term)) {
        choice->picks_ranks |= !drops;
        return add_ranks(term, rank, ranks, drops ? &choice->rank_dropped : &choice->rank_picked);
    }
    choice->picks_events |= !drops;
    return add_events(term, drops ? choice->dropped : choice->picked);
}

struct error *trace_filter_parse(const char *text, unsigned rank, unsigned ranks,
                                 struct trace_filter *filter)
{
    struct choice choice = {0};
    AUTO_FREE char *copy = NULL;
    if (text)
        TRY(text_set(&copy, "%s", text));
    for (char *rest = copy; rest;)
        TRY(add_term(strsep(&rest, ","), rank, ranks, &choice));
    *filter = (struct trace_filter){
        .wants_rank = (choice.rank_picked || !choice.picks_ranks) && !choice.rank_dropped,
        .wants_openmp = (choice.picked[OPENMP] || !choice.picks_events) && !choice.dropped[OPENMP],
    };
    filter->drops_events = !filter->wants_openmp;
    for (size_t i = 0; i < function_count; i++) {
        filter->wants_function[i] =
            (choice.picked[i] || !choice.picks_events) && !choice.dropped[i];
        filter->drops_events |= !filter->wants_function[i];
    }
    return NULL;
}

bool trace_filter_admits(const struct trace_filter *filter, const char *function)
{
    for (size_t i = 0; i < function_count; i++)
        if (!strcmp(functions[i].name, function))
            return filter->wants_function[i];
    return false;
}
