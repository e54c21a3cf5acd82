#include "probe/regions/state.h"

#include <errno.h>

#include "probe/memory.h"
#include "probe/regions/shared.h"

static struct switches unknown = {.count = 1}, absent;

_Thread_local uint32_t rankprof_context __attribute__((tls_model("initial-exec")));
struct switches *_Atomic rankprof_switches = &unknown;

static struct memory_file file;

struct switches *rankprof_find_switches(void)
{
    struct switches *found = rankprof_switches;
    if (found != &unknown)
        return found;
    /* Whoever comes while the first is at it must not wait, since that may be a signal handler. */
    static atomic_bool is_taken;
    if (!memory_can_find() || atomic_exchange(&is_taken, true))
        return &absent;
    const int saved = errno;
    found = memory_find(&file, REGIONS_VARIABLE) ? regions_map(0, REGIONS_TABLES_AT) : NULL;
    errno = saved;
    if (!found)
        found = &absent;
    rankprof_switches = found;
    return found;
}

uint64_t rankprof_recorded(uint64_t from, uint64_t to)
{
    return switches_recorded(rankprof_find_switches(), from, to);
}

bool regions_attach(void)
{
    return rankprof_find_switches() != &absent;
}

void *regions_map(size_t offset, size_t size)
{
    return memory_map(&file, offset, size);
}
