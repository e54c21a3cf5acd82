#include "record/module.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/scope.h"
#include "base/text.h"
#include "record/turns.h"

#define VDSO "[vdso]"
#define ANONYMOUS "[anonymous]"
#define DELETED " (deleted)"
#define MAX_HELD_FILES 128 /* that have been on no stack yet */

/* Every 64-bit process has the same vdso as we do. As a file it needs no special case. */
static int open_vdso(void)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); // NOLINT
    AUTO_CLOSE int fd = (int)syscall(SYS_memfd_create, "vdso", 0);
    if (!image || fd < 0)
        return -1;
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    return write(fd, image, size) == (ssize_t)size ? take_fd(&fd) : -1;
}

/* Layered file systems show other inode numbers to stat, so a file that has long been unchanged
 * counts as the mapped one too. */
static bool is_mapped_file(const struct stat *status, uint64_t inode, bool deleted)
{
    return S_ISREG(status->st_mode) &&
           (status->st_ino == inode || (!deleted && status->st_ctime < time(NULL) - 2));
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           !memcmp(&a->st_mtim, &b->st_mtim, sizeof a->st_mtim);
}

/* Programs that compile code as they go map files without end, and descriptors run out. */
static void release_an_old_file(const struct module_vector *modules)
{
    size_t held = 0;
    for (size_t i = modules->count; i-- > 0;) {
        struct module *module = modules->items[i];
        if (module->fd < 0 || module->loaded || module->path[0] != '/' || ++held < MAX_HELD_FILES)
            continue;
        scope_close(&module->fd);
        module->open_late = true;
        return;
    }
}

struct error *modules_get(struct module_vector *modules, pid_t pid, const char *name,
                          uint64_t inode, struct module **module)
{
    bool vdso = !strcmp(name, VDSO), file = name[0] == '/' && name[1] != '/';
    AUTO_FREE char *path = NULL;
    TRY(text_set(&path, "%s", file || vdso ? name : ANONYMOUS));
    char *suffix = path + subtract_or_zero(strlen(path), strlen(DELETED));
    bool deleted = !strcmp(suffix, DELETED);
    if (deleted)
        *suffix = 0;

    /* A replaced executable can still be reached through its process. */
    char executable[64];
    snprintf(executable, sizeof executable, "/proc/%d/exe", pid);
    struct stat status;
    const char *source = NULL;
    bool late = file && !deleted && binary_path_is_system(path);
    if (file && !late && !stat(path, &status) && is_mapped_file(&status, inode, deleted))
        source = path;
    else if (file && !late && !stat(executable, &status) && status.st_ino == inode)
        source = executable;
    else
        status = (struct stat){.st_ino = file ? inode : 0};

    vector_for_each (known, modules) {
        *module = *known;
        if (same_file(&(*known)->status, &status) && !strcmp((*known)->path, path))
            return NULL;
    }
    release_an_old_file(modules);
    TRY(module_vector_reserve(modules, modules->count + 1));
    if (!(*module = calloc(1, sizeof **module)))
        return error_no_memory();
    (*module)->fd = vdso ? open_vdso() : source ? open(source, O_RDONLY | O_CLOEXEC) : -1;
    (*module)->status = status;
    (*module)->open_late = late;
    (*module)->path = TAKE(path);
    modules->items[modules->count++] = *module;
    return NULL;
}

void modules_deinit(struct module_vector *modules)
{
    vector_for_each (item, modules) {
        struct module *module = *item;
        code_deinit(&module->code);
        elf_end(module->elf);
        scope_close(&module->fd);
        free(module->path);
        free(module);
    }
    module_vector_deinit(modules);
}

static bool read_instructions(void *context, uint64_t offset, void *bytes, size_t size)
{
    const struct module *module = context;
    return pread(module->fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static void module_load(struct module *module)
{
    turns_enforce();
    module->loaded = true;
    if (module->open_late)
        module->fd = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat now;
    if (fstat(module->fd, &now))
        return;
    if (module->path[0] == '/' &&
        !(module->status.st_size ? same_file(&now, &module->status)
                                 : is_mapped_file(&now, module->status.st_ino, false)))
        return;
    elf_version(EV_CURRENT);
    module->elf = elf_begin(module->fd, ELF_C_READ_MMAP, NULL);
    if (elf_kind(module->elf) != ELF_K_ELF)
        return;
    AUTO_ERROR struct error *error =
        code_init(&module->code, module->elf, read_instructions, module);
    if (error)
        code_deinit(&module->code);
    else
        binary_id(module->elf, &now, module->id);
}

uint64_t module_bias(struct module *module, uint64_t offset, uint64_t size)
{
    if (!module->loaded)
        module_load(module);
    vector_for_each (segment, &module->code.segments)
        if (segment->file_offset < offset + size &&
            offset < segment->file_offset + (segment->end - segment->start))
            return segment->start - segment->file_offset;
    return 0;
}

bool module_needs_saving(const struct module *module)
{
    if (!module->id[0])
        return false;
    if (binary_path_is_system(module->path))
        return ARCH_REPORTED_ELSEWHERE;
    /* What a centre installs is large and stays put. The vdso changes with the machine. */
    return !strcmp(module->path, VDSO) || module->status.st_uid == geteuid() ||
           !access(module->path, W_OK);
}
