/* The MPI calls of one rank, as the probe counted them. A part of `struct rank`. */
#ifndef RANKPROF_FORMAT_RANK_MPI_H
#define RANKPROF_FORMAT_RANK_MPI_H

#include "base/text.h"
#include "format/mpi_kinds.h"

/* A reader takes a value that it does not know for RANK_PROBE_ABSENT. */
enum rank_probe {
    RANK_PROBE_ABSENT,      /* recorded by a release that had none */
    RANK_PROBE_OFF,         /* --no-mpi */
    RANK_PROBE_FAILED,      /* could not be set up; `detail` says why, and the fix */
    RANK_PROBE_NOT_LOADED,  /* a static program, or a script that drops LD_PRELOAD */
    RANK_PROBE_IDLE,        /* loaded, and no call came to it: no MPI, or one linked statically */
    RANK_PROBE_UNKNOWN_ABI, /* `detail` names the library */
    RANK_PROBE_COUNTED,     /* `detail` is the library's version */
    RANK_PROBE_COUNT,
};

struct rank_site {
    char *function; /* as in C, such as "MPI_Send" or "MPI_Send_c", for Fortran's calls too */
    uint32_t kind;  /* enum call_kind */
    uint32_t frame; /* of the call; the unknown frame for all beyond a full table */
};

/* One thread's calls at one site. A call that is under way counts, with its time so far. */
struct rank_calls {
    uint32_t site;
    uint64_t calls, ns, min_ns, max_ns;
    uint64_t bytes_sent, bytes_received;
};

struct rank_traffic {
    uint32_t kind; /* enum traffic_kind among sizes, enum flow among peers */
    int32_t key;   /* the size class; or the world rank, or PEER_OTHER */
    uint64_t messages, bytes;
};

enum rank_whereabouts {
    RANK_BEFORE_MPI, /* it has made no call */
    RANK_IN_CALL,    /* at `site`, since `since_ns` */
    RANK_POLLING,    /* its tests, the last at `site`, have found nothing since `since_ns` */
    RANK_AFTER_CALL, /* the call at `site` returned at `since_ns` */
    RANK_WHEREABOUTS_COUNT,
};

DEFINE_VECTOR(rank_sites, struct rank_site);
DEFINE_VECTOR(rank_call_list, struct rank_calls);
DEFINE_VECTOR(rank_traffic_list, struct rank_traffic);
DEFINE_VECTOR(rank_awaited, struct awaited);

/* Where a thread was at its `end_ns`: at the checkpoint, or when it ended. */
struct rank_position {
    uint32_t whereabouts; /* enum rank_whereabouts */
    uint32_t site;
    uint32_t node; /* of its last sample or look; the root if there is none */
    uint64_t since_ns;
    uint64_t awaited_count; /* can exceed the list's */
    struct rank_awaited awaited;
};

/* In each list a key occurs once. Calls of threads that were never followed are their process's
 * first thread's. */
struct rank_thread_mpi {
    struct rank_call_list calls;
    struct rank_traffic_list sizes, peers;
    struct rank_position position;
};

/* One that was alive at the last save. Its members are the ranks that have its id. */
struct rank_communicator {
    uint64_t id;
    uint64_t size;        /* of both groups, in an intercommunicator */
    uint64_t collectives; /* that this rank had entered */
};
DEFINE_VECTOR(rank_communicators, struct rank_communicator);

struct rank_mpi {
    uint64_t probe;                  /* enum rank_probe */
    uint64_t world_rank, world_size; /* by MPI itself; the size is 0 if not known */
    uint64_t paused;                 /* 1 if MPI_Pcontrol left calls out */
    uint64_t finalized;              /* 1 once MPI_Finalize has returned */
    uint64_t uncounted_calls;        /* of threads beyond the limit */
    uint64_t unmeasured_calls;       /* counted, but their bytes are missing */
    uint64_t open_receives;          /* non-blocking ones that are under way, at most */
    char *detail;                    /* can be NULL with RANK_PROBE_ABSENT */
    struct rank_sites sites;
    struct rank_communicators communicators;
};

void rank_mpi_deinit(struct rank_mpi *mpi);
void rank_thread_mpi_deinit(struct rank_thread_mpi *mpi);

/* Sorts its lists, and adds up the rows that have one key. */
void rank_thread_mpi_merge(struct rank_thread_mpi *mpi);

#endif
