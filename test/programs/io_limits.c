/* I/O at the edges of what is recorded. The argument picks which. */
#include <fcntl.h>
#include <pthread.h>
#include <rankprof.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static sigjmp_buf way_out;

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void compute(double length)
{
    for (const double start = seconds(CLOCK_THREAD_CPUTIME_ID);
         seconds(CLOCK_THREAD_CPUTIME_ID) < start + length;)
        for (volatile int i = 0; i < 100000; i++)
            ;
}

static void put(const char *path)
{
    const int fd = creat(path, 0600);
    if (write(fd, "abc", 3) != 3 || close(fd))
        exit(1);
}

/* One file under ever new names, which is quicker than making them. */
static void many(int count)
{
    char name[32] = "step.0", next[32];
    for (int i = 1; i <= count; i++) {
        const int fd = open(name, O_WRONLY | O_CREAT, 0600);
        sprintf(next, "step.%d", i);
        if (write(fd, "abc", 3) != 3 || close(fd) || rename(name, next))
            exit(1);
        memcpy(name, next, sizeof name);
    }
}

static void jump(int number)
{
    siglongjmp(way_out, number);
}

/* To open a FIFO that nobody writes to hangs as a file system can. */
static void hang(void)
{
    put("before");
    mkfifo("fifo", 0600);
    puts("hanging 1");
    fflush(stdout);
    open("fifo", O_RDONLY); /* hangs */
}

/* Signals the first thread once it sleeps in its call. */
static void *break_in(void *first)
{
    for (char text[16] = ""; strtol(text, NULL, 10) != SYS_openat; usleep(1000)) {
        const int fd = open("/proc/self/syscall", O_RDONLY);
        if (read(fd, text, sizeof text - 1) <= 0 || close(fd))
            exit(1);
    }
    pthread_kill(*(pthread_t *)first, SIGALRM);
    return NULL;
}

static void leave_by_jump(void)
{
    static pthread_t self, other;
    self = pthread_self();
    signal(SIGALRM, jump);
    mkfifo("fifo", 0600);
    if (!sigsetjmp(way_out, 1)) {
        pthread_create(&other, NULL, break_in, &self);
        open("fifo", O_RDONLY);
    }
    compute(0.15);
}

/* Its reader is slow. Then it waits as long for a pipe, which is no I/O. */
static void wait_for_input(void)
{
    char byte;
    put("early");
    const double start = seconds(CLOCK_MONOTONIC);
    puts("reading 1");
    fflush(stdout);
    if (read(STDIN_FILENO, &byte, 1) != 1)
        exit(1);
    const double input_s = seconds(CLOCK_MONOTONIC) - start;
    int ends[2];
    if (pipe(ends))
        exit(1);
    if (!fork()) {
        usleep(300000);
        _exit(write(ends[1], "", 1) != 1);
    }
    if (read(ends[0], &byte, 1) != 1)
        exit(1);
    compute(0.06);
    put("late");
    printf("input_s %f\n", input_s);
}

static void in_regions(void)
{
    put("outside");
    rankprof_begin("output");
    put("inside");
    rankprof_end("output");
    rankprof_pause();
    const int fd = creat("across", 0600);
    put("paused");
    const ssize_t unseen = write(fd, "12345", 5);
    rankprof_resume();
    exit(unseen + write(fd, "67", 2) != 7);
}

static void *write_for_ever(void *fd)
{
    while (pwrite(*(int *)fd, "a", 1, 0) == 1)
        ;
    exit(1);
}

static volatile sig_atomic_t interruptions;

static void interrupt(int number)
{
    (void)number;
    const int fd = open("handler", O_WRONLY | O_CREAT, 0600);
    if (write(fd, "a", 1) != 1 || close(fd))
        _exit(1);
    interruptions++;
}

/* Signals and a cancellation, which strike anywhere in the probe. */
static void disturb(void)
{
    int fd = creat("busy", 0600);
    pthread_t thread;
    signal(SIGUSR1, interrupt);
    pthread_create(&thread, NULL, write_for_ever, &fd);
    for (int sent = 0; sent < 100; sent++)
        for (pthread_kill(thread, SIGUSR1); interruptions == sent;)
            usleep(50);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    if (argc > 2)
        many((int)strtol(argv[2], NULL, 10));
    else if (!strcmp(argv[1], "hang"))
        hang();
    else if (!strcmp(argv[1], "jump"))
        leave_by_jump();
    else if (!strcmp(argv[1], "input"))
        wait_for_input();
    else if (!strcmp(argv[1], "regions"))
        in_regions();
    else if (!strcmp(argv[1], "disturb"))
        disturb();
    else if (!strcmp(argv[1], "reopen"))
        for (int i = 0; i < 20000; i++)
            close(open(argv[0], O_RDONLY));
    else
        compute(0.25);
    return 0;
}
