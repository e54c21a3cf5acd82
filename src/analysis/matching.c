#include "analysis/matching.h"

#include <math.h>

#include "base/scope.h"
#include "base/sort.h"

/* Where no clock can tell, a transfer is taken to last at least this long. */
#define LATENCY_S 5e-6
#define BYTES_PER_SECOND 2e9
#define CLOCK_SLACK_S 20e-6

struct ticket {
    uint32_t channel; /* in the order of finding */
    uint32_t number, meeting;
};

struct channel {
    uint64_t id, is_message;
};

/* A party, on a clock that it shares with the others. */
struct party {
    uint32_t meeting;
    double start, entered, left;
};

DEFINE_VECTOR(tickets, struct ticket);
DEFINE_VECTOR(parties, struct party);
DEFINE_MAP(channels, struct channel, bool);

struct matcher {
    struct meetings *all;
    struct matches *matches;
    struct tickets tickets;
    struct parties parties;
    struct u32_vector marks; /* by rank, and then by host */
    uint32_t mark;
};

/* Of one channel. */
struct terms {
    double threshold_s;
    size_t parties; /* the ranks that have any meeting on it */
};

static void matcher_deinit(struct matcher *matcher)
{
    tickets_deinit(&matcher->tickets);
    parties_deinit(&matcher->parties);
    u32_vector_deinit(&matcher->marks);
}

static uint64_t channel_and_number(const void *item)
{
    const struct ticket *ticket = item;
    return (uint64_t)ticket->channel << 32 | ticket->number;
}

static const struct meeting *meeting_at(const struct matcher *matcher, uint32_t index)
{
    return &matcher->all->list.items[index];
}

static double chance_of(const struct meeting *meeting, double threshold_s)
{
    return meeting->interval < threshold_s ? meeting->interval / threshold_s : 1;
}

static struct party party_at(const struct matcher *matcher, uint32_t index, double left)
{
    const struct meeting *meeting = meeting_at(matcher, index);
    return (struct party){index, left - meeting->posted, left - meeting->lasted, left};
}

static struct alignment alignment_of(const struct matcher *matcher, const struct meeting *meeting)
{
    return clocks_align(&matcher->all->clocks, meeting_host(matcher->all, meeting), meeting->left);
}

/* What a party waits for before the late one's last meeting with it is that meeting's affair. */
static void note_wait(struct matcher *matcher, const struct party *waiter, const struct party *late,
                      double arrival, struct match match)
{
    const double since = late->left - meeting_at(matcher, late->meeting)->interval;
    struct match *own = &matcher->matches->items[waiter->meeting];
    match.own_chance = own->own_chance;
    match.late = late->meeting;
    match.from_s = match.is_estimate ? 0 : (float)fmax(since - waiter->entered, 0);
    match.arrival_s = (float)(fmin(arrival, waiter->left) - waiter->entered);
    if (match.arrival_s > match.from_s)
        *own = match;
}

static void judge_end(struct matcher *matcher, uint32_t own, uint32_t other, double chance)
{
    const struct meeting *mine = meeting_at(matcher, own), *theirs = meeting_at(matcher, other);
    const bool receives = mine->part == MEETING_RECEIVE;
    const bool is_large = MAX(mine->size_class, theirs->size_class) >= FIRST_LARGE_CLASS;
    struct match match = {.chance = (float)chance,
                          .kind = receives ? WAIT_LATE_SENDER : WAIT_LATE_RECEIVER};
    struct alignment here = {0}, there = {0};
    if (meeting_host(matcher->all, mine) != meeting_host(matcher->all, theirs)) {
        here = alignment_of(matcher, mine);
        there = alignment_of(matcher, theirs);
    }
    const double error = here.error + there.error;
    const struct party waiter = party_at(matcher, own, mine->left + here.offset);
    const struct party late = party_at(matcher, other, theirs->left + there.offset);
    if (receives && error == 0) {
        struct attender *rank = &matcher->all->ranks.items[meeting_rank(matcher->all, mine)];
        rank->receives++;
        rank->too_early += late.start > waiter.left + CLOCK_SLACK_S;
    }

    if (error > fmax(mine->lasted / 4, CLOCK_SLACK_S)) {
        /* A partner that did nothing else shows what the transfer takes. */
        const bool shows = theirs->operations == 1 && theirs->posted <= theirs->lasted;
        const double least_s = LATENCY_S + ldexp(1, theirs->size_class) / BYTES_PER_SECOND;
        match.is_estimate = true;
        if (receives || is_large || mine->operations == 1)
            note_wait(matcher, &waiter, &late,
                      waiter.left - fmax(least_s, shows ? theirs->lasted : 0), match);
        return;
    }
    match.needed_call =
        is_large && late.entered < waiter.left &&
        waiter.left - late.entered < (waiter.left - fmax(late.start, waiter.entered)) / 2;
    const double arrival = match.needed_call ? late.entered : late.start;
    if (arrival > waiter.entered + error && (receives || arrival < waiter.left + error))
        note_wait(matcher, &waiter, &late, arrival, match);
}

enum wait_kind wait_kind_of(enum meeting_part part)
{
    switch (part) {
    case MEETING_RECEIVE:
        return WAIT_LATE_SENDER;
    case MEETING_BARRIER:
        return WAIT_BARRIER;
    case MEETING_SPREAD_LEAF:
        return WAIT_LATE_BROADCAST;
    case MEETING_COLLECT_ROOT:
        return WAIT_EARLY_REDUCE;
    case MEETING_SEND:
    case MEETING_SPREAD_ROOT:
    case MEETING_COLLECT_LEAF:
        return WAIT_LATE_RECEIVER;
    default:
        return WAIT_N_BY_N;
    }
}

static bool needs_all(const struct meeting *meeting)
{
    return meeting->part == MEETING_BARRIER || meeting->part == MEETING_N_BY_N;
}

static int compare_starts(const void *one, const void *other)
{
    return COMPARE(((const struct party *)one)->start, ((const struct party *)other)->start);
}

static size_t started_before(const struct parties *parties, double time)
{
    size_t low = 0;
    for (size_t high = parties->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (parties->items[middle].start < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns whether the hosts' clocks are too far apart, so that all are taken to leave at once. */
static bool align_parties(struct matcher *matcher)
{
    const struct meetings *all = matcher->all;
    const uint32_t host = meeting_host(all, meeting_at(matcher, matcher->parties.items->meeting));
    double longest_s = 0, error = 0;
    bool one_host = true;
    vector_for_each (party, &matcher->parties)
        one_host &= meeting_host(all, meeting_at(matcher, party->meeting)) == host;
    vector_for_each (party, &matcher->parties) {
        const struct meeting *meeting = meeting_at(matcher, party->meeting);
        const struct alignment alignment =
            one_host ? (struct alignment){0} : alignment_of(matcher, meeting);
        *party = party_at(matcher, party->meeting, meeting->left + alignment.offset);
        longest_s = fmax(longest_s, meeting->lasted);
        error = fmax(error, alignment.error);
    }
    if (error > longest_s / 8)
        vector_for_each (party, &matcher->parties)
            *party = party_at(matcher, party->meeting, 0);
    return error > longest_s / 8;
}

static void judge_collective(struct matcher *matcher, double chance)
{
    struct parties *parties = &matcher->parties;
    const bool is_estimate = align_parties(matcher);
    const struct party *root = NULL;
    parties_sort(parties, compare_starts);
    vector_for_each (party, parties)
        root = meeting_at(matcher, party->meeting)->part == MEETING_SPREAD_ROOT ? party : root;
    vector_for_each (waiter, parties) {
        const struct meeting *meeting = meeting_at(matcher, waiter->meeting);
        const bool is_sure = needs_all(meeting) && parties->count >= meeting->members;
        const size_t end = is_sure ? parties->count : started_before(parties, waiter->left);
        const struct party *late = end ? &parties->items[end - 1] : waiter;
        if (!is_sure && waiter->left - late->start > meeting->lasted / 2)
            late = root ? root : waiter;
        if (late == waiter || late->start <= waiter->entered)
            continue;
        /* Those that came almost as late take turns at the blame. */
        const double arrival = late->start;
        const size_t first = started_before(parties, arrival - (arrival - waiter->entered) / 5);
        if (late != root && first < end)
            late = &parties->items[first + scramble(waiter->meeting) % (end - first)];
        if (late != waiter)
            note_wait(matcher, waiter, late, arrival,
                      (struct match){.chance = (float)chance,
                                     .kind = (uint8_t)wait_kind_of(meeting->part),
                                     .is_estimate = is_estimate});
    }
}

/* Members leave a collective that needs them all at about the same time. */
static struct error *add_anchors(struct matcher *matcher)
{
    struct meetings *all = matcher->all;
    const struct meeting *reference = NULL;
    vector_for_each (party, &matcher->parties) {
        const struct meeting *meeting = meeting_at(matcher, party->meeting);
        if (!needs_all(meeting) || meeting->posted != meeting->lasted)
            return NULL;
        reference = meeting_host(all, meeting) ? reference : meeting;
    }
    matcher->mark++;
    vector_for_each (party, &matcher->parties) {
        const struct meeting *meeting = meeting_at(matcher, party->meeting);
        const uint32_t host = meeting_host(all, meeting);
        uint32_t *mark = &matcher->marks.items[all->ranks.count + host];
        if (reference && host && *mark != matcher->mark)
            TRY(clocks_add_anchor(&all->clocks, host,
                                  (struct anchor){meeting->left, reference->left - meeting->left}));
        *mark = matcher->mark;
    }
    return NULL;
}

static struct terms terms_of(struct matcher *matcher, const struct ticket *first,
                             const struct ticket *end)
{
    const struct attenders *ranks = &matcher->all->ranks;
    struct terms terms = {0};
    matcher->mark++;
    for (const struct ticket *ticket = first; ticket < end; ticket++) {
        const uint32_t rank = meeting_rank(matcher->all, meeting_at(matcher, ticket->meeting));
        terms.threshold_s = fmax(terms.threshold_s, ranks->items[rank].threshold_s);
        terms.parties += matcher->marks.items[rank] != matcher->mark;
        matcher->marks.items[rank] = matcher->mark;
    }
    terms.parties = MAX(terms.parties, 2);
    return terms;
}

/* Gathers the parties that pass the channel's threshold. `*chance` is 0 unless all do. */
static struct error *gather(struct matcher *matcher, const struct ticket *first,
                            const struct ticket *end, struct terms terms, double *chance)
{
    *chance = 1;
    matcher->parties.count = 0;
    for (const struct ticket *ticket = first; ticket < end; ticket++) {
        const double own = chance_of(meeting_at(matcher, ticket->meeting), terms.threshold_s);
        if (own * 0x1p32 < meeting_draw(ticket->number))
            continue;
        matcher->matches->items[ticket->meeting].own_chance = (float)own;
        *chance = fmin(*chance, own);
        TRY(parties_push(&matcher->parties, (struct party){.meeting = ticket->meeting}));
    }
    if (matcher->parties.count != terms.parties)
        *chance = 0;
    return NULL;
}

static struct error *match_channel(struct matcher *matcher, const struct ticket *first,
                                   const struct ticket *end, bool for_anchors)
{
    const struct terms terms = terms_of(matcher, first, end);
    for (const struct ticket *next = first; first < end; first = next) {
        while (next < end && next->number == first->number)
            next++;
        double chance;
        TRY(gather(matcher, first, next, terms, &chance));
        if (chance == 0)
            continue;
        const uint32_t one = matcher->parties.items[0].meeting;
        const uint32_t other = matcher->parties.items[1].meeting;
        const struct meeting *meeting = meeting_at(matcher, one);
        if (for_anchors) {
            TRY(add_anchors(matcher));
        } else if (!meeting_is_message(meeting)) {
            judge_collective(matcher, chance);
        } else if (meeting->part != meeting_at(matcher, other)->part &&
                   meeting->channel >> 32 != (uint32_t)meeting->channel) {
            judge_end(matcher, one, other, chance);
            judge_end(matcher, other, one, chance);
        }
        vector_for_each (party, &matcher->parties)
            matcher->matches->items[party->meeting].is_paired = true;
    }
    return NULL;
}

static struct error *match_all(struct matcher *matcher, bool for_anchors)
{
    const struct tickets *tickets = &matcher->tickets;
    for (size_t first = 0, end = 0; first < tickets->count; first = end) {
        while (end < tickets->count && tickets->items[first].channel == tickets->items[end].channel)
            end++;
        if (for_anchors && meeting_is_message(meeting_at(matcher, tickets->items[first].meeting)))
            continue;
        TRY(match_channel(matcher, tickets->items + first, tickets->items + end, for_anchors));
    }
    return NULL;
}

static struct error *issue_tickets(const struct meeting_list *list, struct tickets *tickets)
{
    AUTO(channels) struct channels channels = {0};
    TRY(tickets_resize(tickets, list->count));
    for (uint32_t i = 0; i < list->count; i++) {
        const struct meeting *meeting = &list->items[i];
        struct channels_entry *channel;
        TRY(channels_insert(
            &channels, (struct channel){meeting->channel, meeting_is_message(meeting)}, &channel));
        tickets->items[i] =
            (struct ticket){(uint32_t)(channel - channels.items), meeting->number, i};
    }
    return vector_sort_by_key(tickets, channel_and_number);
}

struct error *meetings_match(struct meetings *all, struct matches *matches)
{
    AUTO(matcher) struct matcher matcher = {.all = all, .matches = matches};
    TRY(matches_resize(matches, all->list.count));
    TRY(issue_tickets(&all->list, &matcher.tickets));
    TRY(u32_vector_resize(&matcher.marks, all->ranks.count + all->clocks.hosts.count));
    if (all->clocks.hosts.count > 1)
        TRY(match_all(&matcher, true));
    clocks_settle(&all->clocks);
    TRY(match_all(&matcher, false));
    /* A few can be threads that overtook each other. */
    vector_for_each (rank, &all->ranks)
        rank->is_numbered &= rank->too_early <= 1 + rank->receives / 10;
    return NULL;
}
