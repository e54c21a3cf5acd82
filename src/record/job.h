/* What the supervisor, the recorder and the program's process all need to know. */
#ifndef RANKPROF_RECORD_JOB_H
#define RANKPROF_RECORD_JOB_H

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>

#include "events/events.h"
#include "record/identity.h"
#include "record/preload.h"
#include "record/trace_request.h"

/* As with env(1). */
enum {
    STATUS_FAILED = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
};

/* Memory that the three share. */
struct job_board {
    _Atomic pid_t program;
    _Atomic uint64_t witnessed_ns[NSIG]; /* when the recorder last got each signal */
};

struct job {
    char **command;
    const char *output, *label;
    unsigned rate;
    struct event_set *events; /* the recorder tries them, and notes the outcome there */
    struct identity identity;
    struct trace_request trace;
    bool starts_paused;
    uint64_t delay_ns, duration_ns; /* 0 for none */
    struct preload preload;         /* the supervisor prepares what is wanted */

    /* Set by the supervisor. */
    pid_t supervisor;
    bool leads_group;
    struct job_board *board;
    sigset_t signal_mask; /* as we were started with, and so the program must be */
    bool ignores_sigchld;
};

#endif
