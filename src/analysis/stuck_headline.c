/* Picks the likeliest cause of a halt, and says it in a sentence. */
#include <ctype.h>
#include <math.h>

#include "analysis/stuck_scene.h"
#include "base/scope.h"

static struct error *append_ranks(char **text, const char *before, const struct u32_vector *ranks,
                                  const char *after)
{
    AUTO_FREE char *names = NULL;
    AUTO(spans) struct spans spans = {0};
    vector_for_each (rank, ranks)
        TRY(spans_add(&spans, *rank));
    TRY(ranks->count == 2 ? text_set(&names, "ranks %u and %u", ranks->items[0], ranks->items[1])
                          : spans_name_ranks(&spans, &names));
    return text_set(text, "%s%s%s%s", *text, before, names, after);
}

static struct error *append_place(char **text, const struct code *code, const struct spot *spot)
{
    const struct place *place = &code->places.items[spot->place].key;
    if (spot->call)
        TRY(text_set(text, "%s in %s", *text, spot->call));
    if (spot->place < PATH_STAND_IN_COUNT)
        return NULL;
    TRY(text_set(text, "%s %s %s", *text, spot->call ? "from" : "in",
                 code_function(code, place->function)->label));
    return place->file && place->line
               ? text_set(text, "%s, %s:%u", *text, basename(place->file), place->line)
               : NULL;
}

/* What follows the ranks' names, as in " is computing in solve, a.f90:41". */
static struct error *append_activity(char **text, const struct code *code,
                                     const struct sighting *sighting, bool several)
{
    static const char *const verbs[] = {
        [ACTIVITY_CRASHED] = "crashed with",
        [ACTIVITY_EXITED] = "exited with",
        [ACTIVITY_KILLED] = "died of",
        [ACTIVITY_FINALIZED] = " past MPI_Finalize",
        [ACTIVITY_COMPUTING] = " computing",
        [ACTIVITY_SLEEPING] = " asleep",
        [ACTIVITY_POLLING] = " polling",
        [ACTIVITY_TRANSFERRING] = " transferring data",
        [ACTIVITY_IN_MPI] = "",
        [ACTIVITY_UNSEEN] = " not in the profile",
        [ACTIVITY_WAITING] = " waiting",
    };
    const struct spot *spot = &sighting->spot;
    const char *is = sighting->ending ? (several ? "were" : "was") : (several ? "are" : "is");
    bool ended = spot->activity <= ACTIVITY_KILLED;
    if (ended)
        TRY(text_set(text, "%s %s %s", *text, verbs[spot->activity], sighting->ending));
    else
        TRY(text_set(text, "%s %s%s", *text, is, verbs[spot->activity]));
    TRY(append_place(text, code, spot));
    return sighting->ending && !ended
               ? text_set(text, "%s when ended by %s", *text, sighting->ending)
               : NULL;
}

static struct error *tell_mismatch(const struct scene *scene, char **text)
{
    const struct mismatch *mismatch = &scene->mismatch;
    AUTO(u32_vector) struct u32_vector second = {0};
    vector_for_each (rank, &mismatch->ranks[1])
        if (scene->ranks.items[*rank].spot.call == mismatch->calls[1])
            TRY(u32_vector_push(&second, *rank));
    TRY(append_ranks(text, "", &mismatch->ranks[0], " called "));
    TRY(text_set(text, "%s%s", *text, mismatch->calls[0]));
    TRY(append_ranks(text, " where ", second.count ? &second : &mismatch->ranks[1], " called "));
    bool stuck = scene->ranks.items[mismatch->ranks[0].items[0]].spot.outlook == OUTLOOK_STUCK;
    return text_set(text, "%s%s: the collectives do not match%s", *text, mismatch->calls[1],
                    stuck ? ", a deadlock" : "");
}

/* Says nothing if no ranks with this outlook wait in a circle. */
static struct error *tell_cycle(const struct scene *scene, enum outlook outlook, char **text)
{
    AUTO(u32_vector) struct u32_vector cycle = {0};
    AUTO(u32_vector) struct u32_vector behind = {0};
    const char *doubt = NULL;
    for (uint32_t rank = 0; rank < scene->ranks.count; rank++) {
        const struct sighting *sighting = &scene->ranks.items[rank];
        bool on_cycle = scene->graph.nodes.items[rank].on_cycle;
        if (sighting->spot.outlook != outlook)
            continue;
        TRY(u32_vector_push(on_cycle ? &cycle : &behind, rank));
        if (on_cycle && !doubt)
            doubt = sighting->doubt;
    }
    if (!cycle.count || (outlook == OUTLOOK_DOUBTFUL && !doubt))
        return NULL;
    TRY(append_ranks(text, "", &cycle,
                     cycle.count > 1 ? " wait for each other" : " waits for itself"));
    if (doubt)
        return text_set(text, "%s, which may be a deadlock; but %s", *text, doubt);
    TRY(text_set(text, "%s: deadlock", *text));
    return behind.count ? append_ranks(text, ", which also holds up ", &behind, "") : NULL;
}

static struct error *reach(struct scene *scene, const struct u32_vector *starts,
                           enum direction direction, struct u32_vector *found)
{
    return wait_graph_reach(&scene->graph, starts, direction, (uint32_t)scene->ranks.count, true,
                            found);
}

/* Tells of the ranks that are at one spot with `first`, and of who waits for them. */
static struct error *tell_cause(struct scene *scene, const struct code *code,
                                const struct u32_vector *suspects, const struct sighting *first,
                                char **text)
{
    AUTO(u32_vector) struct u32_vector causes = {0};
    AUTO(u32_vector) struct u32_vector reached = {0};
    AUTO(u32_vector) struct u32_vector waiters = {0};
    vector_for_each (rank, suspects)
        if (!memcmp(&scene->ranks.items[*rank].spot, &first->spot, sizeof first->spot))
            TRY(u32_vector_push(&causes, *rank));
    TRY(reach(scene, &causes, TO_WAITERS, &reached));
    vector_for_each (rank, &reached)
        if (memcmp(&scene->ranks.items[*rank].spot, &first->spot, sizeof first->spot) != 0)
            TRY(u32_vector_push(&waiters, *rank));

    if (waiters.count > 2 && waiters.count + causes.count == scene->ranks.count)
        TRY(text_set(text, "all others wait for "));
    else if (waiters.count)
        TRY(append_ranks(text, "", &waiters, waiters.count > 1 ? " wait for " : " waits for "));
    TRY(append_ranks(text, "", &causes, waiters.count ? ", which" : ""));
    TRY(append_activity(text, code, first, causes.count > 1));
    if (first->spot.activity == ACTIVITY_IN_MPI && first->doubt)
        TRY(text_set(text, "%s; %s", *text, first->doubt));
    if (!first->ending && scene->newest - first->seen >= 10)
        TRY(text_set(text, "%s (as of %.0f s before the newest picture)", *text,
                     scene->newest - first->seen));
    return NULL;
}

/* A failure comes first, and of two alike the earlier. Otherwise the longer stay is the odder. */
static bool is_likelier(const struct sighting *a, const struct sighting *b)
{
    if (a->spot.activity != b->spot.activity)
        return a->spot.activity < b->spot.activity;
    if (a->failed != b->failed)
        return a->failed;
    return a->spot.activity <= ACTIVITY_KILLED ? a->seen < b->seen
                                               : sighting_seconds(a) > sighting_seconds(b);
}

static bool has_failed(const struct sighting *sighting)
{
    return sighting->spot.activity == ACTIVITY_CRASHED ||
           (sighting->spot.activity <= ACTIVITY_KILLED && sighting->failed);
}

static bool is_long_in_mpi(const struct sighting *sighting)
{
    return sighting->spot.call && sighting_seconds(sighting) >= LONG_WAIT_S;
}

static bool is_root(const struct sighting *sighting)
{
    return sighting->spot.activity < ACTIVITY_WAITING;
}

/* Says nothing if none of the ranks passes the test. */
static struct error *tell_likeliest(struct scene *scene, const struct code *code,
                                    const struct u32_vector *ranks,
                                    bool (*test)(const struct sighting *), char **text)
{
    const struct sighting *first = NULL;
    vector_for_each (rank, ranks) {
        const struct sighting *sighting = &scene->ranks.items[*rank];
        if (test(sighting) && (!first || is_likelier(sighting, first)))
            first = sighting;
    }
    return first ? tell_cause(scene, code, ranks, first, text) : NULL;
}

static struct error *tell(struct scene *scene, const struct code *code, char **text)
{
    AUTO(u32_vector) struct u32_vector all = {0};
    AUTO(u32_vector) struct u32_vector halted = {0};
    AUTO(u32_vector) struct u32_vector awaited = {0};
    for (uint32_t rank = 0; rank < scene->ranks.count; rank++) {
        TRY(u32_vector_push(&all, rank));
        if (is_long_in_mpi(&scene->ranks.items[rank]))
            TRY(u32_vector_push(&halted, rank));
    }
    TRY(reach(scene, &halted, TO_AWAITED, &awaited));

    TRY(scene->mismatch.calls[0] ? tell_mismatch(scene, text)
                                 : tell_cycle(scene, OUTLOOK_STUCK, text));
    if (!**text)
        TRY(tell_likeliest(scene, code, &all, has_failed, text));
    if (!**text)
        TRY(tell_likeliest(scene, code, &awaited, is_root, text));
    if (!**text && halted.count)
        TRY(tell_cycle(scene, OUTLOOK_DOUBTFUL, text));
    if (!**text)
        TRY(tell_likeliest(scene, code, &halted, is_long_in_mpi, text));
    if (**text)
        return NULL;
    return text_set(text, "%s",
                    scene->any_counted
                        ? "when last seen, no rank had been in one MPI call for as long as a second"
                        : "no MPI calls were counted, so these are the last sampled places, and "
                          "who waits for whom is not known");
}

struct error *scene_headline(struct scene *scene, const struct code *code, char **text)
{
    TRY(text_set(text, "%s", ""));
    TRY(tell(scene, code, text));
    **text = (char)toupper((unsigned char)**text);
    return text_set(text, "%s.", *text);
}
