/* Files are used through syscall(), which is no cancellation point and which no tool wraps. */
#include "probe/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct process process;

/* The variable's two parts, kept since the program may change its environment. */
static char path[256];
static const char *name;

static bool read_variable(void)
{
    const char *value = getenv(PROBE_VARIABLE);
    size_t length = value ? strlen(value) : sizeof path;
    if (length >= sizeof path)
        return false;
    memcpy(path, value, length + 1);
    char *colon = strchr(path, ':');
    if (!colon)
        return false;
    *colon = '\0';
    name = colon + 1;
    return true;
}

static bool path_is_ours(void)
{
    static const char prefix[] = "/memfd:";
    char link[sizeof path + 32] = "";
    if (syscall(SYS_readlinkat, AT_FDCWD, path, link, sizeof link - 1) < 0 ||
        strncmp(link, prefix, sizeof prefix - 1) != 0)
        return false;
    const char *found = link + sizeof prefix - 1;
    size_t length = strlen(name);
    return strncmp(found, name, length) == 0 && (found[length] == ' ' || !found[length]);
}

static void *map_part(size_t offset, size_t size)
{
    long file = path_is_ours() ? syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    void *part = MAP_FAILED;
    if (syscall(SYS_lseek, file, 0L, SEEK_END) >= (long)(offset + size))
        part = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)file, (off_t)offset);
    syscall(SYS_close, file);
    return part == MAP_FAILED ? NULL : part;
}

bool process_attach(void)
{
    static atomic_bool tried;
    if (!atomic_exchange(&tried, true) && read_variable() &&
        (process.header = map_part(0, PROBE_PART_SIZE(struct probe_header))))
        process.header->news |= PROBE_LOADED;
    return process.header;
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

struct probe_lane *process_claim_lane(void)
{
    if (process.header->lanes >= PROBE_MAX_LANES)
        return NULL;
    size_t number = process.header->lanes++;
    if (number >= PROBE_MAX_LANES)
        return NULL;
    struct probe_lane *lane = map_part(PROBE_LANE_AT(number), PROBE_PART_SIZE(struct probe_lane));
    if (lane) {
        lane->tid = (uint32_t)syscall(SYS_gettid);
        lane->pid = (uint32_t)process.pid;
    }
    return lane;
}

void *process_allocate(size_t size)
{
    int saved = errno;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED)
        madvise(memory, size, MADV_NOHUGEPAGE);
    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
}
