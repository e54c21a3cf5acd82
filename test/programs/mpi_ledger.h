/*
 * For MPI test programs: each call stands beside the bytes that it moves by the standard. A rank
 * adds them up, and leaves them in the file "ledger.RANK".
 */
#ifndef MPI_LEDGER_H
#define MPI_LEDGER_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
/* Bytes that the standard leaves open. */
#define OPEN (-1)

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);              \
            PMPI_Abort(WORLD, 1);                                                                  \
        }                                                                                          \
    } while (0)

/* The bytes are worked out after the call, so they can depend on what it found. */
#define CALL(sent, received, function, ...)                                                        \
    (outcome = function(__VA_ARGS__), note_call(__func__, #function, __LINE__, sent, received))

#define PLAIN(function, ...) CALL(0, 0, function, __VA_ARGS__)
#define RECEIVE(bytes, function, ...) CALL(0, bytes, function, __VA_ARGS__)

/* A call that starts one message to a world rank. */
#define SEND(to, bytes, function, ...)                                                             \
    (CALL(bytes, 0, function, __VA_ARGS__), note("message", to, bytes))

struct entry {
    const char *caller, *function;
    int line;
    long calls, sent, received;
};

static struct entry entries[1000];
static FILE *ledger;
static int rank, outcome;

static inline void note_call(const char *caller, const char *function, int line, long sent,
                             long received)
{
    struct entry *entry = entries;
    while (entry->calls && (entry->line != line || strcmp(entry->function, function) != 0))
        entry++;
    entry->caller = caller;
    entry->function = function;
    entry->line = line;
    entry->calls++;
    entry->sent += sent;
    entry->received += received;
}

/* A "message", a "put" or a "get". */
static inline void note(const char *flow, int world_rank, long bytes)
{
    fprintf(ledger, "%s %d %ld\n", flow, world_rank, bytes);
}

static inline void ledger_open(int ranks)
{
    char name[32];
    int size;
    PMPI_Comm_rank(WORLD, &rank);
    PMPI_Comm_size(WORLD, &size);
    REQUIRE(size == ranks);
    snprintf(name, sizeof name, "ledger.%d", rank);
    REQUIRE(ledger = fopen(name, "w"));
}

static inline int ledger_close(void)
{
    for (const struct entry *e = entries; e->calls; e++)
        fprintf(ledger, "call %s %s %d %ld %ld %ld\n", e->caller, e->function, e->line, e->calls,
                e->sent, e->received);
    return fclose(ledger) != 0;
}

#endif
