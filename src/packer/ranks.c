/* Threads read and check rank files side by side, and take turns to append them in order. */
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <zlib.h>

#include "base/scope.h"
#include "format/folder.h"
#include "format/layout.h"
#include "packer/packer.h"

/* A loop that calls a library function is charged with its time, but most callers hold no loop. */
#define CALLER_HEAT 0.05

DEFINE_VECTOR(heats, double);
DEFINE_MAP(address_set, uint64_t, double); /* with its highest heat in any rank */
DEFINE_MAP(addresses_by_module, struct module_key, struct address_set);

struct queue {
    struct packer *packer;
    pthread_mutex_t lock;
    pthread_cond_t turned;
    size_t next, turn, end; /* indices in the launch's ranks: to read, to append, to stop at */
    struct error *error;
};

struct worker {
    struct queue *queue;
    pthread_t thread;
    bool started;
    struct text_pool texts;
    struct addresses_by_module seen;
};

DEFINE_VECTOR(workers, struct worker);

static void worker_list_deinit(struct workers *workers)
{
    vector_for_each (worker, workers) {
        vector_for_each (module, &worker->seen)
            address_set_deinit(&module->value);
        addresses_by_module_deinit(&worker->seen);
        text_pool_deinit(&worker->texts);
    }
    workers_deinit(workers);
}

/* By frame: its share of the rank's samples, and a little of the share of what it called. */
static struct error *weigh_frames(const struct rank *rank, struct heats *frames)
{
    AUTO(heats) struct heats nodes = {0};
    double all = 0;
    TRY(heats_resize(&nodes, rank->nodes.count));
    TRY(heats_resize(frames, rank->frames.count));
    vector_for_each (thread, &rank->threads) {
        vector_for_each (weight, &thread->weights) {
            if (weight->metric == RANK_BLOCKED || weight->node == RANK_ROOT_NODE)
                continue;
            all += (double)weight->value;
            nodes.items[weight->node] += (double)weight->value;
            frames->items[rank->nodes.items[weight->node].frame] += (double)weight->value;
        }
    }
    for (size_t i = rank->nodes.count; i-- > RANK_ROOT_NODE + 1;) {
        nodes.items[rank->nodes.items[i].parent] += nodes.items[i];
        frames->items[rank->nodes.items[i].frame] += CALLER_HEAT * nodes.items[i];
    }
    vector_for_each (heat, frames)
        *heat /= fmax(all, 1);
    return NULL;
}

static struct error *note_addresses(struct worker *worker, const struct rank *rank)
{
    AUTO(heats) struct heats heats = {0};
    TRY(weigh_frames(rank, &heats));
    AUTO(u32_vector) struct u32_vector modules = {0};
    vector_for_each (module, &rank->modules) {
        struct module_key key;
        struct addresses_by_module_entry *entry;
        TRY(text_pool_intern(&worker->texts, module->path, &key.path));
        TRY(text_pool_intern(&worker->texts, module->id, &key.id));
        TRY(addresses_by_module_insert(&worker->seen, key, &entry));
        TRY(u32_vector_push(&modules, (uint32_t)(entry - worker->seen.items)));
    }
    for (size_t i = RANK_UNKNOWN_FRAME + 1; i < rank->frames.count && modules.count; i++) {
        struct rank_frame frame = rank->frames.items[i];
        struct address_set_entry *entry;
        TRY(address_set_insert(&worker->seen.items[modules.items[frame.module]].value,
                               frame.address, &entry));
        entry->value = fmax(entry->value, heats.items[i]);
    }
    return NULL;
}

/* What is wrong with a rank is kept for reports to warn of. Only a lack of memory is an error. */
static struct error *read_once(struct worker *worker, const char *path, struct pack_rank *entry,
                               struct buffer *bytes)
{
    AUTO(rank) struct rank rank = {0};
    bytes->size = 0;
    AUTO_ERROR struct error *damage = buffer_add_file(bytes, path, LAYOUT_MAX_FILE_SIZE);
    if (damage) {
        entry->state = PACK_RANK_UNREAD;
        bytes->size = 0;
        buffer_add(bytes, damage->message, strlen(damage->message));
    } else {
        damage = rank_parse(bytes->bytes, bytes->size, RANK_READ_COSTS, &rank);
        entry->state =
            damage || rank.info.rank != entry->number ? PACK_RANK_DAMAGED : PACK_RANK_SOUND;
    }
    if (bytes->failed || (damage && damage->errnum == ENOMEM))
        return error_no_memory();
    return entry->state == PACK_RANK_SOUND ? note_addresses(worker, &rank) : NULL;
}

static struct error *read_rank(struct worker *worker, size_t index, struct pack_rank *entry,
                               struct buffer *bytes)
{
    const struct launch *launch = worker->queue->packer->packing->launch;
    AUTO_FREE char *path = NULL;
    entry->number = launch->ranks.items[index];
    TRY(text_set(&path, "%s/" FOLDER_RANK_FORMAT, launch->path, entry->number));
    TRY(read_once(worker, path, entry, bytes));
    /* A running job's final save can tear one reading. */
    if (entry->state == PACK_RANK_DAMAGED)
        TRY(read_once(worker, path, entry, bytes));
    entry->size = bytes->size;
    entry->checksum = (uint32_t)crc32_z(0, bytes->bytes, bytes->size);
    return NULL;
}

/* A killed job's trace is newer than its rank file, and can name more code. */
static struct error *read_trace(struct worker *worker, struct pack_trace *entry)
{
    AUTO(rank) struct rank names = {0};
    TRY(packing_survey_trace(worker->queue->packer->packing, entry, &names));
    return note_addresses(worker, &names);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct queue *queue = worker->queue;
    AUTO(buffer) struct buffer bytes = {0};
    pthread_mutex_lock(&queue->lock);
    while (!queue->error && queue->next < queue->end) {
        size_t index = queue->next++;
        pthread_mutex_unlock(&queue->lock);
        struct pack_rank entry = {0};
        AUTO_ERROR struct error *error = read_rank(worker, index, &entry, &bytes);
        struct pack_trace trace = {.number = entry.number};
        const bool is_traced = launch_has_trace(queue->packer->packing->launch, entry.number);
        if (!error && is_traced)
            error = read_trace(worker, &trace);

        pthread_mutex_lock(&queue->lock);
        while (queue->turn != index)
            pthread_cond_wait(&queue->turned, &queue->lock);
        if (!queue->error)
            queue->error = error ? TAKE(error) : packer_pulse(queue->packer);
        if (!queue->error)
            queue->error = pack_writer_add_rank(&queue->packer->writer, entry, bytes.bytes);
        if (!queue->error && is_traced)
            queue->error = pack_traces_push(&queue->packer->writer.tables.traces, trace);
        queue->turn++;
        pthread_cond_broadcast(&queue->turned);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* In order, since neighbours have much in common and so compress better. */
static struct error *explain(struct packer *packer, const struct addresses_by_module_entry *seen,
                             struct hot_spots *spots)
{
    AUTO(u64_vector) struct u64_vector addresses = {0};
    vector_for_each (entry, &seen->value)
        TRY(u64_vector_push(&addresses, entry->key));
    if (!addresses.count)
        return NULL;
    u64_vector_sort(&addresses, compare_addresses);
    struct symbol_module *module;
    TRY(symbolizer_module(packer->symbolizer, seen->key.path, seen->key.id, &module));
    vector_for_each (entry, &seen->value)
        if (entry->value > 0)
            TRY(hot_spots_push(spots, (struct hot_spot){module, entry->key, entry->value}));
    vector_for_each (address, &addresses) {
        TRY(packer_pulse(packer));
        TRY(symbolizer_explain(packer->symbolizer, module, *address,
                               &packer->writer.tables.glossary));
    }
    return NULL;
}

struct error *packer_add_ranks(struct packer *packer, size_t first, size_t end)
{
    struct queue queue = {.packer = packer,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .turned = PTHREAD_COND_INITIALIZER,
                          .next = first,
                          .turn = first,
                          .end = end};
    AUTO(worker_list) struct workers workers = {0};
    TRY(workers_resize(&workers, MAX(MIN(packer->threads, end - first), 1)));
    /* The first worker is this thread, which can do it all if no other starts. */
    vector_for_each (worker, &workers) {
        worker->queue = &queue;
        if (worker != workers.items)
            worker->started = !pthread_create(&worker->thread, NULL, work, worker);
    }
    work(workers.items);
    vector_for_each (worker, &workers)
        if (worker->started)
            pthread_join(worker->thread, NULL);
    TRY(queue.error);

    AUTO(hot_spots) struct hot_spots spots = {0};
    vector_for_each (worker, &workers)
        vector_for_each (module, &worker->seen)
            TRY(explain(packer, module, &spots));
    return packer->packing->without_code ? NULL : packer_add_code(packer, &spots);
}
