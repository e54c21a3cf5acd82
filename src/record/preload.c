#include "record/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/memfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/scope.h"
#include "base/text.h"
#include "probe/heap/shared.h"
#include "probe/io/shared.h"
#include "probe/openmp_shared.h"
#include "probe/paths/shared.h"
#include "probe/regions/shared.h"
#include "probe/trace_shared.h"
#include "record/clock.h"
#include "record/identity.h"

#define IN_BUILD_TREE "../src/probe"

/* Names it in /proc. If we were started with stdin closed, it must not keep that number. */
static struct error *publish(int fd, int *kept, char **path)
{
    if (fd < 0 || (*kept = fcntl(fd, F_DUPFD_CLOEXEC, 3)) < 0)
        return error_from_errno("cannot set up the probe");
    return text_set(path, "/proc/%d/fd/%d", getpid(), *kept);
}

static struct error *find_library(const char *name, char **library)
{
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *path = NULL;
    if (!self)
        return error_from_errno("cannot find prof-run's own folder");
    const char *own_folder = dirname(self), *folders[] = {IN_BUILD_TREE, RANKPROF_PROBE_FOLDER};
    for (size_t i = 0; i < COUNT_OF(folders) && !*library; i++) {
        TRY(text_set(&path, "%s/%s/" PRELOAD_PREFIX "%s.so", *folders[i] == '/' ? "" : own_folder,
                     folders[i], name));
        *library = access(path, R_OK) ? NULL : realpath(path, NULL);
    }
    if (!*library) {
        errno = ENOENT;
        return error_from_errno("keep rankprof's installed folders together, since it needs %s",
                                path);
    }
    /* The loader splits LD_PRELOAD at the first two, and expands the third. */
    if (!strpbrk(*library, " :$"))
        return NULL;
    AUTO_CLOSE int fd = open(*library, O_RDONLY | O_CLOEXEC);
    return publish(fd, &(int){0}, library);
}

static struct error *create_memory(struct preload_memory *memory, size_t least, size_t most)
{
    char name[64];
    snprintf(name, sizeof name, "rankprof-%d-%" PRIx64, PROBE_LAYOUT,
             scramble(scramble(clock_read(CLOCK_REALTIME)) + (uint64_t)getpid()));
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    if (limit.rlim_cur < least)
        return error_new("the limit on file sizes leaves no room for counts; raise 'ulimit -f'");
    AUTO_CLOSE int fd = (int)syscall(SYS_memfd_create, name, MFD_CLOEXEC);
    if (fd >= 0 && ftruncate(fd, (off_t)MIN(most, limit.rlim_cur)))
        return error_from_errno("cannot set up the probe");
    AUTO_FREE char *path = NULL;
    TRY(publish(fd, &memory->fd, &path));
    return text_set(&memory->variable, "%s:%s", path, name);
}

/* For the supervisor and the recorder, which inherits it. */
static struct error *map_memory(struct preload_memory *memory, size_t size, void **start)
{
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory->fd, 0);
    if (mapped == MAP_FAILED)
        return error_from_errno("cannot set up the probe");
    *start = mapped;
    return NULL;
}

struct need {
    struct preload_memory *memory;
    size_t least, most;
    const char *library; /* besides the main one */
    size_t mapped;       /* bytes of it that we use ourselves */
    void *start;
};

static struct error *provide(struct preload *preload, const char *program, struct need *need)
{
    if (identity_is_launcher(program))
        return error_new(PRELOAD_WRONG_ORDER);
    if (!preload->library)
        TRY(find_library("probe", &preload->library));
    if (need->library)
        TRY(find_library(need->library, &need->memory->library));
    TRY(create_memory(need->memory, need->least, need->most));
    return need->mapped ? map_memory(need->memory, need->mapped, &need->start) : NULL;
}

/* One that fails leaves the others alone. Returns its start, if that is to be mapped. */
static void *prepare(struct preload *preload, const char *program, struct need need)
{
    struct error *error = need.memory->is_wanted ? provide(preload, program, &need) : NULL;
    if (!error)
        return need.start;
    free(TAKE(need.memory->variable));
    need.memory->error = error;
    need.memory->failure = error->message;
    if (!preload->failure && !need.library)
        preload->failure = error;
    return NULL;
}

void preload_prepare(struct preload *preload, const char *program)
{
    prepare(preload, program,
            (struct need){&preload->mpi, PROBE_LANE_AT(1), .most = PROBE_FILE_SIZE});
    prepare(preload, program,
            (struct need){&preload->openmp, OPENMP_LANE_AT(1),
                          .most = OPENMP_LANE_AT(OPENMP_MAX_LANES)});
    /* A trace follows the lanes of those two. */
    if (!preload->failure)
        preload->control =
            prepare(preload, program,
                    (struct need){&preload->trace, TRACE_RING_AT(0), TRACE_RING_AT(PROBE_MAX_LANES),
                                  .mapped = sizeof *preload->control});
    prepare(preload, program,
            (struct need){&preload->io, IO_LEAST_SIZE, IO_FILE_SIZE, .library = "io"});
    prepare(preload, program,
            (struct need){&preload->heap, HEAP_LEAST_SIZE, HEAP_FILE_SIZE, .library = "heap"});
    preload->paths.is_wanted = preload->io.variable || preload->heap.variable;
    preload->paths_memory = prepare(preload, program,
                                    (struct need){&preload->paths, PATHS_LEAST_SIZE,
                                                  PATHS_FILE_SIZE, .mapped = PATHS_FILE_SIZE});
    /* Regions come with the main probe. */
    preload->regions.is_wanted |=
        preload->mpi.variable || preload->openmp.variable || preload->paths.is_wanted;
    prepare(preload, program,
            (struct need){&preload->regions, REGIONS_LEAST_SIZE, .most = REGIONS_FILE_SIZE});
}

void preload_recorder_ended(const struct preload *preload)
{
    if (preload->paths_memory)
        preload->paths_memory->recorder = 0;
}

static void add_to_list(const char *name, const char *item, bool first)
{
    const char *old = getenv(name);
    AUTO_FREE char *value = NULL;
    AUTO_ERROR struct error *error =
        old && *old ? text_set(&value, "%s:%s", first ? item : old, first ? old : item)
                    : text_set(&value, "%s", item);
    if (!error)
        setenv(name, value, 1);
}

/* The memory of a prof-run around this one would get numbers that mean something else there. */
static void set_or_unset(const char *name, const struct preload_memory *memory)
{
    if (memory->variable)
        setenv(name, memory->variable, 1);
    else
        unsetenv(name);
}

void preload_apply(const struct preload *preload)
{
    if (preload->mpi.variable)
        setenv(PROBE_VARIABLE, preload->mpi.variable, 1);
    if (preload->openmp.variable)
        setenv(OPENMP_VARIABLE, preload->openmp.variable, 1);
    if (preload->mpi.variable || preload->openmp.variable)
        set_or_unset(TRACE_VARIABLE, &preload->trace);
    else if (!preload->regions.variable && !preload->paths.is_wanted)
        return;
    set_or_unset(REGIONS_VARIABLE, &preload->regions);
    set_or_unset(IO_VARIABLE, &preload->io);
    set_or_unset(HEAP_VARIABLE, &preload->heap);
    set_or_unset(PATHS_VARIABLE, &preload->paths);
    /* The user's own may be an allocator, which would pass no call on. */
    if (preload->heap.variable)
        add_to_list("LD_PRELOAD", preload->heap.library, true);
    if (preload->io.variable)
        add_to_list("LD_PRELOAD", preload->io.library, false);
    add_to_list("LD_PRELOAD", preload->library, false);
    /* gcc's AddressSanitizer would refuse to start behind a preloaded library. */
    add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0", true);
}
