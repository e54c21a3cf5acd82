/* A block takes no memory until it is written to. This looks at some pages of each huge one. */
#include <fcntl.h>
#include <stdio.h>

#include "base/scope.h"
#include "record/heap/view.h"
#include "record/turns.h"

#define PAGES_PER_BLOCK 32
#define LEAST_GAP (100 * MILLISECOND)
#define LOOKS_PER_RUN 16
#define IN_MEMORY_OR_SWAP (UINT64_C(3) << 62)

static bool is_followed(const struct recording *recording, pid_t pid)
{
    vector_for_each (process, &recording->processes)
        if ((*process)->pid == pid)
            return true;
    return false;
}

/* One page at random from each of equal parts. False if the process is gone. */
static bool measure(int pagemap, struct heap_huge_block block, uint64_t *random, uint64_t *bytes)
{
    const uint64_t part = block.size / PAGES_PER_BLOCK, page = (uint64_t)getpagesize();
    *bytes = block.size;
    for (uint64_t i = 0; i < PAGES_PER_BLOCK; i++) {
        const uint64_t address = block.address + i * part + random_below(random, part);
        uint64_t entry;
        if (pread(pagemap, &entry, sizeof entry, (off_t)(address / page * sizeof entry)) !=
            sizeof entry)
            return false;
        if (entry & IN_MEMORY_OR_SWAP)
            *bytes -= part + (i ? 0 : block.size % PAGES_PER_BLOCK);
    }
    return true;
}

static bool look(struct heap_totals *totals, const struct heap_process *process,
                 struct bytes_by_site *found)
{
    AUTO_CLOSE int pagemap = -1;
    for (size_t i = 0; i < HEAP_HUGE_BLOCKS; i++) {
        const struct heap_huge_block block = process->huge[i];
        if (block.size < HEAP_HUGE_BYTES)
            continue;
        if (pagemap < 0) {
            char path[32];
            snprintf(path, sizeof path, "/proc/%u/pagemap", process->pid);
            pagemap = open(path, O_RDONLY | O_CLOEXEC);
        }
        turns_check();
        uint64_t bytes;
        if (!measure(pagemap, block, &totals->random, &bytes))
            return false;
        /* One that was freed meanwhile would seem untouched. */
        if (memcmp(&block, &process->huge[i], sizeof block) != 0)
            continue;
        struct bytes_by_site_entry *site;
        AUTO_ERROR struct error *error = bytes_by_site_insert(found, block.site, &site);
        if (error)
            return false;
        site->value += bytes;
    }
    return true;
}

void heap_look_for_untouched(struct recording *recording, uint64_t now)
{
    struct heap_totals *totals = recording->heap;
    const struct heap_process *process = heap_largest_process(totals->memory);
    if (!process || process->news & HEAP_EXITED)
        return;
    const uint64_t bytes = process->live.bytes, peak = process->peak.bytes;
    /* A block that has only just been handed out is about to be filled. */
    if (!heap_is_near_peak(totals->risen_bytes, peak)) {
        totals->risen_bytes = peak;
        totals->risen_ns = totals->looked_ns = now;
    }
    if (now < totals->looked_ns + MAX(LEAST_GAP, (now - totals->risen_ns) / LOOKS_PER_RUN) ||
        !heap_is_near_peak(bytes, peak) || !is_followed(recording, (pid_t)process->pid))
        return;
    AUTO(bytes_by_site) struct bytes_by_site found = {0};
    totals->looked_ns = now;
    if (!look(totals, process, &found))
        return;
    totals->looked_at = process;
    totals->looked_bytes = bytes;
    bytes_by_site_deinit(&totals->untouched);
    totals->untouched = found;
    found = (struct bytes_by_site){0};
}
