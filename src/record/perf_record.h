/* The records that a sampler's ring holds. They point into the ring. */
#ifndef RANKPROF_RECORD_PERF_RECORD_H
#define RANKPROF_RECORD_PERF_RECORD_H

#include <sys/types.h>

#include "base/cursor.h"
#include "unwind/rule.h"

struct sample {
    uint64_t id, count, enabled_ns; /* of the event that took it */
    bool in_kernel;
    bool exact; /* its PC is the cause's, and can be some instructions older than its stack */
    struct registers registers; /* of user mode; none are known if the thread has no such state */
    struct cursor stack;
};

enum perf_record_kind {
    RECORD_OTHER,
    RECORD_SAMPLE,
    RECORD_MAP,
    RECORD_EXEC,
    RECORD_START, /* of another thread or process */
    RECORD_END,
    RECORD_LOST, /* records were dropped */
    RECORD_THROTTLE,
};

struct perf_record {
    enum perf_record_kind kind;
    union {
        struct sample sample;
        struct {
            uint64_t start, size, offset, inode;
            const char *name;
        } map;
        struct {
            pid_t pid, tid;
        } started;
        struct {
            uint64_t id;
            bool begins;
        } throttle;
    };
};

void perf_record_parse(struct cursor bytes, struct perf_record *record);

#endif
