/* Each marked line writes a number of bytes of its own, in a way that makes its path hard to get.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "probe_paths_library.h"

#define THREADS 48
#define CHILDREN 10

static atomic_int alarms, sink;
static pthread_barrier_t start;

static void on_coroutine(void)
{
    put(8); /* coroutine */
    sink++;
}

static void obstacles(void)
{
    put_deep(1, 900);              /* deep */
    put_deep(2, 3000);             /* too deep */
    put_below_array(3, 5 << 20);   /* large frame */
    put_in_handler(4, 0);          /* same stack */
    put_in_handler(5, SA_ONSTACK); /* other stack */
    put_by_register(6);            /* by register */
    put_past_bad_cfi(7);           /* bad CFI */
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){malloc(32768), 0, 32768};
    inner.uc_link = &outer;
    makecontext(&inner, on_coroutine, 0);
    swapcontext(&outer, &inner);
}

static void on_alarm(int number)
{
    (void)number;
    put(9); /* in alarm */
    alarms++;
}

static void interruptions(void)
{
    long rounds = 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    for (; alarms < 200; rounds++)
        put_deep(10, 300); /* interrupted */
    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("alarms %d\nrounds %ld\n", alarms, rounds);
}

static void *in_thread(void *unused)
{
    pthread_barrier_wait(&start);
    for (int i = 0; i < 100; i++)
        put_deep(11, i); /* many threads */
    return unused;
}

/* The children are forked while the threads are learning their paths. */
static void crowd(char *self)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, in_thread, NULL);
    pthread_barrier_wait(&start);
    for (int i = 0; i < CHILDREN; i++) {
        if (fork())
            continue;
        put(12); /* before exec */
        execl(self, self, "child", NULL);
        _exit(1);
    }
    while (wait(NULL) > 0)
        continue;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *use_plugin(const char *path)
{
    void *library = dlopen(path, RTLD_NOW), *address = dlsym(library, "plugin");
    sink += ((int (*)(void))address)();
    dlclose(library);
    return address;
}

static void plugins(void)
{
    int moved = 0;
    for (int i = 0; i < 5; i++) {
        void *first = use_plugin("./first.so");
        moved += use_plugin("./second.so") != first;
    }
    printf("moved %d\n", moved);
}

static char state_of(pid_t pid)
{
    char path[32], state = 'T';
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "r");
    if (file && fscanf(file, "%*d %*s %c", &state) != 1)
        state = 'T';
    if (file)
        fclose(file);
    return state;
}

static void without_recorder(int signal_number)
{
    const pid_t recorder = getppid();
    state_of(recorder);
    kill(recorder, signal_number);
    while (!strchr("TZ", state_of(recorder)))
        usleep(1000);
    for (int i = 0; i < 200; i++)
        put_deep(14, i); /* unanswered */
    if (signal_number != SIGSTOP)
        return;
    kill(recorder, SIGCONT);
    while (state_of(recorder) != 'S') /* it has caught up */
        usleep(1000);
    for (int i = 0; i < 40; i++) {
        usleep(10000);
        put(15); /* answered again */
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    paths_fd = open("data", O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (!strcmp(mode, "child")) {
        put(13); /* then killed */
        raise(SIGKILL);
    } else if (!strcmp(mode, "plugins")) {
        plugins();
    } else if (!strcmp(mode, "stop") || !strcmp(mode, "kill")) {
        without_recorder(*mode == 's' ? SIGSTOP : SIGKILL);
    } else {
        obstacles();
        interruptions();
        crowd(argv[0]);
        plugins();
        put_in_team(16); /* first team */
        put_in_team(17); /* second team */
    }
    return 0;
}
