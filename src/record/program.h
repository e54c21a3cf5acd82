/* Starts the user's program just as it would have started without us. */
#ifndef RANKPROF_RECORD_PROGRAM_H
#define RANKPROF_RECORD_PROGRAM_H

#include "base/error.h"
#include "record/job.h"

struct program {
    pid_t pid;
    int channel;
};

/* The new process puts its id on the board, closes `ready_fd`, and waits to be released. If we die
 * first it goes ahead by itself. */
MUST_USE struct error *program_fork(struct program *program, const struct job *job, int ready_fd);

/* Lets it exec. Returns 0 once it has, or errno. */
int program_release(struct program *program);

/* Returns only on failure, with errno. */
int program_exec(const struct job *job);

/* Tells the user why exec failed, and returns the exit status for that. */
int program_explain(const struct job *job, int errnum);

/* Whether it has left the process group that it would have led without us. To timeout(1), which
 * does that, the call that it leaves by would have changed nothing. */
bool program_left_group(const struct job *job);

/* Lets go of inherited descriptors, so that their other ends see the program close them. Keeps
 * stderr and the launcher's PMI socket, whose closing would end the job before its time. */
void program_disown_descriptors(void);

#endif
