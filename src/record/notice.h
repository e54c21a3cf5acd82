/* Messages on stderr. Ranks tend to meet the same trouble together, and it is said once. */
#ifndef RANKPROF_RECORD_NOTICE_H
#define RANKPROF_RECORD_NOTICE_H

#include "base/text.h"
#include "record/identity.h"

enum topic {
    TOPIC_FOLDER,
    TOPIC_WRITE,
    TOPIC_COPY,
    TOPIC_SAMPLING,
    TOPIC_THREADS,
    TOPIC_RATE,
    TOPIC_MEMORY_ACCESS,
    TOPIC_ACCOUNTS,
    TOPIC_PROCESS_LIMIT,
    TOPIC_TREE_LIMIT,
    TOPIC_ORDER,
    TOPIC_STOPPED,
    TOPIC_EVENTS,
    TOPIC_IDLE_EVENTS,
    TOPIC_THREAD_EVENTS,
    TOPIC_PROBE,
    TOPIC_TRACE,
    TOPIC_TRACE_LIMIT,
    TOPIC_PATHS,
    TOPIC_REGIONS,
    TOPIC_PAUSES,
};

struct notices {
    const struct identity *identity;
    const char *folder;        /* the launch's, once there is one */
    struct text_vector *notes; /* where the profile keeps them, or NULL */
    unsigned raised;           /* bits by topic */
};

/* Once per topic: noted in this rank's profile, and printed unless another rank has. */
PRINTF_LIKE(3, 4)
void notice_warn(struct notices *notices, enum topic topic, const char *format, ...);

/* Why the program will not start: printed once per host. Takes up to a second under a launcher. */
PRINTF_LIKE(2, 3) void notice_fatal(const struct identity *identity, const char *format, ...);

PRINTF_LIKE(1, 2) void notice_print(const char *format, ...);

#endif
