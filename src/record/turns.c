#include "record/turns.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/clock.h"

/* The switches in and out come on top, and so does the way to the next check. */
#define TURN (90 * MICROSECOND)
#define COLD_WAKING (20 * MICROSECOND)
#define SIGNAL_DELAY (15 * MICROSECOND)
#define BREAK (200 * MICROSECOND)

enum pacing {
    NO_BREAKS,
    BY_CHECKS,
    BY_TIMER,
};

static struct {
    bool has_timer, forgo;
    timer_t timer;
    _Atomic uint64_t *foreign_ns;
    _Atomic uint64_t hurry_ns, over_ns;
    _Atomic int news_fd;
    _Atomic enum pacing pacing;
    atomic_bool has_news;
} turns;

static void set_timer(uint64_t ns)
{
    timer_settime(turns.timer, 0, &(struct itimerspec){.it_value.tv_nsec = (long)ns}, NULL);
}

static void take_break(uint64_t now)
{
    const int saved = errno;
    if (now < turns.hurry_ns && ppoll(&(struct pollfd){turns.news_fd, POLLIN, 0}, 1,
                                      &(struct timespec){.tv_nsec = BREAK}, NULL) > 0) {
        turns.has_news = true;
        turns.pacing = NO_BREAKS;
    }
    /* On an emulator, handling the signal can take the whole of each turn. */
    if (turns.pacing == BY_TIMER && now >= turns.hurry_ns)
        turns.pacing = BY_CHECKS;
    if (turns.pacing == BY_TIMER)
        set_timer(TURN - SIGNAL_DELAY);
    else
        turns.over_ns = clock_read(CLOCK_MONOTONIC) + TURN;
    errno = saved;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    const uint64_t now = clock_read(CLOCK_MONOTONIC);
    if (info->si_code != SI_TIMER)
        *turns.foreign_ns = now;
    else if (turns.pacing == BY_TIMER)
        take_break(now);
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
    turns.over_ns = clock_read(CLOCK_MONOTONIC) + TURN - COLD_WAKING;
    turns.pacing = turns.forgo ? NO_BREAKS : BY_CHECKS;
}

void turns_forgo(bool forgo)
{
    turns.forgo = forgo;
}

void turns_hurry_at(uint64_t ns)
{
    atomic_store_explicit(&turns.hurry_ns, ns, memory_order_relaxed);
}

void turns_check(void)
{
    if (turns.pacing != BY_CHECKS)
        return;
    const uint64_t now = clock_read(CLOCK_MONOTONIC);
    if (now >= turns.over_ns)
        take_break(now);
}

void turns_enforce(void)
{
    turns_check();
    if (turns.pacing != BY_CHECKS || !turns.has_timer)
        return;
    turns.pacing = BY_TIMER;
    set_timer(1 + subtract_or_zero(turns.over_ns - SIGNAL_DELAY, clock_read(CLOCK_MONOTONIC)));
}

bool turns_end(void)
{
    if (atomic_exchange(&turns.pacing, NO_BREAKS) == BY_TIMER)
        set_timer(0);
    return atomic_exchange(&turns.has_news, false);
}
