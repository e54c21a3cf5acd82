/* The trace has each thread's part in a parallel region. OTF2 wants the team that they make. */
#include "export/timeline/otf2_archive.h"

void team_list_deinit(struct team_lists *lists)
{
    vector_for_each (list, lists)
        u32_vector_deinit(list);
    team_lists_deinit(lists);
}

/* The index of the opener's own part in the same instance, or TRACE_NONE. */
static uint32_t find_opening(const struct trace_rank *rank, const struct traced_region *part)
{
    enum {
        MOST_STEPS_BACK = 1024 /* over the regions nested in it that began before this part */
    };
    const struct traced_regions *regions = &rank->threads.items[part->opener].events.regions;
    const size_t high = traced_regions_begun_by(regions, part->entered);
    for (size_t low = high; low-- && high - low <= MOST_STEPS_BACK;) {
        const struct traced_region *region = &regions->items[low];
        if (region->opener == part->opener && region->construct == part->construct &&
            region->left >= part->entered)
            return (uint32_t)low;
    }
    return TRACE_NONE;
}

static struct error *join(struct archive *archive, uint32_t location, uint32_t *team)
{
    struct otf2_teams_entry *entry;
    TRY(otf2_teams_insert(&archive->teams, (struct team_key){*team, location}, &entry));
    *team = (uint32_t)(entry - archive->teams.items);
    return NULL;
}

/* Turns a team into its communicator. */
static struct error *publish(struct archive *archive, uint32_t *team)
{
    uint32_t *id = &archive->teams.items[*team].value;
    if (!*id) {
        TRY(u32_vector_push(&archive->used_teams, *team));
        *id = (uint32_t)archive->used_teams.count;
    }
    *team = (uint32_t)archive->groups.count + *id - 1;
    return NULL;
}

enum pass {
    PASS_FOUND, /* an opener's part gets a team of one */
    PASS_JOIN,  /* another part joins that, and keeps the index of the opener's */
    PASS_PUBLISH,
    PASS_COPY,
    PASS_COUNT,
};

static struct error *take_part(struct archive *archive, const struct trace_rank *rank,
                               struct otf2_location at, uint32_t location, uint32_t index,
                               enum pass pass, struct team_lists *lists)
{
    const struct traced_region *part = &rank->threads.items[at.thread].events.regions.items[index];
    uint32_t *team = &lists->items[at.thread].items[index];
    if (pass == PASS_FOUND)
        *team = TRACE_NONE;
    if (!stage_has_span(archive->stage, part->entered, part->left) || part->opener == TRACE_NONE ||
        !stage_shows_thread(archive->stage, rank, part->opener))
        return NULL;
    if (part->opener == at.thread)
        return pass == PASS_FOUND     ? join(archive, location, team)
               : pass == PASS_PUBLISH ? publish(archive, team)
                                      : NULL;

    uint32_t *openings = lists->items[part->opener].items;
    if (pass == PASS_JOIN) {
        *team = find_opening(rank, part);
        if (*team != TRACE_NONE && openings[*team] != TRACE_NONE)
            return join(archive, location, &openings[*team]);
    } else if (pass == PASS_COPY && *team != TRACE_NONE) {
        *team = openings[*team];
    }
    return NULL;
}

struct error *teams_find(struct archive *archive, const struct trace_rank *rank, uint32_t location,
                         struct team_lists *lists)
{
    const struct otf2_locations *locations = &archive->locations;
    TRY(team_lists_resize(lists, rank->threads.count));
    for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
        for (uint32_t at = location;
             at < locations->count && locations->items[at].seat == locations->items[location].seat;
             at++) {
            uint32_t thread = locations->items[at].thread;
            size_t count = rank->threads.items[thread].events.regions.count;
            TRY(u32_vector_resize(&lists->items[thread], count));
            for (uint32_t index = 0; index < count; index++)
                TRY(take_part(archive, rank, locations->items[at], at, index, pass, lists));
        }
    }
    return NULL;
}
