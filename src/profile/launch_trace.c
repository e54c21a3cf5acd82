/* Where a rank's trace lies: in a file beside the rank's own, or inside a packed file. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "format/folder.h"
#include "profile/launch.h"

static int by_number(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

bool launch_has_trace(const struct launch *launch, uint32_t number)
{
    const struct u32_vector *traced = &launch->traced;
    return traced->count &&
           bsearch(&number, traced->items, traced->count, sizeof number, by_number);
}

bool launch_lost_traces(const struct launch *launch)
{
    return launch->pack && launch->pack->tables.traces.count && !launch->traced.count;
}

static struct error *open_packed(const struct pack *pack, uint32_t number,
                                 struct launch_trace *trace)
{
    const struct pack_trace *entry = pack_tables_trace(&pack->tables, number);
    if (!entry || !entry->offset)
        return error_new("%s has no trace of rank %u", pack->path, number);
    AUTO_CLOSE int fd = fcntl(pack->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return error_from_errno("cannot read %s", pack->path);
    char *name = NULL;
    TRY(text_set(&name, "%s/" FOLDER_TRACE_FORMAT, pack->tables.folder, number));
    *trace = (struct launch_trace){take_fd(&fd), entry->offset, entry->size, name};
    return NULL;
}

struct error *launch_open_trace(const struct launch *launch, uint32_t number,
                                struct launch_trace *trace)
{
    if (launch->pack)
        return open_packed(launch->pack, number, trace);
    AUTO_FREE char *path = NULL;
    TRY(text_set(&path, "%s/" FOLDER_TRACE_FORMAT, launch->path, number));
    /* O_NONBLOCK, since opening a FIFO would wait for a writer. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status))
        return error_from_errno("cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return error_new("%s is not a file", path);
    *trace = (struct launch_trace){take_fd(&fd), 0, (uint64_t)status.st_size, TAKE(path)};
    return NULL;
}

void launch_trace_deinit(struct launch_trace *trace)
{
    if (trace->name)
        close(trace->fd);
    free(trace->name);
    *trace = (struct launch_trace){0};
}
