/* What each live request stands for. The table is the process's, since any thread may wait. */
#ifndef RANKPROF_PROBE_REQUESTS_H
#define RANKPROF_PROBE_REQUESTS_H

#include "probe/communicators.h"
#include "probe/handles.h"

/* A request with no bytes to come serves only to say what a rank waits for. Such requests are
 * noted only while the table has fewer entries than this, to keep it small. */
#define REQUESTS_OPTIONAL 2048

enum request_flag {
    REQUEST_RECEIVES = 1, /* its status has bytes */
    REQUEST_READS = 2,    /* likewise, from a file */
    REQUEST_PERSISTENT = 4,
    REQUEST_INACTIVE = 8,
    REQUEST_CANCELLED = 16,
    REQUEST_UNRELIABLE = 32, /* its status may not have been filled in */
};

struct request {
    union {
        struct {
            int32_t peer, tag;
        };
        uint64_t sequence;
    };
    uint16_t communicator, generation;
    uint8_t awaited; /* enum awaited_kind */
    uint8_t flags;
};

/* What each start of a persistent request moves. */
struct request_load {
    uint64_t sent, received;
    bool is_message, is_collective;
};

struct requests {
    struct handles handles;
    struct request entries[HANDLES_MAX + 1];
    struct request_load loads[HANDLES_MAX + 1];
};

extern INTERNAL struct requests requests;

static inline struct request request_on(const struct communicator *communicator,
                                        enum awaited_kind kind)
{
    return (struct request){.communicator = communicator ? communicator->number : 0,
                            .generation = communicator ? communicator->generation : 0,
                            .awaited = (uint8_t)kind};
}

/* A sequence of 0 is that of a communicator that was not known. */
static inline struct request request_for_collective(const struct communicator *communicator,
                                                    uint64_t sequence)
{
    struct request request =
        request_on(communicator, sequence ? AWAITED_COLLECTIVE : AWAITED_UNKNOWN);
    request.sequence = sequence;
    return request;
}

/* Notes the request that the call has made. A persistent one comes with its load. */
void requests_add(const struct call *call, struct request request, const struct request_load *load);

/* Says that the call waits for the request of this number, which can be 0. Needs the lock. */
void requests_await(const struct call *call, uint16_t number);

/* Lists again what an abandoned call held. */
void requests_put_back(struct call *call);

#endif
