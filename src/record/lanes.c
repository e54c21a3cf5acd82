#include "record/lanes.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "record/clock.h"

#define TRIES 8

struct tick_mark tick_mark_now(void)
{
    struct tick_mark mark;
    for (int tries = 0; tries < TRIES; tries++) {
        mark.ns = clock_read(CLOCK_MONOTONIC);
        mark.ticks = probe_ticks();
        if (clock_read(CLOCK_MONOTONIC) - mark.ns < 10 * MICROSECOND)
            break;
    }
    return mark;
}

static struct error *map_part(int fd, size_t offset, size_t size, const void **part)
{
    *part = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, (off_t)offset);
    return *part == MAP_FAILED ? error_from_errno("cannot map the MPI probe's memory") : NULL;
}

struct error *lanes_init(struct lanes *lanes, int fd)
{
    struct stat status;
    const void *header;
    if (fstat(fd, &status))
        return error_from_errno("cannot read the MPI probe's memory");
    TRY(map_part(fd, 0, sizeof(struct probe_header), &header));
    *lanes = (struct lanes){header, fd,
                            .most = ((size_t)status.st_size - PROBE_LANE_AT(0)) /
                                    PROBE_PART_SIZE(struct probe_lane)};
    lanes->first = lanes->last = tick_mark_now();
    return NULL;
}

void lanes_deinit(struct lanes *lanes)
{
    vector_for_each (lane, &lanes->all) {
        munmap((void *)lane->memory, sizeof *lane->memory);
        u32_vector_deinit(&lane->sites);
        lane_samples_deinit(&lane->samples);
        lane_history_deinit(&lane->history);
    }
    lane_vector_deinit(&lanes->all);
    stretch_classes_deinit(&lanes->classes);
    stretch_hit_index_deinit(&lanes->hits);
    site_names_deinit(&lanes->names);
    if (lanes->header)
        munmap((void *)lanes->header, sizeof *lanes->header);
}

struct error *lanes_refresh(struct lanes *lanes)
{
    for (size_t count = lanes->header->lanes; lanes->all.count < MIN(count, lanes->most);) {
        const void *memory;
        TRY(lane_vector_reserve(&lanes->all, lanes->all.count + 1));
        TRY(map_part(lanes->fd, PROBE_LANE_AT(lanes->all.count), sizeof(struct probe_lane),
                     &memory));
        lanes->all.items[lanes->all.count++] = (struct lane){.memory = memory};
    }
    if (lanes->all.count)
        lanes->last = tick_mark_now();
    return NULL;
}

struct error *lanes_add_sample(struct lanes *lanes, size_t record, struct lane_sample sample)
{
    vector_for_each (lane, &lanes->all)
        if (lane->own_record && lane->record == record)
            return lane_samples_push(&lane->samples, sample);
    return NULL;
}

double lanes_tick_ns(const struct lanes *lanes)
{
    return (double)MAX(lanes->last.ns - lanes->first.ns, 1) /
           (double)MAX(lanes->last.ticks - lanes->first.ticks, 1);
}

uint64_t lanes_duration(const struct lanes *lanes, uint64_t ticks)
{
    return (uint64_t)MIN((double)ticks * lanes_tick_ns(lanes) + 0.5, 0x1p62);
}

uint64_t lanes_ticks_at(const struct lanes *lanes, uint64_t monotonic_ns)
{
    double after_ns = (double)(int64_t)(monotonic_ns - lanes->last.ns);
    return lanes->last.ticks + (uint64_t)(int64_t)(after_ns / lanes_tick_ns(lanes));
}

void lane_position(const struct lane *lane, struct probe_position *position)
{
    const struct probe_position *live = &lane->memory->position;
    for (int tries = 0; tries < TRIES; tries++) {
        uint64_t entered = live->entered, left = live->left, polling = live->polling_since;
        memcpy(position, live, sizeof *position);
        atomic_thread_fence(memory_order_acquire);
        /* A run of tests never keeps still, but keeps its list. */
        if (polling && live->polling_since == polling)
            return;
        if (position->entered == entered && live->entered == entered && live->left == left)
            return;
    }
    position->awaited_count = 0;
}
