/* Puts a delay into words. */
#include "analysis/rank_seconds.h"
#include "analysis/waiting.h"
#include "base/scope.h"

#define SPANS_FOR_PEOPLE 4

const char *wait_kind_name(enum wait_kind kind)
{
    static const char *const names[WAIT_KIND_COUNT] = {
        [WAIT_LATE_SENDER] = "late_sender",
        [WAIT_LATE_RECEIVER] = "late_receiver",
        [WAIT_BARRIER] = "barrier",
        [WAIT_N_BY_N] = "n_by_n",
        [WAIT_LATE_BROADCAST] = "late_broadcast",
        [WAIT_EARLY_REDUCE] = "early_reduce",
        [WAIT_OPENMP_BARRIER] = "openmp_barrier",
        [WAIT_OPENMP_LOCK] = "openmp_lock",
        [WAIT_OPENMP_IDLE] = "openmp_idle",
    };
    return names[kind];
}

static struct error *name_function(const struct code *code, uint32_t path, char **text)
{
    const struct function *function = code_path_function(code, path);
    const char *suffix = strstr(function->label, SYMBOL_REGION_SUFFIX);
    if (!suffix)
        return text_set(text, "%s", function->label);
    return text_set(text, "%.*s", (int)(suffix - function->label), function->label);
}

/* " at solver.f90:88", " in solve", or nothing. */
static struct error *name_site(const struct code *code, uint32_t path, const char *in, char **text)
{
    const struct place *place = code_place(code, path);
    AUTO_FREE char *function = NULL;
    if (path < PATH_STAND_IN_COUNT)
        return text_set(text, "%s", "");
    if (place->file && place->line)
        return text_set(text, " at %s:%u", basename(place->file), place->line);
    TRY(name_function(code, path, &function));
    return text_set(text, " %s %s", in, function);
}

static struct error *describe_wait(const struct delay *delay, const struct code *code, char **text)
{
    AUTO_FREE char *site = NULL;
    TRY(name_site(code, delay->site, wait_is_mpi(delay->kind) ? "from" : "in", &site));
    switch (delay->kind) {
    case WAIT_LATE_SENDER:
        return text_set(text, "waiting for a sender in %s%s", delay->call, site);
    case WAIT_LATE_RECEIVER:
        return text_set(text, "waiting for a receiver in %s%s", delay->call, site);
    case WAIT_OPENMP_BARRIER:
        return text_set(text, "waiting at an OpenMP barrier%s", site);
    case WAIT_OPENMP_LOCK:
        return text_set(text, "waiting for an OpenMP %s%s",
                        strcmp(delay->call, "critical") ? "lock" : "critical section", site);
    case WAIT_OPENMP_IDLE:
        return text_set(text, "with OpenMP workers idle");
    default:
        return text_set(text, "waiting in %s%s", delay->call, site);
    }
}

/* Idle workers can also wait for what their main thread waits for. */
static bool is_serial(const struct delay *delay)
{
    return delay->kind == WAIT_OPENMP_IDLE && delay->cause_threads.count &&
           !delay_is_chained(delay);
}

static struct error *name_threads(const struct delay *delay, uint64_t ranks, char **text)
{
    AUTO_FREE char *list = NULL;
    TRY(spans_format(&delay->cause_threads, SPANS_FOR_PEOPLE, &list));
    TRY(is_serial(delay) ? text_set(text, "the main thread")
                         : text_set(text, "thread%s %s",
                                    spans_size(&delay->cause_threads) > 1 ? "s" : "", list));
    if (!delay->cause_ranks.count || spans_size(&delay->cause_ranks) >= ranks)
        return NULL;
    TRY(spans_name_ranks(&delay->cause_ranks, &list));
    return text_set(text, "%s of %s", *text, list);
}

static struct error *name_culprits(const struct delay *delay, uint64_t ranks, char **text)
{
    AUTO_FREE char *list = NULL;
    if (delay->cause_threads.count)
        return name_threads(delay, ranks, text);
    if (!delay->cause_ranks.count)
        return text_set(text, "others");
    TRY(spans_name_ranks(&delay->cause_ranks, &list));
    const bool take_turns = wait_is_mpi(delay->kind) && delay->chained_s < delay->wait_s / 4 &&
                            spans_size(&delay->cause_ranks) > 1 &&
                            spans_overlap(&delay->cause_ranks, &delay->ranks);
    return text_set(text, "%s%s", list, take_turns ? " in turn" : "");
}

static struct error *name_cause(const struct delay *delay, const struct code *code, char **text)
{
    const struct place *place = code_place(code, delay->cause);
    AUTO_FREE char *name = NULL;
    if (delay->cause_call) {
        TRY(name_site(code, delay->cause, "from", &name));
        return text_set(text, "%s%s", code_function(code, delay->cause_call)->name, name);
    }
    TRY(name_function(code, delay->cause, &name));
    if (place->file && place->line)
        return text_set(text, "%s, %s:%u", name, basename(place->file), place->line);
    return text_set(text, "%s", name);
}

struct error *delay_describe(const struct delay *delay, const struct profile *profile, char **wait,
                             char **cause)
{
    const struct code *code = &profile->code;
    AUTO_FREE char *who = NULL, *where = NULL;
    const char *chain = delay_is_chained(delay) ? ", through other waits," : "";
    TRY(describe_wait(delay, code, wait));
    TRY(name_culprits(delay, profile->quality.ranks_expected, &who));
    if (delay->verdict == VERDICT_NO_CPU)
        return text_set(cause, "caused%s by %s having no CPU, and not by the code", chain, who);
    if (delay->verdict == VERDICT_KERNEL)
        return text_set(cause,
                        "caused%s by %s spending longer in the kernel, as on page faults or I/O",
                        chain, who);
    if (delay->verdict != VERDICT_CODE) {
        if (!wait_is_mpi(delay->kind) || !delay->cause_ranks.count)
            return text_set(cause, "with too little evidence to name a cause");
        return text_set(cause, "mostly for %s, with too little evidence to name any code", who);
    }
    TRY(name_cause(delay, code, &where));
    const char *doing = "spending longer in";
    if (delay->kind == WAIT_OPENMP_LOCK)
        doing = "holding it in";
    else if (is_serial(delay))
        doing = delay->cause_call ? "being in" : "working alone in";
    return text_set(cause, "caused%s by %s %s %s", chain, who, doing, where);
}
