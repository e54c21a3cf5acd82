/* Counts the SIGTERMs that come within 0.4 s of the first. */
#include <signal.h>

#include "work.h"

static volatile sig_atomic_t received;

static void count(int number)
{
    (void)number;
    received++;
}

int main(void)
{
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = count}, NULL);
    tell("ready", 1);
    while (!received)
        usleep(1000);
    for (double until = wall_s() + 0.4; wall_s() < until;)
        usleep(1000);
    tell("received", received);
    return 0;
}
