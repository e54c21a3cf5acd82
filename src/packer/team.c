#include "packer/team.h"

#include <inttypes.h>

#include "base/scope.h"
#include "packer/desk.h"
#include "record/clock.h"

/* Rank 0 joins the parts one by one, so more of them would only burden the file system. */
#define MOST_SHARES 256U
#define START_SKEW (3 * SECOND) /* that ranks which surely exist get to claim their shares */
#define SHORTEST_PAUSE (2 * MILLISECOND)
#define LONGEST_PAUSE (500 * MILLISECOND)

static unsigned count_shares(const struct team *team, const struct launch *launch)
{
    return (unsigned)MAX(MIN(MIN(team->identity.ranks, MOST_SHARES), launch->ranks.count), 1);
}

static struct error *add_share(struct packer *packer, unsigned share, unsigned shares)
{
    size_t count = packer->packing->launch->ranks.count;
    return packer_add_ranks(packer, count * share / shares, count * (share + 1) / shares);
}

static uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

/* Never 0. It goes into the finished file, where it tells a late rank that all is done. */
static uint64_t stamp_of(const struct team *team)
{
    return hash_text(team->identity.launch) | 1;
}

/* A rank that sees other rank files than rank 0 does, as of a job that is starting, stays out. */
static uint64_t job_of(const struct team *team, const struct launch *launch)
{
    uint64_t files = hash_bytes(launch->ranks.items, launch->ranks.count * sizeof(uint32_t));
    return scramble(scramble(stamp_of(team) + files) + hash_text(launch->name));
}

static void pause_longer(uint64_t *pause)
{
    *pause = MIN(MAX(*pause + *pause / 2, SHORTEST_PAUSE), LONGEST_PAUSE);
    clock_sleep(*pause);
}

struct lead {
    struct packer packer;
    struct desk desk;
    uint64_t open_until_ns; /* shares are left to their own ranks */
    uint64_t patience_ns;
};

static void lead_deinit(struct lead *lead)
{
    packer_deinit(&lead->packer);
    desk_deinit(&lead->desk);
}

/* Clears `*arrived` if the share falls to us. */
static struct error *await_part(struct lead *lead, unsigned share, const char *part,
                                struct text_vector *warnings, bool *arrived)
{
    uint64_t pause = 0, last_sign = 0, heard = clock_read(CLOCK_MONOTONIC);
    for (; !(*arrived = desk_has_part(&lead->desk, part)); pause_longer(&pause)) {
        TRY(packer_pulse(&lead->packer));
        uint64_t now = clock_read(CLOCK_MONOTONIC), sign = desk_last_sign(&lead->desk, share);
        if (!sign && now >= lead->open_until_ns) {
            AUTO_CLOSE int claim = -1;
            TRY(desk_claim(&lead->desk, share, &claim));
            if (claim >= 0)
                return NULL;
        }
        if (!lead->patience_ns)
            return NULL;
        if (sign != last_sign) {
            last_sign = sign;
            heard = now;
        } else if (sign && now - heard >= lead->patience_ns) {
            /* A host takes all its ranks with it, and their time-outs must not add up. */
            uint64_t seconds = lead->patience_ns / SECOND;
            lead->patience_ns = 0;
            return text_list_add(warnings,
                                 "rank %u of prof-report gave no sign of life for %" PRIu64
                                 " s (was it killed?), so rank 0 packed what was left",
                                 share, seconds);
        }
    }
    return NULL;
}

struct error *team_lead(const struct team *team, const struct packing *packing,
                        struct receipt *receipt)
{
    unsigned shares = count_shares(team, packing->launch);
    AUTO(lead) struct lead lead = {.patience_ns = team->timeout_ns};
    unsigned sharers = team->inherited ? 1 : MIN(team->identity.local_ranks, shares);
    TRY(packer_init(&lead.packer, packing, packing->path, sharers));
    if (shares > 1) {
        TRY(desk_init(&lead.desk, packing->path, job_of(team, packing->launch)));
        TRY(desk_post(&lead.desk));
        lead.open_until_ns = team->inherited ? 0 : clock_read(CLOCK_MONOTONIC) + START_SKEW;
    }
    TRY(add_share(&lead.packer, 0, shares));
    receipt->processes = 1;

    AUTO_FREE char *part = NULL;
    for (unsigned share = 1; share < shares; share++) {
        bool arrived;
        TRY(desk_name_part(&lead.desk, share, &part));
        TRY(await_part(&lead, share, part, &receipt->warnings, &arrived));
        TRY(arrived ? packer_add_part(&lead.packer, part) : add_share(&lead.packer, share, shares));
        receipt->processes += arrived;
        unlink(part);
    }
    return packer_finish(&lead.packer, team->identity.ranks > 1 ? stamp_of(team) : 0, receipt);
}

/* Clears `*found` if the file is finished already, or if we are to stop. */
static struct error *await_plan(const struct team *team, const struct packing *packing,
                                struct desk *desk, bool *found)
{
    uint64_t pause = 0, deadline = clock_read(CLOCK_MONOTONIC) + team->timeout_ns;
    for (; !(*found = desk_find_plan(desk)); pause_longer(&pause)) {
        if (*packing->stop || pack_stamp_at(packing->path) == stamp_of(team))
            break;
        if (clock_read(CLOCK_MONOTONIC) > deadline)
            return error_new("rank %u saw no rank 0 begin %s in %" PRIu64 " s; all ranks must run "
                             "the same command, on a file system that they share",
                             team->identity.rank, packing->path, team->timeout_ns / SECOND);
    }
    return NULL;
}

static struct error *pack_share(const struct team *team, const struct packing *packing,
                                const struct desk *desk, unsigned shares)
{
    unsigned share = team->identity.rank;
    AUTO_CLOSE int claim = -1;
    TRY(desk_claim(desk, share, &claim));
    if (claim < 0)
        return NULL;
    AUTO_FREE char *part = NULL;
    AUTO(packer) struct packer packer = {0};
    TRY(desk_name_part(desk, share, &part));
    TRY(packer_init(&packer, packing, part, MIN(team->identity.local_ranks, shares)));
    packer.pulse_fd = claim;
    TRY(add_share(&packer, share, shares));
    return pack_writer_finish(&packer.writer, 0);
}

struct error *team_help(const struct team *team, const struct packing *packing,
                        struct text_vector *warnings)
{
    unsigned share = team->identity.rank, shares = count_shares(team, packing->launch);
    /* Spare ranks look for rank 0 too, or one that names another file would seem to have made it.
     */
    if (share >= MOST_SHARES)
        return NULL;
    AUTO(desk) struct desk desk = {0};
    bool found;
    TRY(desk_init(&desk, packing->path, job_of(team, packing->launch)));
    TRY(await_plan(team, packing, &desk, &found));
    AUTO_ERROR struct error *error =
        found && share < shares ? pack_share(team, packing, &desk, shares) : NULL;
    if (!error || !desk_find_plan(&desk))
        return NULL;
    desk_release(&desk, share);
    if (*packing->stop)
        return NULL;
    return text_list_add(warnings, "rank %u leaves its share to rank 0: %s", share, error->message);
}
