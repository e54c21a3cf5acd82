#include "profile/intake.h"

#include <sched.h>

/* The views fold ranks on one thread, which more readers than this would only wait for. */
#define MOST_READERS 15
#define SLOTS_A_THREAD 4

struct slot {
    bool ready;
    struct arrival arrival;
};

struct intake {
    const struct launch *launch;
    const struct u32_vector *numbers;
    enum rank_extent extent;
    struct atlas *atlas;
    pthread_t readers[MOST_READERS];
    size_t reader_count;

    pthread_mutex_t lock;
    pthread_cond_t room, ready;
    size_t claimed, taken, end; /* index the numbers */
    size_t slot_count;
    struct slot slots[(MOST_READERS + 1) * SLOTS_A_THREAD];
};

void arrival_deinit(struct arrival *arrival)
{
    error_free(arrival->damage);
    rank_deinit(&arrival->rank);
    bearings_deinit(&arrival->bearings);
    *arrival = (struct arrival){0};
}

/* Call it with the lock, which it gives up while it reads. Returns whether there was work. */
static bool read_one(struct intake *intake)
{
    if (intake->claimed >= MIN(intake->end, intake->taken + intake->slot_count))
        return false;
    size_t index = intake->claimed++;
    struct slot *slot = &intake->slots[index % intake->slot_count];
    struct arrival *arrival = &slot->arrival;
    pthread_mutex_unlock(&intake->lock);

    arrival_deinit(arrival);
    arrival->number = intake->numbers->items[index];
    arrival->damage =
        launch_read_rank(intake->launch, arrival->number, intake->extent, &arrival->rank);
    if (!arrival->damage && intake->extent != RANK_READ_INFO)
        arrival->damage = atlas_look_up(intake->atlas, &arrival->rank, &arrival->bearings);

    pthread_mutex_lock(&intake->lock);
    slot->ready = true;
    pthread_cond_signal(&intake->ready);
    return true;
}

static void *read_all(void *argument)
{
    struct intake *intake = argument;
    pthread_mutex_lock(&intake->lock);
    while (intake->claimed < intake->end)
        if (!read_one(intake))
            pthread_cond_wait(&intake->room, &intake->lock);
    pthread_mutex_unlock(&intake->lock);
    return NULL;
}

static size_t usable_cpus(void)
{
    cpu_set_t cpus;
    /* It fails only where there are more than the set can hold. */
    return sched_getaffinity(0, sizeof cpus, &cpus) ? CPU_SETSIZE : (size_t)CPU_COUNT(&cpus);
}

struct error *intake_create(const struct launch *launch, const struct u32_vector *numbers,
                            enum rank_extent extent, struct atlas *atlas, struct intake **made)
{
    struct intake *intake = *made = malloc(sizeof *intake);
    if (!intake)
        return error_no_memory();
    size_t readers = MIN(MIN(usable_cpus() - 1, numbers->count / SLOTS_A_THREAD), MOST_READERS);
    *intake = (struct intake){.launch = launch,
                              .numbers = numbers,
                              .extent = extent,
                              .atlas = atlas,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .room = PTHREAD_COND_INITIALIZER,
                              .ready = PTHREAD_COND_INITIALIZER,
                              .end = numbers->count,
                              .slot_count = (readers + 1) * SLOTS_A_THREAD};
    /* Login nodes ration threads. The caller reads too, so any number will do. */
    while (intake->reader_count < readers &&
           !pthread_create(&intake->readers[intake->reader_count], NULL, read_all, intake))
        intake->reader_count++;
    return NULL;
}

void intake_destroy(struct intake *intake)
{
    if (!intake)
        return;
    pthread_mutex_lock(&intake->lock);
    intake->end = 0;
    pthread_cond_broadcast(&intake->room);
    pthread_mutex_unlock(&intake->lock);
    for (size_t i = 0; i < intake->reader_count; i++)
        pthread_join(intake->readers[i], NULL);
    for (size_t i = 0; i < intake->slot_count; i++)
        arrival_deinit(&intake->slots[i].arrival);
    free(intake);
}

bool intake_next(struct intake *intake, struct arrival *arrival)
{
    if (intake->taken == intake->end)
        return false;
    struct slot *slot = &intake->slots[intake->taken % intake->slot_count];
    pthread_mutex_lock(&intake->lock);
    while (!slot->ready)
        if (!read_one(intake))
            pthread_cond_wait(&intake->ready, &intake->lock);
    struct arrival spent = *arrival;
    *arrival = slot->arrival;
    slot->arrival = spent;
    slot->ready = false;
    intake->taken++;
    pthread_cond_signal(&intake->room);
    pthread_mutex_unlock(&intake->lock);
    return true;
}
