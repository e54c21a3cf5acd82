#ifndef RANKPROF_PROBE_AT_FORK_H
#define RANKPROF_PROBE_AT_FORK_H

/* What pthread_atfork calls, which is in no shared library. */
__attribute__((weak)) int register_at_fork(void (*before)(void), void (*parent)(void),
                                           void (*child)(void),
                                           void *module) __asm__("__register_atfork");

#endif
