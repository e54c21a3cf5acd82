#include "probe/process.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "probe/memory.h"
#include "probe/tracer.h"

struct process process;

static struct memory_file file;

bool process_attach(void)
{
    if (memory_find(&file, PROBE_VARIABLE) &&
        (process.header = memory_map(&file, 0, PROBE_PART_SIZE(struct probe_header))))
        process.header->news |= PROBE_LOADED;
    if (tracer_is_wanted())
        process.unusual |= UNUSUAL_TRACED;
    return process.header;
}

void process_follow_regions(void)
{
    process.unusual |= UNUSUAL_REGIONS;
    if (process.counting)
        process.header->news |= PROBE_HEEDS_PAUSES;
}

static void name_library(const char *text)
{
    char *library = process.header->library;
    size_t length = 0;
    for (; *text && *text != '\n' && length < sizeof process.header->library - 1; text++) {
        bool is_blank = *text == ' ' || *text == '\t';
        if (!is_blank || (length && library[length - 1] != ' '))
            library[length++] = (char)(is_blank ? ' ' : *text);
    }
    library[length] = '\0';
}

void process_start_counting(const char *library)
{
    name_library(library);
    process.header->news |= PROBE_COUNTING;
    process.counting = true;
    if (process_follows_regions())
        process.header->news |= PROBE_HEEDS_PAUSES;
}

void process_stop_counting(void)
{
    process.counting = false;
    process.header->news |= PROBE_UNKNOWN_ABI;
    process.header->news &= ~(uint32_t)PROBE_COUNTING;
}

void process_note_unknown(const char *library)
{
    if (!(process.header->news & (PROBE_COUNTING | PROBE_UNKNOWN_ABI)))
        name_library(library);
    process.header->news |= PROBE_UNKNOWN_ABI;
}

void process_join_world(uint32_t rank, uint32_t size)
{
    struct probe_header *header = process.header;
    /* In one step, since a launcher's ranks all get here at the same time. */
    uint32_t first = 0;
    if (!atomic_compare_exchange_strong(&header->first_rank, &first, rank + 1) && first != rank + 1)
        header->news |= PROBE_SEVERAL_RANKS;
    /* A script may run one MPI program after another. */
    header->news &= ~(uint32_t)PROBE_FINALIZED;
    header->world_rank = rank;
    atomic_thread_fence(memory_order_release);
    header->world_size = size;
}

struct probe_lane *process_claim_lane(size_t *number)
{
    if (process.header->lanes >= PROBE_MAX_LANES)
        return NULL;
    *number = process.header->lanes++;
    if (*number >= PROBE_MAX_LANES)
        return NULL;
    struct probe_lane *lane =
        memory_map(&file, PROBE_LANE_AT(*number), PROBE_PART_SIZE(struct probe_lane));
    if (lane) {
        lane->tid = (uint32_t)syscall(SYS_gettid);
        lane->pid = (uint32_t)process.pid;
    }
    return lane;
}
