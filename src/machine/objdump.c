/*
 * objdump spends seconds on the symbols of a large library, so it gets a made-up ELF file that has
 * none: one section for each piece, at the piece's own address.
 */
#include "machine/objdump.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/scope.h"

#define MOST_SILENCE_MS 30000
#define MOST_OUTPUT_PER_BYTE 128

#ifdef __aarch64__
#define NATIVE ARCHITECTURE_AARCH64
#else
#define NATIVE ARCHITECTURE_X86_64
#endif

static const struct {
    const char *name, *cross;
    Elf64_Half machine;
} architectures[ARCHITECTURE_COUNT] = {
    [ARCHITECTURE_X86_64] = {"x86-64", "x86_64-linux-gnu-objdump", EM_X86_64},
    [ARCHITECTURE_AARCH64] = {"aarch64", "aarch64-linux-gnu-objdump", EM_AARCH64},
};

/* Leaves `*path` NULL if there is none. */
static struct error *search_path(const char *name, struct text_vector *tried, char **path)
{
    bool named = strchr(name, '/');
    const char *folders = named ? "" : getenv("PATH");
    if (!folders)
        folders = "/usr/bin:/bin";
    do {
        int length = (int)strcspn(folders, ":");
        struct stat status;
        TRY(text_list_add(tried, "%.*s%s%s", length, folders, length ? "/" : "", name));
        const char *each = tried->items[tried->count - 1];
        /* Profiles are read in other people's folders, so an empty entry does not mean this one. */
        if ((length || named) && !stat(each, &status) && S_ISREG(status.st_mode) &&
            !access(each, X_OK))
            return text_set(path, "%s", each);
        folders += length;
    } while (*folders++);
    return NULL;
}

struct error *objdump_find(enum architecture architecture, struct text_vector *tried, char **path)
{
    const char *chosen = getenv("RANKPROF_OBJDUMP");
    if (chosen && *chosen) {
        TRY(search_path(chosen, tried, path));
        return *path ? NULL
                     : error_new("RANKPROF_OBJDUMP names %s, which is no program: set it to GNU "
                                 "objdump's path, or unset it",
                                 chosen);
    }
    if (architecture != NATIVE)
        TRY(search_path(architectures[architecture].cross, tried, path));
    if (!*path)
        TRY(search_path("objdump", tried, path));
    return *path ? NULL
                 : error_new("objdump is not in PATH: install binutils or load its module, or name "
                             "the program in RANKPROF_OBJDUMP");
}

static void make_elf(const struct jobs *jobs, struct buffer *file)
{
    static const char names[] = "\0.text\0.shstrtab";
    size_t sections = jobs->count + 2, offset = sizeof(Elf64_Ehdr) + sections * sizeof(Elf64_Shdr);
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = architectures[jobs->items[0].listing->architecture].machine,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (Elf64_Half)sections,
        .e_shstrndx = 1,
    };
    Elf64_Shdr first[2] = {
        {0},
        {.sh_name = 7, .sh_type = SHT_STRTAB, .sh_offset = offset, .sh_size = sizeof names},
    };
    buffer_add(file, &header, sizeof header);
    buffer_add(file, first, sizeof first);
    offset += sizeof names;
    vector_for_each (job, jobs) {
        Elf64_Shdr section = {.sh_name = 1,
                              .sh_type = SHT_PROGBITS,
                              .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                              .sh_addr = job->listing->start,
                              .sh_offset = offset,
                              .sh_size = job->listing->end - job->listing->start};
        buffer_add(file, &section, sizeof section);
        offset += section.sh_size;
    }
    buffer_add(file, names, sizeof names);
    vector_for_each (job, jobs)
        buffer_add(file, job->bytes, job->listing->end - job->listing->start);
}

static struct error *make_input(const struct buffer *file, int *fd)
{
    if (file->failed)
        return error_no_memory();
    if ((*fd = memfd_create("code", MFD_CLOEXEC)) < 0 ||
        write(*fd, file->bytes, file->size) != (ssize_t)file->size)
        return error_from_errno("cannot hand it the code");
    return NULL;
}

static struct error *start(const char *path, int input, int output, pid_t *child)
{
    AUTO(text_vector) struct text_vector environment = {0};
    TRY(text_vector_push(&environment, "LC_ALL=C"));
    for (char **setting = environ; *setting; setting++)
        if (!text_starts_with(*setting, "LC_ALL="))
            TRY(text_vector_push(&environment, *setting));
    TRY(text_vector_push(&environment, NULL));

    char *arguments[] = {(char *)path, "-dzw", "--no-show-raw-insn", "/proc/self/fd/0", NULL};
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions))
        return error_no_memory();
    int sources[] = {input, output, output}, failure = 0;
    for (int fd = 0; fd < (int)COUNT_OF(sources) && !failure; fd++)
        failure = posix_spawn_file_actions_adddup2(&actions, sources[fd], fd);
    if (!failure)
        failure = posix_spawn(child, path, &actions, NULL, arguments, environment.items);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return failure ? error_from_errno("cannot start it") : NULL;
}

/* Ends it with a NUL. */
static struct error *read_output(int fd, size_t limit, struct buffer *output)
{
    for (ssize_t got = -1; got;) {
        uint8_t *room = buffer_room(output, 64 * KIB);
        if (!room)
            return error_no_memory();
        *room = '\0';
        if (output->size > limit)
            return error_new("it wrote more than any listing");
        if (!poll(&(struct pollfd){fd, POLLIN, 0}, 1, MOST_SILENCE_MS))
            return error_new("it wrote nothing for %d s", MOST_SILENCE_MS / 1000);
        if ((got = read(fd, room, 64 * KIB)) < 0 && errno != EINTR)
            return error_from_errno("cannot read its output");
        output->size += (size_t)MAX(got, 0);
    }
    return NULL;
}

static struct error *explain_failure(char *output, int status)
{
    /* Its complaint is the last thing that it writes. */
    size_t length = strlen(output);
    while (length && output[length - 1] == '\n')
        output[--length] = '\0';
    const char *line = strrchr(output, '\n') ? strrchr(output, '\n') + 1 : output;
    if (WIFSIGNALED(status))
        return error_new("it was ended by signal %d", WTERMSIG(status));
    return *line ? error_new("%.100s", line) : error_new("exit status %d", WEXITSTATUS(status));
}

static struct error *disassemble(const char *path, const struct jobs *jobs, struct text_pool *texts)
{
    AUTO(buffer) struct buffer file = {0};
    AUTO(buffer) struct buffer output = {0};
    AUTO_CLOSE int input = -1;
    make_elf(jobs, &file);
    TRY(make_input(&file, &input));
    int ends[2], status = 0;
    if (pipe2(ends, O_CLOEXEC))
        return error_from_errno("cannot make a pipe");
    AUTO_CLOSE int from_child = ends[0];
    pid_t child = 0;
    struct error *error = start(path, input, ends[1], &child);
    close(ends[1]);
    TRY(error);
    if ((error = read_output(from_child, MOST_OUTPUT_PER_BYTE * file.size, &output)))
        kill(child, SIGKILL);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    TRY(error);
    return status ? explain_failure((char *)output.bytes, status)
                  : transcript_read((char *)output.bytes, jobs, texts);
}

struct error *objdump_run(const char *path, const struct jobs *jobs, struct text_pool *texts)
{
    AUTO_ERROR struct error *error = disassemble(path, jobs, texts);
    if (!error)
        return NULL;
    enum architecture architecture = jobs->items[0].listing->architecture;
    return error_new("%s failed on %s code (%s): name a GNU objdump for it, such as %s, in "
                     "RANKPROF_OBJDUMP",
                     path, architectures[architecture].name, error->message,
                     architecture == NATIVE ? "/usr/bin/objdump"
                                            : architectures[architecture].cross);
}
