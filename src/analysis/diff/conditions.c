/* What differed between two launches besides their code, and how steady the machine was. */
#include "analysis/diff/comparison.h"
#include "base/scope.h"
#include "binary/binary.h"

/* Standard deviations of the log of the machine's speed. */
#define QUIET_DRIFT 0.08
#define BUSY_DRIFT 0.12

#define BUSY_SHARE 0.05 /* of thread time, spent waiting for a CPU */
#define NOTABLE_QUEUE_S 0.05
#define QUARTILES_APART 1.349 /* standard deviations */
#define MOST_WORDS 6          /* of a list in a warning */

static const char *const names[SIDES] = {"old", "new"};

static const struct rank_info *info_of(const struct comparison *comparison, int side)
{
    return &comparison->sides[side].profile.launch->first.info;
}

/* The words of one list that the other lacks, or "". */
static struct error *lacking(const struct text_vector *words, const struct text_vector *others,
                             char **text)
{
    size_t count = 0;
    TRY(text_set(text, "%s", ""));
    vector_for_each (word, words) {
        bool found = false;
        vector_for_each (other, others)
            found |= !strcmp(*word, *other);
        if (!found && count++ <= MOST_WORDS)
            TRY(text_set(text, "%s%s%s", *text, count > 1 ? " " : "",
                         count > MOST_WORDS ? "..." : *word));
    }
    return NULL;
}

static struct error *warn_of_lists(struct comparison *comparison, const char *what,
                                   const struct text_vector *old, const struct text_vector *new,
                                   bool *differ)
{
    AUTO_FREE char *gone = NULL;
    AUTO_FREE char *come = NULL;
    TRY(lacking(old, new, &gone));
    TRY(lacking(new, old, &come));
    if (!*gone && !*come)
        return NULL;
    *differ = true;
    if (*gone && *come)
        return comparison_warn(comparison, "%s differ: %s before, %s now", what, gone, come);
    return comparison_warn(comparison, "%s differ: %s only in the %s launch", what,
                           *gone ? gone : come, names[!*gone]);
}

static struct error *compare_commands(struct comparison *comparison, bool *differ)
{
    const struct rank_info *old = info_of(comparison, OLD), *new = info_of(comparison, NEW);
    AUTO_FREE char *before = NULL;
    AUTO_FREE char *now = NULL;
    TRY(command_format(&old->command, &before));
    TRY(command_format(&new->command, &now));
    *differ = strcmp(before, now) != 0;
    if (*differ)
        TRY(comparison_warn(comparison, "the commands differ: %s before, %s now", before, now));
    return warn_of_lists(comparison, "the OpenMP and thread settings", &old->environment,
                         &new->environment, differ);
}

static struct error *compiler_words(const struct side *side, struct text_vector *words)
{
    AUTO(text_pool) struct text_pool seen = {0};
    vector_for_each (module, &side_code(side)->modules) {
        if (module->value.probe || binary_path_is_system(module->value.symbols->path))
            continue;
        vector_for_each (compiler, &module->value.symbols->compilers) {
            AUTO_FREE char *copy = NULL;
            TRY(text_set(&copy, "%s", *compiler));
            for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
                size_t known = seen.texts.count;
                const char *interned;
                TRY(text_pool_intern(&seen, word, &interned));
                if (seen.texts.count > known)
                    TRY(text_list_add(words, "%s", word));
            }
        }
    }
    return NULL;
}

static struct error *compare_builds(struct comparison *comparison, bool *rebuilt)
{
    AUTO(text_list) struct text_vector old = {0};
    AUTO(text_list) struct text_vector new = {0};
    const struct side *sides = comparison->sides;
    /* A library of the system that only one launch has samples in is no rebuild. */
    for (int side = 0; side < SIDES; side++) {
        vector_for_each (module, &side_code(&sides[side])->modules) {
            const struct symbol_module *own = module->value.symbols;
            if (!*module->value.id || side_has_build(&sides[!side], &module->value))
                continue;
            *rebuilt |=
                side_is_program(&sides[side], &module->value) ||
                (!binary_path_is_system(own->path) && !module->value.probe && own->path[0] == '/');
            vector_for_each (other, &side_code(&sides[!side])->modules)
                *rebuilt |= !strcmp(other->value.symbols->name, own->name);
        }
    }
    TRY(compiler_words(&sides[OLD], &old));
    TRY(compiler_words(&sides[NEW], &new));
    if (!*rebuilt || !old.count || !new.count)
        return NULL;
    return warn_of_lists(comparison, "the compilers or their flags", &old, &new,
                         &comparison->flags_differ);
}

static struct error *list_keys(const struct ranks_by_text *groups, struct text_vector *keys)
{
    vector_for_each (group, groups)
        TRY(text_list_add(keys, "%s", group->key));
    return NULL;
}

static struct error *compare_groups(struct comparison *comparison, const char *what,
                                    const struct ranks_by_text *before,
                                    const struct ranks_by_text *now, bool *differ)
{
    AUTO(text_list) struct text_vector old = {0};
    AUTO(text_list) struct text_vector new = {0};
    TRY(list_keys(before, &old));
    TRY(list_keys(now, &new));
    return warn_of_lists(comparison, what, &old, &new, differ);
}

static struct error *compare_layouts(struct comparison *comparison, bool *moved)
{
    const struct profile *old = &comparison->sides[OLD].profile;
    const struct profile *new = &comparison->sides[NEW].profile;
    uint64_t before = old->quality.ranks_expected, now = new->quality.ranks_expected;
    bool same_threads = old->most_threads == new->most_threads, rebound = false;
    comparison->same_layout = same_threads && old->quality.ranks_read == new->quality.ranks_read;
    if (comparison_is_of_scaling(comparison))
        return NULL;
    if (before != now)
        TRY(comparison_warn(comparison,
                            "the numbers of ranks differ: %zu before, %zu now; --scaling strong "
                            "or --scaling weak shows what fails to scale",
                            (size_t)before, (size_t)now));
    if (!same_threads)
        TRY(comparison_warn(comparison, "the threads a rank differ: %u before, %u now%s",
                            old->most_threads, new->most_threads,
                            before == now ? "; --scaling strong or --scaling weak shows what "
                                            "fails to scale"
                                          : ""));
    TRY(compare_groups(comparison, "the hosts", &old->hosts, &new->hosts, moved));
    if (!comparison->same_layout)
        return NULL;
    return compare_groups(comparison, "the bindings to CPUs", &old->bindings, &new->bindings,
                          &rebound);
}

static struct error *compare_loads(struct comparison *comparison, bool *busy)
{
    double shares[SIDES], most_s = 0;
    for (int side = 0; side < SIDES; side++) {
        const struct side *own = &comparison->sides[side];
        double queue_s = own->all.parts[PART_RUNQUEUE];
        shares[side] = queue_s > 0 ? queue_s / own->all.seconds : 0;
        most_s = fmax(most_s, queue_s / side_ranks(own));
    }
    *busy = fmax(shares[OLD], shares[NEW]) > BUSY_SHARE && most_s > NOTABLE_QUEUE_S;
    comparison->load_differs = *busy && fabs(shares[NEW] - shares[OLD]) > BUSY_SHARE;
    if (!*busy)
        return NULL;
    return comparison_warn(comparison,
                           "%s: threads waited for a CPU %.0f%% of the time before, and %.0f%% now",
                           comparison->load_differs ? "the machine's load differed"
                                                    : "the machine was under load in both launches",
                           100 * shares[OLD], 100 * shares[NEW]);
}

/* Ranks that run the same code should all change alike. */
static struct error *spread_over_ranks(const struct side sides[SIDES], double *spread)
{
    const struct numbers *old = &sides[OLD].rank_compute_s, *new = &sides[NEW].rank_compute_s;
    AUTO(numbers) struct numbers ratios = {0};
    for (size_t rank = 0; rank < MIN(old->count, new->count); rank++)
        if (old->items[rank] > 0 && new->items[rank] > 0)
            TRY(numbers_push(&ratios, log(new->items[rank] / old->items[rank])));
    *spread = 0;
    if (ratios.count < 2)
        return NULL;
    size_t low = (size_t)((double)ratios.count / 4);
    double first = numbers_quantile(&ratios, 0.25);
    *spread = (ratios.items[ratios.count - 1 - low] - first) / QUARTILES_APART;
    return NULL;
}

static struct error *compare_probes(struct comparison *comparison)
{
    for (int side = 0; side < SIDES; side++) {
        const struct side *own = &comparison->sides[side], *other = &comparison->sides[!side];
        const bool io = own->has_io && !other->has_io, heap = own->has_heap && !other->has_heap;
        if (io || heap)
            TRY(comparison_warn(comparison,
                                "only the %s launch was recorded with %s, which takes some time",
                                names[side],
                                !heap ? "--io"
                                : io  ? "--io --heap"
                                      : "--heap"));
    }
    return NULL;
}

struct error *conditions_compare(struct comparison *comparison)
{
    const struct launch *old = comparison->sides[OLD].profile.launch;
    const struct launch *new = comparison->sides[NEW].profile.launch;
    bool other_command = false, rebuilt = false, moved = false, busy = false;
    double spread = 0;
    for (int side = 0; side < SIDES; side++)
        if (comparison->sides[side].profile.quality.partial)
            TRY(comparison_warn(comparison,
                                "the %s launch is partial, so its times are too short to compare",
                                names[side]));
    if (!strcmp(old->name, new->name) && old->started_unix_ns == new->started_unix_ns)
        TRY(comparison_warn(comparison, "both profiles are the same launch, %s", new->name));
    else if (old->started_unix_ns > new->started_unix_ns && !comparison_is_of_scaling(comparison))
        TRY(comparison_warn(comparison, "the launch given as old ran after the one given as new"));
    TRY(compare_layouts(comparison, &moved));
    TRY(compare_commands(comparison, &other_command));
    TRY(compare_builds(comparison, &rebuilt));
    TRY(compare_probes(comparison));
    TRY(compare_loads(comparison, &busy));
    if (comparison->same_layout)
        TRY(spread_over_ranks(comparison->sides, &spread));

    /* Where nothing else changed, the machine is the first suspect. */
    comparison->same_program = !rebuilt && !other_command && comparison->same_layout;
    comparison->noise.drift = busy || moved || comparison->same_program
                                  ? BUSY_DRIFT
                                  : fmin(fmax(spread, QUIET_DRIFT), BUSY_DRIFT);
    return NULL;
}
