/*
 * crowd LAUNCH FOLDER RANKS [PART PARTS]: makes up a large launch from a small, real one.
 *
 * The real ranks repeat in groups, which exchange messages among themselves and all take part in
 * the world's collectives. Each copy is perturbed, so that no two files are alike and the launch
 * has many more addresses than one rank. With PART, from 0, it writes only that share of the files.
 */
#include <fcntl.h>
#include <inttypes.h>

#include "base/scope.h"
#include "format/folder.h"
#include "format/reader.h"
#include "format/writer.h"
#include "record/renumber.h"

#define RANKS_A_HOST 64
#define MOVED_LEAVES 4   /* one in so many */
#define FARTHEST_MOVE 64 /* bytes */
#define JITTER_PERCENT 2
#define OUTLIER_EVERY 10007 /* ranks; such a one computes twice as long */

struct copy {
    struct rank *rank;
    uint64_t number, ranks;
    uint64_t group_size, first_of_group;
    uint64_t random;
};

static uint64_t jitter(struct copy *copy, uint64_t value)
{
    uint64_t reach = value / 100 * JITTER_PERCENT;
    return value - reach + random_below(&copy->random, 2 * reach + 1);
}

static struct error *rename_rank(struct copy *copy)
{
    struct rank *rank = copy->rank;
    uint64_t host = copy->number / RANKS_A_HOST;
    rank->info.rank = rank->mpi.world_rank = copy->number;
    rank->info.ranks = rank->mpi.world_size = copy->ranks;
    rank->info.host_cpus *= RANKS_A_HOST;
    /* Each host's clock has its own origin. */
    uint64_t offset = scramble(host) >> 24;
    rank->meetings.started += offset;
    vector_for_each (meeting, &rank->meetings.list)
        meeting->left += offset;

    uint64_t width = 0, first = copy->number % RANKS_A_HOST;
    vector_for_each (thread, &rank->threads)
        width += thread == rank->threads.items || thread->openmp.is_worker;
    TRY(text_set(&rank->info.cpus, width > 1 ? "%" PRIu64 "-%" PRIu64 : "%" PRIu64, first * width,
                 (first + 1) * width - 1));
    vector_for_each (thread, &rank->threads)
        TRY(text_set(&thread->cpus, "%s", rank->info.cpus));
    return text_set(&rank->info.host, "node%04" PRIu64, host);
}

static void move_partners(struct copy *copy)
{
    struct rank *rank = copy->rank;
    vector_for_each (thread, &rank->threads)
        vector_for_each (peer, &thread->mpi.peers)
            peer->key += peer->key >= 0 ? (int32_t)copy->first_of_group : 0;
    vector_for_each (communicator, &rank->mpi.communicators) {
        if (communicator->size == copy->group_size)
            communicator->size = copy->ranks;
        else
            communicator->id += copy->first_of_group;
    }
    vector_for_each (meeting, &rank->meetings.list) {
        if (meeting->part != MEETING_SEND && meeting->part != MEETING_RECEIVE &&
            meeting->members == copy->group_size)
            meeting->members = (uint32_t)copy->ranks;
        else
            meeting->partner += copy->first_of_group;
    }
}

/* Another run's samples would have hit other instructions of the same loops. */
static struct error *move_leaves(struct copy *copy)
{
    struct rank *rank = copy->rank;
    AUTO(u32_vector) struct u32_vector is_call = {0};
    TRY(u32_vector_resize(&is_call, rank->frames.count));
    vector_for_each (node, &rank->nodes)
        is_call.items[rank->nodes.items[node->parent].frame] = true;
    vector_for_each (site, &rank->mpi.sites)
        is_call.items[site->frame] = true;
    vector_for_each (construct, &rank->openmp.constructs)
        is_call.items[construct->frame] = is_call.items[construct->body] = true;
    for (size_t i = RANK_UNKNOWN_FRAME + 1; i < rank->frames.count; i++)
        if (!is_call.items[i] && !random_below(&copy->random, MOVED_LEAVES))
            rank->frames.items[i].address ^= random_below(&copy->random, FARTHEST_MOVE);
    return NULL;
}

static void shake_times(struct copy *copy, struct rank_thread *thread)
{
    /* By up to twice the root of the count, which is about what chance does. */
    vector_for_each (weight, &thread->weights) {
        uint64_t reach = 1;
        while (reach * reach < 4 * weight->samples)
            reach++;
        reach = MIN(reach, subtract_or_zero(weight->samples, 1));
        uint64_t samples = weight->samples - reach + random_below(&copy->random, 2 * reach + 1);
        weight->value = weight->value / MAX(weight->samples, 1) * samples;
        weight->samples = samples;
    }
    vector_for_each (calls, &thread->mpi.calls)
        calls->ns = MAX(jitter(copy, calls->ns), calls->max_ns);
    if (copy->number % OUTLIER_EVERY == OUTLIER_EVERY / 10) {
        thread->end_ns += thread->ledger.ns[RANK_USER];
        copy->rank->info.wall_ns = MAX(copy->rank->info.wall_ns, thread->end_ns);
        thread->ledger.ns[RANK_USER] *= 2;
    }
}

static struct error *read_rank(const char *launch, uint64_t number, struct rank *rank)
{
    AUTO_FREE char *path = NULL;
    TRY(text_set(&path, "%s/" FOLDER_RANK_FORMAT, launch, (unsigned)number));
    return rank_read(path, RANK_READ_ALL, rank);
}

static struct error *write_copy(const char *launch, const char *folder, struct copy copy)
{
    AUTO(rank) struct rank rank = {0};
    TRY(read_rank(launch, copy.number % copy.group_size, &rank));
    copy.rank = &rank;
    copy.first_of_group = copy.number - copy.number % copy.group_size;
    copy.random = scramble(copy.number);
    TRY(rename_rank(&copy));
    move_partners(&copy);
    TRY(move_leaves(&copy));
    vector_for_each (thread, &rank.threads)
        shake_times(&copy, thread);
    /* As the recorder of such a job does. */
    TRY(rank_meetings_fit(&rank.meetings, copy.number, copy.ranks));
    TRY(rank_renumber(&rank));

    AUTO_FREE char *path = NULL;
    TRY(text_set(&path, "%s/" FOLDER_RANK_FORMAT, folder, (unsigned)copy.number));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return error_from_errno("cannot create %s", path);
    return rank_writer_finish(&(struct rank_writer){.fd = fd}, &rank);
}

static struct error *write_crowd(int argc, char **argv)
{
    if (argc != 4 && argc != 6)
        return error_new("usage: crowd LAUNCH FOLDER RANKS [PART PARTS]");
    AUTO(rank) struct rank first = {0};
    TRY(read_rank(argv[1], 0, &first));
    struct copy copy = {.ranks = strtoull(argv[3], NULL, 10),
                        .group_size = MAX(first.info.ranks, 1)};
    uint64_t parts = argc == 6 ? strtoull(argv[5], NULL, 10) : 1;
    if (!copy.ranks || copy.ranks > RANK_MAX_RANKS || copy.ranks % copy.group_size || !parts)
        return error_new("RANKS must be a multiple of %" PRIu64 ", and PARTS at least 1",
                         copy.group_size);
    for (copy.number = argc == 6 ? strtoull(argv[4], NULL, 10) : 0; copy.number < copy.ranks;
         copy.number += parts)
        TRY(write_copy(argv[1], argv[2], copy));
    return NULL;
}

int main(int argc, char **argv)
{
    AUTO_ERROR struct error *error = write_crowd(argc, argv);
    if (error)
        fprintf(stderr, "crowd: %s\n", error->message);
    return error != NULL;
}
