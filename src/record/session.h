/* A recording together with its files: set up, moved on, saved and closed. */
#ifndef RANKPROF_RECORD_SESSION_H
#define RANKPROF_RECORD_SESSION_H

#include <sys/resource.h>

#include "record/archive.h"
#include "record/checkpoints.h"
#include "record/job.h"
#include "record/recording.h"
#include "record/store.h"

/* Trouble never stops the program. It is warned of, and costs a part of the profile or all of it.
 */
struct session {
    const struct job *job;
    struct notices notices;
    struct store store;
    struct archive archive;
    size_t modules_archived;
    struct recording *recording; /* NULL if nothing is, or is no longer, being recorded */
    struct checkpoints checkpoints;
    uint64_t next_look_ns, next_step_ns;
    uint64_t busy_before_ns; /* of our CPUs, at the program's start */
    uint64_t random;
};

/* Before the program's exec. The session must not move afterwards. */
void session_open(struct session *session, const struct job *job, pid_t program);

/* After it. Says what there is to say about this run. */
void session_begin(struct session *session);

/* Does what is due, and returns how long it can now be left alone unless a ring wakes us. */
uint64_t session_step(struct session *session);

/* A signal often comes shortly before a SIGKILL. */
void session_save_soon(struct session *session);

/* Leaves the recording for the end of the process to free, which is quicker. */
void session_close(struct session *session, const siginfo_t *ending, const struct rusage *usage);

/* For a program that could not be executed: leaves no trace. */
void session_discard(struct session *session);

#endif
