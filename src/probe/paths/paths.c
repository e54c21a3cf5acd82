#include "probe/paths/paths.h"

#include <errno.h>

#include "probe/memory.h"
#include "probe/openmp_member.h"
#include "probe/paths/store.h"
#include "probe/regions/state.h"

static struct {
    atomic_bool was_tried;
    struct known_sites *_Atomic known; /* NULL if there are no paths */
    uint32_t word_limit;
    /* Calls of dlclose under way. A forked child has none of the other threads'. */
    _Atomic int *closing;
} paths;

static _Thread_local int own_closing __attribute__((tls_model("initial-exec")));

static void attach(void)
{
    static struct memory_file file;
    const struct paths_memory *start;
    if (!memory_find(&file, PATHS_VARIABLE) || !(start = memory_map(&file, 0, sizeof(uint64_t))))
        return;
    paths.word_limit = start->word_limit;
    memory_free((void *)start, sizeof(uint64_t));
    const size_t size =
        offsetof(struct paths_memory, words) + paths.word_limit * sizeof *start->words;
    struct paths_memory *memory = size >= PATHS_LEAST_SIZE ? memory_map(&file, 0, size) : NULL;
    struct known_sites *known = memory ? memory_allocate(sizeof *known) : NULL;
    if (!known || !(paths.closing = memory_allocate_unshared(sizeof *paths.closing)))
        return;
    known->memory = memory;
    known->signature = memory->signature;
    known->identity = hash_add((word)known, probe_ticks());
    known->edition = 1;
    paths.known = known;
}

/* Other libraries' constructors come first, and may allocate. But the program may change its
 * environment later on. */
__attribute__((constructor)) static void attach_once(void)
{
    if (paths.was_tried || !memory_can_find() || atomic_exchange(&paths.was_tried, true))
        return;
    const int saved = errno;
    attach();
    errno = saved;
}

uint32_t rankprof_path_here(void)
{
    if (UNLIKELY(!paths.known))
        attach_once();
    struct climb climb = {.known = paths.known};
    if (UNLIKELY(!climb.known))
        return PATH_NONE;
    /* Another thread may have unmapped a library, and we may be running its successor. */
    climb.edition =
        UNLIKELY(*paths.closing > own_closing) ? ++climb.known->edition : climb.known->edition;
    const struct member *member = this_member;
    const uint32_t opener = member && member->lane ? member->lane->place.path : 0;
    return path_store(&climb, (struct path_setting){regions_context(), opener}, paths.word_limit);
}

uint64_t rankprof_path_waited(void)
{
    return known_waited;
}

void rankprof_path_closing(bool begins)
{
    attach_once();
    struct known_sites *known = paths.known;
    if (!known || (!begins && !own_closing))
        return;
    if (!begins)
        known->edition++;
    own_closing += begins ? 1 : -1;
    if (begins || *paths.closing > 0)
        *paths.closing += begins ? 1 : -1;
}
