/* Which rank of which launch we are, found without talking to the other ranks. */
#ifndef RANKPROF_RECORD_IDENTITY_H
#define RANKPROF_RECORD_IDENTITY_H

#include <stdbool.h>

struct identity {
    const char *launcher; /* "none" without one */
    bool launched;
    unsigned rank;
    unsigned ranks;       /* 0 if the launcher does not say */
    unsigned local_ranks; /* on this host; an estimate if the launcher does not say */
    char launch[96];      /* the same on all ranks, and fit to name a folder */
};

/* From the environment and, where that has no launch id, from our ancestors. */
void identity_detect(struct identity *identity);

/* Whether the launcher's variables came through another process, such as a script or a shell. */
bool identity_is_inherited(void);

/* Whether a program starts MPI jobs, and so belongs before prof-run and not after it. */
bool identity_is_launcher(const char *program);

#endif
