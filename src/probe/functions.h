/* What the generated wrappers and the engine know of each other. See functions.txt. */
#ifndef RANKPROF_PROBE_FUNCTIONS_H
#define RANKPROF_PROBE_FUNCTIONS_H

#include <stdint.h>

#include "probe/shared.h"

#define EXPORTED __attribute__((visibility("default")))
#define INTERNAL __attribute__((visibility("hidden"))) /* spares a variable its GOT entry */

#define RARE __attribute__((cold))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define MAX_WRAPPERS 2048

/* Every argument of MPI travels in one of these. The upper half of an int's is undefined. */
typedef uintptr_t word;

/* Both machines pass such arguments alike to variadic and to ordinary functions. */
typedef int mpi_function(word, ...);

/* S is for what is sent or written, and R for what is received or read. */
enum role {
    ROLE_SBUF, /* a buffer that can be MPI_IN_PLACE */
    ROLE_SCOUNT,
    ROLE_SCOUNTS,
    ROLE_STYPE,
    ROLE_STYPES,
    ROLE_RBUF,
    ROLE_RCOUNT,
    ROLE_RCOUNTS,
    ROLE_RTYPE,
    ROLE_RTYPES,
    ROLE_PARTITIONS,
    ROLE_DEST,
    ROLE_STAG,
    ROLE_SOURCE,
    ROLE_RTAG,
    ROLE_MATCHED, /* the message of a matched probe */
    ROLE_ROOT,
    ROLE_OP,
    ROLE_COMPARED,
    ROLE_COMM,
    ROLE_WIN,
    ROLE_FILE,
    ROLE_NEWCOMM, /* the new and the old are passed by address */
    ROLE_NEWWIN,
    ROLE_NEWFILE,
    ROLE_OLDCOMM,
    ROLE_OLDWIN,
    ROLE_OLDFILE,
    ROLE_LENGTH,  /* of the array of requests */
    ROLE_REQUEST, /* the address of one, or of that array */
    ROLE_PEEKED,  /* a request by value */
    ROLE_STATUS,
    ROLE_FLAG,
    ROLE_INDEX,
    ROLE_OUTCOUNT,
    ROLE_LEVEL,
    ROLE_COUNT,
};

enum shape {
    SHAPE_PLAIN,
    SHAPE_INIT,
    SHAPE_SESSION,
    SHAPE_FINALIZE,
    SHAPE_CONTROL,
    SHAPE_PROBE,
    SHAPE_PEEK,
    SHAPE_FREE_REQUEST,
    SHAPE_CANCEL,
    SHAPE_COPY,     /* makes a communicator, window or file with the ranks of a communicator */
    SHAPE_DERIVE,   /* makes communicators, with all of a parent's members taking part */
    SHAPE_ASSEMBLE, /* makes one whose members have no such parent in common */
    SHAPE_RELEASE,
    SHAPE_BARRIER,
    SHAPE_MESSAGE, /* this and all below have bytes */
    SHAPE_START,
    SHAPE_COMPLETE,
    SHAPE_ACCESS,
    SHAPE_READ,
    SHAPE_WRITE,
    SHAPE_BCAST,
    SHAPE_REDUCE,
    SHAPE_ALLREDUCE,
    SHAPE_SCAN,
    SHAPE_EXSCAN,
    SHAPE_REDUCE_SCATTER,
    SHAPE_GATHER,
    SHAPE_SCATTER,
    SHAPE_ALLGATHER,
    SHAPE_ALLTOALL,
    SHAPE_NEIGHBOR_ALLGATHER,
    SHAPE_NEIGHBOR_ALLTOALL,
};

enum trait {
    TRAIT_LARGE = 1, /* its counts have 64 bits */
    TRAIT_PERSISTENT = 2,
    TRAIT_POLLS = 4,
    TRAIT_TOGETHER = 8, /* all members call it, though its kind is not CALL_COLLECTIVE */
};

struct function {
    uint8_t kind, shape, traits, word_count;
    uint8_t place[ROLE_COUNT]; /* among the arguments, from 1; 0 if it has no such argument */
    char name[PROBE_NAME_SIZE];
};

enum binding {
    BINDING_C,
    BINDING_PROFILING, /* PMPI_ */
    BINDING_FORTRAN,
};

/* These tables hold no pointers, so that the loader need not touch them. */
struct wrapper {
    uint16_t function;
    uint8_t binding, word_count;
    char name[48];
};

extern INTERNAL const struct function functions[];
extern INTERNAL const size_t function_count;
extern INTERNAL const struct wrapper wrappers[]; /* in the order of their names */
extern INTERNAL const size_t wrapper_count;

/* By wrapper: the wrapper itself, and the function that it calls, set before it is put to use. */
extern INTERNAL mpi_function *const wrapper_code[];
extern INTERNAL _Atomic word wrapper_targets[MAX_WRAPPERS];

/* What a wrapper calls, with its number. `frame` is the wrapper's frame record. */
typedef int wrapper_body(unsigned number, word *words, word caller, const word *frame);
INTERNAL wrapper_body probe_call, probe_fortran;

#endif
