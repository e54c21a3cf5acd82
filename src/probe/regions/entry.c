/*
 * The probe's side of include/rankprof.h. Programs carry these numbers in their code, so every
 * later release must answer to them.
 */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "probe/at_fork.h"
#include "probe/process.h"
#include "probe/regions/state.h"
#include "probe/regions/tracker.h"
#include "probe/wake.h"

#define QUESTION_OF_INTERFACE_1 0x52500001

enum {
    CALL_TO_BEGIN = 1,
    CALL_TO_END,
    CALL_TO_PAUSE,
    CALL_TO_RESUME,
    CALL_TO_BEGIN_BLOCK,
    CALL_TO_END_BLOCK,
};

static void rankprof_switch(bool pauses)
{
    struct switches *switches = rankprof_switches;
    /* The recorder then reads the kernel's accounts, which go on through a pause. */
    if (switches_set(switches, GATE_PROGRAM, pauses) && switches->wants_waking &&
        atomic_exchange(&switches->wants_waking, 0)) {
        const int saved = errno;
        probe_wake(switches->recorder);
        errno = saved;
    }
}

static void rankprof_region_call(int call, const char *text, size_t most)
{
    const bool is_block = call == CALL_TO_BEGIN_BLOCK || call == CALL_TO_END_BLOCK;
    if (call == CALL_TO_BEGIN || call == CALL_TO_END || is_block) {
        struct region_name name = regions_read_name(text, most);
        name.is_block = is_block;
        (call == CALL_TO_BEGIN || call == CALL_TO_BEGIN_BLOCK ? regions_begin : regions_end)(&name);
    } else if (call == CALL_TO_PAUSE || call == CALL_TO_RESUME) {
        rankprof_switch(call == CALL_TO_PAUSE);
    }
}

static __typeof__(&confstr) _Atomic next_confstr;

static void find_next_confstr(void)
{
    const int saved = errno;
    next_confstr = (__typeof__(&confstr))dlsym(RTLD_NEXT, "confstr");
    errno = saved;
}

static void leave_parents_regions(void)
{
    rankprof_context = 0;
}

__attribute__((constructor)) static void on_load(void)
{
    /* Now, since dlsym discards what the program's dlerror has yet to tell. */
    find_next_confstr();
    if (register_at_fork)
        register_at_fork(NULL, NULL, leave_parents_regions, NULL);
}

EXPORTED size_t confstr(int name, char *buf, size_t len)
{
    void (*const entry)(int, const char *, size_t) = rankprof_region_call;
    if (name == QUESTION_OF_INTERFACE_1 && len == sizeof entry && regions_attach()) {
        process_follow_regions();
        memcpy(buf, &entry, sizeof entry);
        return sizeof entry;
    }
    if (!next_confstr)
        find_next_confstr();
    return next_confstr(name, buf, len);
}
