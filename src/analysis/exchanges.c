#include "analysis/exchanges.h"

#include <math.h>

#define MOST_DRAWS 64 /* of a call */
#define STANDARD_ERRORS 2

void exchanges_deinit(struct exchanges *exchanges)
{
    exchange_map_deinit(&exchanges->by_post_and_rank);
    rivalries_deinit(&exchanges->by_post);
}

static uint64_t post_and_late_rank(const struct exchanges *exchanges, uint32_t index)
{
    const struct meeting_list *list = &exchanges->all->list;
    return (uint64_t)list->items[index].post << 32 |
           meeting_rank(exchanges->all, &list->items[exchanges->matches->items[index].late]);
}

static bool waited_among_others(const struct exchanges *exchanges, uint32_t index)
{
    const struct meeting *meeting = &exchanges->all->list.items[index];
    return exchanges->matches->items[index].chance > 0 && meeting->operations > 1 &&
           meeting_is_message(meeting);
}

bool exchanges_stand_for(const struct exchanges *exchanges, uint32_t meeting)
{
    if (exchanges->matches->items[meeting].kind != WAIT_LATE_RECEIVER)
        return false;
    const struct exchange_map_entry *entry =
        exchange_map_find(&exchanges->by_post_and_rank, post_and_late_rank(exchanges, meeting));
    return entry && entry->value.receives_s >= entry->value.sends_s / 2;
}

/* Operations with one draw are kept together, and count as one. */
static void weigh_call(struct exchanges *exchanges, uint32_t first, uint32_t end)
{
    const struct meeting *list = exchanges->all->list.items;
    struct rivalry *rivalry = &exchanges->by_post.items[list[first].post];
    uint32_t draws[MOST_DRAWS];
    size_t count = 0;
    double inverses = 0, squares = 0;
    for (uint32_t i = first; i < end && count < MOST_DRAWS; i++) {
        const struct match *match = &exchanges->matches->items[i];
        if (!waited_among_others(exchanges, i) || exchanges_stand_for(exchanges, i) ||
            match->arrival_s - match->from_s < list[i].lasted / 2)
            continue;
        size_t at = 0;
        for (draws[count] = meeting_draw(list[i].number); draws[at] != draws[count];)
            at++;
        if (at < count)
            continue;
        count++;
        inverses += 1 / match->chance;
        squares += 1 / (match->chance * match->chance);
    }
    /* Calls that are sure to be seen whole say nothing of the others. */
    if (inverses <= (double)count)
        return;
    rivalry->alone_s += list[first].lasted * inverses;
    rivalry->rivals_s += list[first].lasted * (inverses * inverses - squares);
    rivalry->pairs += count > 1;
}

struct error *exchanges_weigh(struct exchanges *exchanges)
{
    const struct meeting_list *list = &exchanges->all->list;
    for (uint32_t i = 0; i < list->count; i++) {
        const struct match *match = &exchanges->matches->items[i];
        struct exchange_map_entry *entry;
        if (!waited_among_others(exchanges, i))
            continue;
        TRY(exchange_map_insert(&exchanges->by_post_and_rank, post_and_late_rank(exchanges, i),
                                &entry));
        *(match->kind == WAIT_LATE_SENDER ? &entry->value.receives_s : &entry->value.sends_s) +=
            (match->arrival_s - match->from_s) / match->chance;
    }
    TRY(rivalries_resize(&exchanges->by_post, exchanges->all->posts.count));
    for (uint32_t first = 0, end = 0; first < list->count; first = end) {
        for (end++; end < list->count && list->items[end].joins_call;)
            end++;
        weigh_call(exchanges, first, end);
    }
    return NULL;
}

double exchanges_chance(const struct exchanges *exchanges, uint32_t meeting)
{
    const struct meeting *own = &exchanges->all->list.items[meeting];
    const struct rivalry *rivalry = &exchanges->by_post.items[own->post];
    const double chance = exchanges->matches->items[meeting].chance;
    if (rivalry->pairs <= STANDARD_ERRORS * STANDARD_ERRORS)
        return chance;
    /* Too few rivals do less harm than too many, since the site's time is a limit anyway. */
    const double rivals =
        rivalry->rivals_s / rivalry->alone_s * (1 - STANDARD_ERRORS / sqrt(rivalry->pairs));
    return 1 - pow(1 - chance, fmin(1 + rivals, own->operations));
}
