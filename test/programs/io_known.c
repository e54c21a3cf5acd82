/* File I/O of every kind that C offers, on files in the current folder. Each function tries one
 * thing, and the program fails if a call does not behave as it should. */
#define _GNU_SOURCE
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

#define MUST(condition) must(condition, __LINE__)

static char block[1 << 16];

static void must(int condition, int line)
{
    if (!condition) {
        fprintf(stderr, "line %d: %s\n", line, strerror(errno));
        _exit(1);
    }
}

static int create(const char *path)
{
    const int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    MUST(fd >= 0);
    return fd;
}

static void sizes(void)
{
    const int fd = create("sizes");
    for (ssize_t size = 100; size <= 10000; size += 100)
        MUST(write(fd, block, (size_t)size) == size); /* rising sizes */
    MUST(!fsync(fd) && !fdatasync(fd));               /* two syncs */
    struct stat status;
    MUST(!fstat(fd, &status) && !stat("sizes", &status) && !lstat(".//sizes", &status));
    MUST(!close(fd));
}

static void variants(void)
{
    const int fd = create("variants"), copy = create("copy");
    const struct iovec two[] = {{block, 10}, {block, 21}};
    volatile size_t unknown = 7; /* so that the fortified forms are called */
    MUST(writev(fd, two, 2) == 31 && pwrite(fd, block, 500, 31) == 500);
    MUST(pwritev(fd, two, 2, 0) == 31 && pwritev2(fd, two, 1, 0, 0) == 10);
    MUST(pread(fd, block, unknown, 0) == 7 && preadv(fd, two, 2, 0) == 31);
    MUST(!lseek(fd, 0, SEEK_SET) && read(fd, block, unknown) == 7 && readv(fd, two, 2) == 31);
    MUST(sendfile(copy, fd, &(off_t){0}, 200) == 200);
    MUST(copy_file_range(fd, &(off_t){0}, copy, NULL, 300, 0) == 300);
    struct aiocb request = {.aio_fildes = copy, .aio_buf = block, .aio_nbytes = 77};
    MUST(!aio_write(&request));
    while (aio_error(&request) == EINPROGRESS)
        aio_suspend(&(const struct aiocb *){&request}, 1, NULL);
    MUST(aio_return(&request) == 77 && !close(fd) && !close(copy));
}

static void streams(void)
{
    FILE *file = fopen("text", "w");
    for (int i = 0; i < 20000; i++)
        fprintf(file, "%d\n", i); /* fills the buffer */
    for (int i = 0; i < 10000; i++)
        putc_unlocked('x', file);
    MUST(fwrite(block, 1, sizeof block, file) == sizeof block);
    MUST(freopen("text", "r", file) != NULL);
    for (char line[16]; fgets(line, sizeof line, file);) /* drains the buffer */
        ;
    MUST(freopen("reopened", "w", file) && fputs("other", file) >= 0 && !fclose(file));
    file = fopen("wide", "w");
    MUST(fwprintf(file, L"%ls", L"wide text") == 9 && !fclose(file));
    MUST(fputs("left for exit to write", fopen("at-exit", "w")) >= 0);
}

static void descriptors(void)
{
    const int first = create("first"), second = create("second"), twin = dup(first);
    const int high = fcntl(first, F_DUPFD, 500);
    MUST(write(twin, block, 1) == 1 && write(high, block, 2) == 2);
    MUST(dup2(second, twin) == twin && write(twin, block, 4) == 4);
    MUST(dup3(second, high, 0) == high && write(high, block, 8) == 8);
    closefrom(first);
    /* These get the same numbers. */
    int pair[2];
    MUST(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair) && pair[0] == first);
    MUST(write(pair[0], block, 16) == 16 && read(pair[1], block, 16) == 16);
    MUST(!close(pair[0]) && !close(pair[1]));
    const int null = open("/dev/null", O_WRONLY);
    MUST(write(null, block, 32) == 32 && !close(null));
}

static void names(void)
{
    MUST(!mkdir("folder", 0700) && !chdir("folder"));
    const int inner = create("first"), odd = create("../a \"b\"\n<c>=\xff");
    MUST(!chdir("..") && write(inner, block, 64) == 64 && write(odd, block, 3) == 3);
    const int gone = create("gone");
    MUST(!unlink("gone") && write(dup(gone), block, 128) == 128);
    char deep[1500] = "folder";
    for (int level = 0; level < 6; level++) {
        sprintf(deep + strlen(deep), "/%0200d", level);
        MUST(level == 5 || !mkdir(deep, 0700));
    }
    MUST(write(create(deep), block, 5) == 5);
    MUST(mmap(NULL, 64, PROT_READ, MAP_SHARED, inner, 0) != MAP_FAILED);
}

static void failures(void)
{
    const int fd = open("sizes", O_RDONLY);
    MUST(write(fd, block, 1) < 0 && errno == EBADF); /* fails */
    MUST(open("absent", O_RDONLY) < 0 && errno == ENOENT);
    const char *volatile wild = (const char *)8;
    MUST(open(wild, O_RDONLY) < 0 && errno == EFAULT);
    errno = EDOM;
    MUST(read(dup(fd), block, 9) == 9 && !access("sizes", R_OK) && errno == EDOM);
}

static void *in_thread(void *fd)
{
    for (int i = 0; i < 500; i++)
        MUST(write(*(int *)fd, block, 40) == 40); /* by each thread */
    return NULL;
}

static int signalled_fd;

static void on_signal(int number)
{
    (void)number;
    const int saved = errno;
    if (write(signalled_fd, block, 6) != 6)
        _exit(2);
    errno = saved;
}

static void threads(void)
{
    int fd = create("threads");
    pthread_t team[4];
    signalled_fd = create("signals");
    signal(SIGUSR1, on_signal);
    for (int i = 0; i < 4; i++)
        MUST(!pthread_create(&team[i], NULL, in_thread, &fd));
    for (int i = 0; i < 10; i++)
        raise(SIGUSR1);
    for (int i = 0; i < 4; i++)
        pthread_join(team[i], NULL);
}

static void children(const char *self)
{
    const int fd = create("parent"), other = create("child");
    int status;
    MUST(write(fd, block, 1) == 1);
    if (!fork())
        _exit(write(fd, block, 10) != 10);
    MUST(wait(&status) > 0 && !status);
    /* NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork): as Python starts programs */
    if (!vfork()) {
        dup2(other, fd);
        dup2(other, STDOUT_FILENO);
        if (write(fd, block, 100) == 100)
            execl(self, self, "child", NULL);
        _exit(1);
    }
    /* NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */
    MUST(wait(&status) > 0 && !status && write(fd, block, 1000) == 1000);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return puts("inherited") < 0;
    sizes();
    variants();
    descriptors();
    names();
    failures();
    threads();
    children(argv[0]);
    streams();
    puts("done");
    return 0;
}
