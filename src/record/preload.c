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
#include "probe/openmp_shared.h"
#include "probe/trace_shared.h"
#include "record/clock.h"
#include "record/identity.h"

#define PROBE_FILE "librankprof-probe.so"
#define IN_BUILD_TREE "../src/probe"

/* Names it in /proc. If we were started with stdin closed, it must not keep that number. */
static struct error *publish(int fd, int *kept, char **path)
{
    if (fd < 0 || (*kept = fcntl(fd, F_DUPFD_CLOEXEC, 3)) < 0)
        return error_from_errno("cannot set up the probe");
    return text_set(path, "/proc/%d/fd/%d", getpid(), *kept);
}

static struct error *find_library(char **library)
{
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *path = NULL;
    if (!self)
        return error_from_errno("cannot find prof-run's own folder");
    const char *own_folder = dirname(self), *folders[] = {IN_BUILD_TREE, RANKPROF_PROBE_FOLDER};
    for (size_t i = 0; i < COUNT_OF(folders) && !*library; i++) {
        TRY(text_set(&path, "%s/%s/" PROBE_FILE, *folders[i] == '/' ? "" : own_folder, folders[i]));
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
    if (!memory->is_wanted)
        return NULL;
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

static struct error *prepare(struct preload *preload, const char *program)
{
    if (identity_is_launcher(program))
        return error_new(PRELOAD_WRONG_ORDER);
    TRY(find_library(&preload->library));
    TRY(create_memory(&preload->mpi, PROBE_LANE_AT(1), PROBE_FILE_SIZE));
    TRY(create_memory(&preload->openmp, OPENMP_LANE_AT(1), OPENMP_LANE_AT(OPENMP_MAX_LANES)));
    TRY(create_memory(&preload->trace, TRACE_RING_AT(0), TRACE_RING_AT(PROBE_MAX_LANES)));
    if (!preload->trace.is_wanted)
        return NULL;
    void *control = mmap(NULL, sizeof *preload->control, PROT_READ | PROT_WRITE, MAP_SHARED,
                         preload->trace.fd, 0);
    if (control == MAP_FAILED)
        return error_from_errno("cannot set up the probe");
    preload->control = control;
    return NULL;
}

void preload_prepare(struct preload *preload, const char *program)
{
    if (preload->mpi.is_wanted || preload->openmp.is_wanted)
        preload->failure = prepare(preload, program);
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

void preload_apply(const struct preload *preload)
{
    if (preload->mpi.variable)
        setenv(PROBE_VARIABLE, preload->mpi.variable, 1);
    if (preload->openmp.variable)
        setenv(OPENMP_VARIABLE, preload->openmp.variable, 1);
    if (!preload->mpi.variable && !preload->openmp.variable)
        return;
    if (preload->trace.variable)
        setenv(TRACE_VARIABLE, preload->trace.variable, 1);
    else /* that of a prof-run around this one is for other lanes */
        unsetenv(TRACE_VARIABLE);
    add_to_list("LD_PRELOAD", preload->library, false);
    /* gcc's AddressSanitizer would refuse to start behind a preloaded library. */
    add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0", true);
}
