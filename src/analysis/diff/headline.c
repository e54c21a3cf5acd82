/* Did it help? The answer in a few sentences. */
#include "analysis/diff/comparison.h"
#include "base/scope.h"

#define NAMED_FUNCTIONS 2
#define LONGEST_NAME 60

static bool is_wait(const struct change *change)
{
    return change_part(change) == PART_MPI || change_part(change) == PART_OPENMP;
}

/* "takes 20% longer", "takes 3.1 times as long", "takes 40% less time". */
static struct error *append_ratio(char **text, const char *verb, double ratio)
{
    if (ratio >= 2)
        return text_set(text, "%s %s %.1f times as long", *text, verb, ratio);
    return text_set(text, "%s %s %.0f%% %s", *text, verb, 100 * fabs(ratio - 1),
                    ratio > 1 ? "longer" : "less time");
}

/* Causes before the waits that follow them. */
static bool outranks(const struct change *change, const struct change *other)
{
    if (is_wait(change) != is_wait(other))
        return is_wait(other);
    return fabs(change->excess_s) > fabs(other->excess_s);
}

static struct error *append_name(const struct comparison *comparison, const struct change *change,
                                 char **text)
{
    const struct pair *pair =
        &comparison->pairing.pairs.items[change - comparison->functions.items];
    const char *name = pair_cells(pair, comparison->sides).label;
    size_t length = strlen(name) > LONGEST_NAME ? MAX(strcspn(name, "<"), 1) : strlen(name);
    return text_set(text, "%s %.*s", *text, (int)length, name);
}

static struct error *append_function(const struct comparison *comparison,
                                     const struct change *change, char **text)
{
    TRY(append_name(comparison, change, text));
    if (change->amounts[OLD].seconds <= 0 || change->amounts[NEW].seconds <= 0)
        return text_set(text, "%s is %s", *text, change->excess_s > 0 ? "new" : "gone");
    return append_ratio(text, "takes", change->amounts[NEW].seconds / change->amounts[OLD].seconds);
}

static struct error *append_functions(const struct comparison *comparison, size_t count,
                                      char **text)
{
    const struct change *last = NULL;
    size_t named = 0;
    for (; named < MIN(count, NAMED_FUNCTIONS); named++) {
        const struct change *next = NULL;
        vector_for_each (change, &comparison->functions)
            if (change->significant && change != last && (!next || outranks(change, next)))
                next = change;
        if (!next)
            break;
        TRY(text_set(text, "%s%s", *text, !named ? "" : count > NAMED_FUNCTIONS ? "," : " and"));
        TRY(append_function(comparison, last = next, text));
    }
    if (count > named)
        return text_set(text, "%s, and %zu more changed.", *text, count - named);
    return text_set(text, "%s.", *text);
}

static struct error *append_common(const struct comparison *comparison, bool any, char **text)
{
    const struct noise *noise = &comparison->noise;
    TRY(text_set(text, "%s %s", *text,
                 !any                          ? "Most functions"
                 : noise_common_is_real(noise) ? "Most functions seen in both"
                                               : "The other functions"));
    TRY(append_ratio(text, "take", exp(noise->common)));
    const char *cause = "as they would if the machine's speed had changed";
    if (!comparison->same_layout)
        cause = "summed over all threads";
    else if (comparison->flags_differ)
        cause = noise_common_is_real(noise) ? "probably because of the compiler's flags"
                                            : "because of the compiler's flags or the machine";
    else if (noise_common_is_real(noise))
        cause = comparison->same_program
                    ? "with the same build and command: the input or the machine differed"
                    : "which points to the amount of work, the build or the machine, and to no "
                      "one function";
    return text_set(text, "%s, %s.", *text, cause);
}

/* For when nothing is significant: a faster machine can hide a slower function. */
static struct error *append_doubt(const struct comparison *comparison, char **text)
{
    const struct change *most = NULL;
    vector_for_each (change, &comparison->functions)
        if (change->unclear && (!most || outranks(change, most)))
            most = change;
    if (!most)
        return text_set(text, "%s No function stands out from the noise.", *text);
    TRY(append_name(comparison, most, text));
    return text_set(text, "%s did not follow them, and may be %s: run again.", *text,
                    most->excess_s > 0 ? "slower" : "faster");
}

static const char *verdict(const struct comparison *comparison, bool any)
{
    double rise = comparison_wall_ratio(comparison) - 1;
    if (comparison->slowdown * rise > 0 && fabs(comparison->slowdown) >= 0.01)
        return rise > 0 ? "Slower" : "Faster";
    if (comparison->load_differs && !any)
        return "No clear change in the program";
    return any ? "No clear change overall" : "No clear change";
}

struct error *headline_decline(const struct comparison *comparison, struct table *table)
{
    return table_print(
        table, &table->headline,
        "No answer, as %s. The times are those that were recorded, and no change is judged.",
        comparison_cut_short(comparison));
}

struct error *headline_write(const struct comparison *comparison, struct table *table)
{
    if (comparison_cut_short(comparison))
        return headline_decline(comparison, table);
    double old_s = comparison->sides[OLD].profile.wall_s;
    double new_s = comparison->sides[NEW].profile.wall_s;
    int decimals = fmin(old_s, new_s) < 1 ? 3 : fmin(old_s, new_s) < 100 ? 2 : 0;
    AUTO_FREE char *text = NULL;
    size_t count = 0;
    vector_for_each (change, &comparison->functions)
        count += change->significant;
    TRY(text_set(&text, "%s: wall time went from %.*f s to %.*f s", verdict(comparison, count),
                 decimals, old_s, decimals, new_s));
    TRY(old_s > 0 ? text_set(&text, "%s (%+.1f%%).", text, 100 * (new_s / old_s - 1))
                  : text_set(&text, "%s.", text));
    if (count)
        TRY(append_functions(comparison, count, &text));
    if (noise_common_is_seen(&comparison->noise))
        TRY(append_common(comparison, count, &text));
    if (!count)
        TRY(append_doubt(comparison, &text));
    if (comparison->load_differs)
        TRY(text_set(&text, "%s The machine's load differed.", text));
    return table_print(table, &table->headline, "%s", text);
}

struct row {
    const char *age, *launch, *started, *command;
    double ranks, threads;
};

static const struct column launch_columns[] = {
    {NULL, "", CELL(TEXT, age)},
    {NULL, "launch", CELL(TEXT, launch), .keep_whole = true},
    {NULL, "started", CELL(TEXT, started), .keep_whole = true, .spare = 1},
    {NULL, "ranks", CELL(COUNT, ranks)},
    {NULL, "threads", CELL(COUNT, threads), .spare = 2},
    {NULL, "command", CELL(TEXT, command)},
    {0},
};

struct error *headline_name_launches(const struct comparison *comparison, struct table *rows)
{
    struct table *table = calloc(1, sizeof *table);
    if (!(rows->sections = table))
        return error_no_memory();
    rows->section_count = 1;
    rows->totals = true;
    table->columns = launch_columns;
    for (int side = 0; side < SIDES; side++) {
        const struct profile *profile = &comparison->sides[side].profile;
        const struct rank_info *info = &profile->launch->first.info;
        struct row row = {.age = side == OLD ? "old" : "new",
                          .launch = *info->label ? info->label : profile->launch->name,
                          .ranks = (double)profile->quality.ranks_read,
                          .threads = profile->most_threads};
        AUTO_FREE char *command = NULL;
        char started[TIMESTAMP_SIZE];
        timestamp_format(info->started_unix_ns, started);
        TRY(command_format(&info->command, &command));
        TRY(table_print(table, &row.command, "%s", command));
        TRY(table_print(table, &row.started, "%.5s %.5s", started + 5, started + 11));
        TRY(table_add(table, &row, sizeof row, 0));
    }
    return NULL;
}
