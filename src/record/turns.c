#include "record/turns.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/clock.h"

/* Waking, the signal and a last system call come on top. The first turn has the coldest caches. */
#define FIRST_TURN (100 * MICROSECOND)
#define TURN (120 * MICROSECOND)
#define BREAK (200 * MICROSECOND)

static struct {
    bool has_timer;
    timer_t timer;
    _Atomic uint64_t *foreign_ns;
    _Atomic uint64_t hurry_ns;
    _Atomic int news_fd;
    atomic_bool is_working, has_news;
} turns;

static void end_turn_in(uint64_t ns)
{
    timer_settime(turns.timer, 0, &(struct itimerspec){.it_value.tv_nsec = (long)ns}, NULL);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    const int saved = errno;
    const uint64_t now = clock_read(CLOCK_MONOTONIC);
    if (info->si_code != SI_TIMER) {
        *turns.foreign_ns = now;
    } else if (turns.is_working) {
        if (now < turns.hurry_ns)
            turns.has_news = ppoll(&(struct pollfd){turns.news_fd, POLLIN, 0}, 1,
                                   &(struct timespec){.tv_nsec = BREAK}, NULL) > 0;
        if (!turns.has_news)
            end_turn_in(TURN);
    }
    errno = saved;
}

void turns_init(_Atomic uint64_t *foreign_ns)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TURNS_SIGNAL};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    turns.foreign_ns = foreign_ns;
    if (sigaction(TURNS_SIGNAL, &action, NULL))
        return;
    turns.has_timer = !timer_create(CLOCK_MONOTONIC, &event, &turns.timer);
    sigaddset(&action.sa_mask, TURNS_SIGNAL);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

void turns_begin(int news_fd)
{
    turns.news_fd = news_fd;
    turns.hurry_ns = UINT64_MAX;
    turns.is_working = turns.has_timer;
    if (turns.is_working)
        end_turn_in(FIRST_TURN);
}

void turns_hurry_at(uint64_t ns)
{
    atomic_store_explicit(&turns.hurry_ns, ns, memory_order_relaxed);
}

bool turns_end(void)
{
    if (atomic_exchange(&turns.is_working, false))
        end_turn_in(0);
    return atomic_exchange(&turns.has_news, false);
}
