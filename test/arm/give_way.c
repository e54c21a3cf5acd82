/* Linked into a program, lets the recorder go first on the guest's one core. With equal turns, a
 * slow guest's recorder is still opening files when the ring overflows, and samples are lost. */
#include <sched.h>
#include <sys/resource.h>

__attribute__((constructor)) static void give_way(void)
{
    setpriority(PRIO_PROCESS, 0, 19);
    sched_yield();
}
