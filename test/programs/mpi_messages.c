/* Point-to-point calls of every kind between two ranks. Receives offer more room than is filled. */
#include "mpi_ledger.h"

enum {
    ROOM = 1000,
    MANY = 3000,
};

static int out[ROOM], in[4][ROOM], peer;

static void blocking(void)
{
    static char attached[4 * ROOM + MPI_BSEND_OVERHEAD];
    MPI_Status status;
    MPI_Request ready;
    int count;
    if (rank == 0) {
        void *detached;
        SEND(1, 40, MPI_Send, out, 10, MPI_INT, 1, 1, WORLD);
        SEND(1, 88, MPI_Ssend, out, 11, MPI_DOUBLE, 1, 2, WORLD);
        MPI_Buffer_attach(attached, sizeof attached);
        SEND(1, 12, MPI_Bsend, out, 12, MPI_CHAR, 1, 3, WORLD);
        MPI_Buffer_detach(&detached, &count);
        SEND(1, 0, MPI_Send, NULL, 0, MPI_INT, 1, 4, WORLD);
        PLAIN(MPI_Barrier, WORLD);
        SEND(1, 52, MPI_Rsend, out, 13, MPI_INT, 1, 5, WORLD);
    } else {
        RECEIVE(40, MPI_Recv, in[0], ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        MPI_Get_count(&status, MPI_INT, &count);
        REQUIRE(count == 10 && status.MPI_SOURCE == 0 && status.MPI_TAG == 1 && in[0][9] == 9);
        RECEIVE(88, MPI_Recv, in[0], 99, MPI_DOUBLE, MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);
        PLAIN(MPI_Probe, 0, 3, WORLD, &status);
        PLAIN(MPI_Iprobe, 0, 3, WORLD, &count, &status);
        RECEIVE(12, MPI_Recv, in[0], ROOM, MPI_CHAR, 0, 3, WORLD, MPI_STATUS_IGNORE);
        RECEIVE(0, MPI_Recv, in[0], ROOM, MPI_INT, 0, 4, WORLD, MPI_STATUS_IGNORE);
        PLAIN(MPI_Irecv, in[0], ROOM, MPI_INT, 0, 5, WORLD, &ready);
        PLAIN(MPI_Barrier, WORLD);
        RECEIVE(52, MPI_Wait, &ready, MPI_STATUS_IGNORE);
    }
    CALL(4 * (3 + rank), 4 * (3 + peer), MPI_Sendrecv, out, 3 + rank, MPI_INT, peer, 6, in[0], ROOM,
         MPI_INT, MPI_ANY_SOURCE, 6, WORLD, MPI_STATUS_IGNORE);
    note("message", peer, 4 * (3 + rank));
    CALL(28, 28, MPI_Sendrecv_replace, in[0], 7, MPI_INT, peer, 7, peer, 7, WORLD, &status);
    note("message", peer, 28);
}

static void send_modes(void)
{
    static char attached[4 * ROOM + MPI_BSEND_OVERHEAD];
    MPI_Request receives[4], sends[4];
    void *detached;
    int size;
    MPI_Buffer_attach(attached, sizeof attached);
    for (int i = 0; i < 4; i++)
        PLAIN(MPI_Irecv, in[i], ROOM, MPI_INT, peer, i, WORLD, &receives[i]);
    PLAIN(MPI_Barrier, WORLD);
    SEND(peer, 4, MPI_Isend, out, 1, MPI_INT, peer, 0, WORLD, &sends[0]);
    SEND(peer, 8, MPI_Issend, out, 2, MPI_INT, peer, 1, WORLD, &sends[1]);
    SEND(peer, 16, MPI_Ibsend, out, 4, MPI_INT, peer, 2, WORLD, &sends[2]);
    SEND(peer, 32, MPI_Irsend, out, 8, MPI_INT, peer, 3, WORLD, &sends[3]);
    /* A send's status can hold a count too, which is not something received. */
    PLAIN(MPI_Waitall, 4, sends, MPI_STATUSES_IGNORE);
    RECEIVE(60, MPI_Waitall, 4, receives, MPI_STATUSES_IGNORE);
    MPI_Buffer_detach(&detached, &size);
}

/* What each of the requests of `start_four` receives. */
static const long four_bytes[4] = {0, 20, 0, 400};

/* A send, a receive, a null request and another receive. */
static void start_four(MPI_Request requests[4])
{
    PLAIN(MPI_Irecv, in[1], ROOM, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &requests[1]);
    PLAIN(MPI_Irecv, in[3], ROOM, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, &requests[3]);
    requests[2] = MPI_REQUEST_NULL;
    SEND(peer, 400, MPI_Isend, out, 100, MPI_INT, peer, 3, WORLD, &requests[0]);
    SEND(peer, 20, MPI_Send, out, 5, MPI_INT, peer, 1, WORLD);
}

static long bytes_of(int count, const int *indices)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += indices[i] == MPI_UNDEFINED ? 0 : four_bytes[indices[i]];
    return sum;
}

static void completions(MPI_Status *one, MPI_Status *many)
{
    MPI_Request r[4];
    int done, n, at[4];

    start_four(r);
    for (int i = 0; i < 4; i++)
        RECEIVE(four_bytes[i], MPI_Wait, &r[i], one);
    REQUIRE(one == MPI_STATUS_IGNORE || (one->MPI_SOURCE == peer && one->MPI_TAG == 3));

    start_four(r);
    for (int i = 0; i < 4; i += done)
        RECEIVE(done ? four_bytes[i] : 0, MPI_Test, &r[i], &done, one);

    start_four(r);
    RECEIVE(420, MPI_Waitall, 4, r, many);
    REQUIRE(many == MPI_STATUSES_IGNORE || (many[1].MPI_TAG == 1 && many[3].MPI_TAG == 3));

    start_four(r);
    for (done = 0; !done;)
        RECEIVE(done ? 420 : 0, MPI_Testall, 4, r, &done, many);

    start_four(r);
    for (at[0] = 0; at[0] != MPI_UNDEFINED;)
        RECEIVE(bytes_of(1, at), MPI_Waitany, 4, r, at, one);

    start_four(r);
    for (done = 0; !done || at[0] != MPI_UNDEFINED;)
        RECEIVE(bytes_of(done, at), MPI_Testany, 4, r, at, &done, one);

    start_four(r);
    for (n = 0; n != MPI_UNDEFINED;)
        RECEIVE(bytes_of(n, at), MPI_Waitsome, 4, r, &n, at, many);

    start_four(r);
    for (n = 0; n != MPI_UNDEFINED;)
        RECEIVE(bytes_of(n, at), MPI_Testsome, 4, r, &n, at, many);

    /* Looking at a request does not complete it. */
    start_four(r);
    for (done = 0; !done;)
        MPI_Request_get_status(r[3], &done, one);
    RECEIVE(420, MPI_Waitall, 4, r, many);
}

static void many_requests(void)
{
    static MPI_Request requests[2 * MANY];
    static int cells[MANY][2];
    for (int i = 0; i < MANY; i++)
        PLAIN(MPI_Irecv, cells[i], 2, MPI_INT, rank, 0, WORLD, &requests[i]);
    for (int i = 0; i < MANY; i++)
        SEND(rank, 4, MPI_Isend, out, 1, MPI_INT, rank, 0, WORLD, &requests[MANY + i]);
    RECEIVE(4 * MANY, MPI_Waitall, 2 * MANY, requests, MPI_STATUSES_IGNORE);
}

static void persistent(void)
{
    static char attached[4 * ROOM + MPI_BSEND_OVERHEAD];
    MPI_Request r[8];
    void *detached;
    int size;
    MPI_Buffer_attach(attached, sizeof attached);
    for (int i = 0; i < 4; i++)
        PLAIN(MPI_Recv_init, in[i], ROOM, MPI_INT, MPI_ANY_SOURCE, i, WORLD, &r[i]);
    PLAIN(MPI_Send_init, out, 1, MPI_INT, peer, 0, WORLD, &r[4]);
    PLAIN(MPI_Ssend_init, out, 2, MPI_INT, peer, 1, WORLD, &r[5]);
    PLAIN(MPI_Bsend_init, out, 4, MPI_INT, peer, 2, WORLD, &r[6]);
    PLAIN(MPI_Rsend_init, out, 8, MPI_INT, peer, 3, WORLD, &r[7]);
    PLAIN(MPI_Waitall, 8, r, MPI_STATUSES_IGNORE); /* never started */
    for (int round = 0; round < 3; round++) {
        PLAIN(MPI_Startall, 4, r);
        PLAIN(MPI_Barrier, WORLD);
        CALL(60, 0, MPI_Startall, 4, r + 4);
        for (int i = 0; i < 4; i++)
            note("message", peer, 4 << i);
        RECEIVE(60, MPI_Waitall, 8, r, MPI_STATUSES_IGNORE);
        PLAIN(MPI_Wait, &r[0], MPI_STATUS_IGNORE); /* inactive again */
    }
    PLAIN(MPI_Start, &r[1]);
    SEND(peer, 8, MPI_Start, &r[5]);
    RECEIVE(8, MPI_Wait, &r[1], MPI_STATUS_IGNORE);
    PLAIN(MPI_Wait, &r[5], MPI_STATUS_IGNORE);
    for (int i = 0; i < 8; i++)
        MPI_Request_free(&r[i]);
    MPI_Buffer_detach(&detached, &size);

    /* New requests get the freed ones' handles, in other roles. */
    for (int i = 0; i < 4; i++)
        SEND(peer, 12, MPI_Issend, out, 3, MPI_INT, peer, i, WORLD, &r[i]);
    for (int i = 0; i < 4; i++)
        PLAIN(MPI_Irecv, in[i], ROOM, MPI_INT, peer, i, WORLD, &r[4 + i]);
    PLAIN(MPI_Waitall, 4, r, MPI_STATUSES_IGNORE);
    RECEIVE(48, MPI_Waitall, 4, r + 4, MPI_STATUSES_IGNORE);
}

static void matched_probes(void)
{
    MPI_Message message;
    MPI_Request request;
    SEND(peer, 24, MPI_Send, out, 6, MPI_INT, peer, 1, WORLD);
    SEND(peer, 36, MPI_Send, out, 9, MPI_INT, peer, 2, WORLD);
    PLAIN(MPI_Mprobe, MPI_ANY_SOURCE, 1, WORLD, &message, MPI_STATUS_IGNORE);
    RECEIVE(24, MPI_Mrecv, in[0], ROOM, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (int found = 0; !found;)
        PLAIN(MPI_Improbe, peer, 2, WORLD, &found, &message, MPI_STATUS_IGNORE);
    PLAIN(MPI_Imrecv, in[0], ROOM, MPI_INT, &message, &request);
    RECEIVE(36, MPI_Wait, &request, MPI_STATUS_IGNORE);
}

static void null_process(void)
{
    MPI_Request r[3];
    MPI_Message message;
    MPI_Status status;
    PLAIN(MPI_Send, out, 10, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    PLAIN(MPI_Recv, in[0], 10, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    REQUIRE(status.MPI_SOURCE == MPI_PROC_NULL);
    PLAIN(MPI_Isend, out, 10, MPI_INT, MPI_PROC_NULL, 0, WORLD, &r[0]);
    PLAIN(MPI_Irecv, in[0], 10, MPI_INT, MPI_PROC_NULL, 0, WORLD, &r[1]);
    PLAIN(MPI_Send_init, out, 10, MPI_INT, MPI_PROC_NULL, 0, WORLD, &r[2]);
    PLAIN(MPI_Start, &r[2]);
    PLAIN(MPI_Waitall, 3, r, MPI_STATUSES_IGNORE);
    MPI_Request_free(&r[2]);
    PLAIN(MPI_Mprobe, MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    PLAIN(MPI_Mrecv, in[0], 10, MPI_INT, &message, MPI_STATUS_IGNORE);
    /* A shift along an open chain. */
    CALL(rank ? 0 : 40, rank ? 40 : 0, MPI_Sendrecv, out, 10, MPI_INT, rank ? MPI_PROC_NULL : 1, 0,
         in[0], ROOM, MPI_INT, rank ? 0 : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 0)
        note("message", 1, 40);
}

static void cancelled(void)
{
    MPI_Request request;
    MPI_Status status;
    int was_cancelled;
    PLAIN(MPI_Irecv, in[0], ROOM, MPI_INT, peer, 99, WORLD, &request);
    MPI_Cancel(&request);
    PLAIN(MPI_Wait, &request, &status);
    MPI_Test_cancelled(&status, &was_cancelled);
    REQUIRE(was_cancelled);

    /* A persistent request can keep the count of its last message. */
    PLAIN(MPI_Recv_init, in[0], ROOM, MPI_INT, peer, 98, WORLD, &request);
    PLAIN(MPI_Start, &request);
    SEND(peer, 68, MPI_Send, out, 17, MPI_INT, peer, 98, WORLD);
    RECEIVE(68, MPI_Wait, &request, MPI_STATUS_IGNORE);
    PLAIN(MPI_Start, &request);
    MPI_Cancel(&request);
    PLAIN(MPI_Wait, &request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void derived_types(void)
{
    MPI_Datatype type;
    MPI_Request r[2];
    /* Each type gets the handle of the last, and is freed while in use. Gaps are not bytes. */
    for (int blocks = 1; blocks <= 4; blocks++) {
        MPI_Type_vector(blocks, 2, 5, MPI_INT, &type);
        MPI_Type_commit(&type);
        PLAIN(MPI_Irecv, in[0], 20, type, peer, 0, WORLD, &r[0]);
        SEND(peer, 3 * 8 * blocks, MPI_Isend, out, 3, type, peer, 0, WORLD, &r[1]);
        MPI_Type_free(&type);
        RECEIVE(3 * 8 * blocks, MPI_Waitall, 2, r, MPI_STATUSES_IGNORE);
    }
    MPI_Type_contiguous(4, MPI_INT, &type);
    MPI_Type_commit(&type);
    PLAIN(MPI_Send_init, out, 2, type, peer, 1, WORLD, &r[0]);
    SEND(peer, 24, MPI_Send, out, 6, MPI_INT, peer, 0, WORLD);
    /* One and a half elements. */
    RECEIVE(24, MPI_Recv, in[0], 9, type, peer, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    SEND(peer, 32, MPI_Start, &r[0]);
    RECEIVE(32, MPI_Recv, in[0], ROOM, MPI_INT, peer, 1, WORLD, MPI_STATUS_IGNORE);
    PLAIN(MPI_Wait, &r[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&r[0]);
    /* A predefined type with padding. */
    SEND(peer, 36, MPI_Send, out, 3, MPI_DOUBLE_INT, peer, 2, WORLD);
    RECEIVE(36, MPI_Recv, in[0], 9, MPI_DOUBLE_INT, peer, 2, WORLD, MPI_STATUS_IGNORE);
}

static void size_classes(void)
{
    static const int sizes[] = {1, 2, 3, 1023, 1024, 1025, 65535, 65536, 1 << 20};
    static char large[1 << 20];
    for (int i = 0; i < 9; i++)
        if (rank == 1)
            SEND(0, sizes[i], MPI_Send, large, sizes[i], MPI_BYTE, 0, 0, WORLD);
        else
            RECEIVE(sizes[i], MPI_Recv, large, 1 << 20, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static int errors_raised;

static void on_error(MPI_Comm *comm, int *code, ...)
{
    errors_raised++;
}

static int failed_with(int expected)
{
    int class;
    MPI_Error_class(outcome, &class);
    return class == expected;
}

/* Errors stay fatal in the world, where a question about a bad handle would raise them. */
static void errors(void)
{
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Request request;
    PLAIN(MPI_Comm_dup, WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    PLAIN(MPI_Send, out, 10, MPI_INT, 2, 0, comm);
    REQUIRE(failed_with(MPI_ERR_RANK));
    PLAIN(MPI_Send, out, 10, MPI_DATATYPE_NULL, peer, 0, comm);
    REQUIRE(failed_with(MPI_ERR_TYPE));
    PLAIN(MPI_Isend, out, -1, MPI_INT, peer, 0, comm, &request);
    REQUIRE(failed_with(MPI_ERR_COUNT));
    PLAIN(MPI_Recv, in[0], 10, MPI_INT, 1 << 30, 0, comm, MPI_STATUS_IGNORE);
    REQUIRE(failed_with(MPI_ERR_RANK));
    PLAIN(MPI_Bcast, out, 10, MPI_INT, 2, comm);
    REQUIRE(failed_with(MPI_ERR_ROOT));
    SEND(peer, 40, MPI_Send, out, 10, MPI_INT, peer, 0, comm);
    RECEIVE(OPEN, MPI_Recv, in[0], 5, MPI_INT, peer, 0, comm, MPI_STATUS_IGNORE);
    REQUIRE(failed_with(MPI_ERR_TRUNCATE));

    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    PLAIN(MPI_Send, out, 10, MPI_INT, 2, 0, comm);
    REQUIRE(errors_raised == 1);
    PLAIN(MPI_Comm_free, &comm);
}

/* What is set up during a pause still counts when it is used afterwards. */
static void paused(void)
{
    MPI_Request r[2];
    MPI_Comm reversed;
    MPI_Pcontrol(0);
    MPI_Sendrecv_replace(in[0], 77, MPI_INT, peer, 0, peer, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_split(WORLD, 0, peer, &reversed);
    MPI_Irecv(in[0], ROOM, MPI_INT, rank, 1, reversed, &r[0]);
    MPI_Send_init(out, 19, MPI_INT, rank, 1, reversed, &r[1]);
    MPI_Pcontrol(1);
    SEND(peer, 76, MPI_Start, &r[1]);
    RECEIVE(76, MPI_Waitall, 2, r, MPI_STATUSES_IGNORE);
    MPI_Request_free(&r[1]);
    PLAIN(MPI_Comm_free, &reversed);
}

static void large_counts(void)
{
#if MPI_VERSION >= 4
    MPI_Request r[2];
    MPI_Message message;
    SEND(peer, 44, MPI_Send_c, out, 11, MPI_INT, peer, 0, WORLD);
    /* Cut to 32 bits, this room would be 1. */
    RECEIVE(44, MPI_Recv_c, in[0], (1L << 32) + 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
    PLAIN(MPI_Irecv_c, in[0], ROOM, MPI_INT, peer, 0, WORLD, &r[0]);
    SEND(peer, 48, MPI_Isend_c, out, 12, MPI_INT, peer, 0, WORLD, &r[1]);
    RECEIVE(48, MPI_Waitall, 2, r, MPI_STATUSES_IGNORE);
    CALL(8, 8, MPI_Sendrecv_c, out, 2, MPI_INT, peer, 0, in[0], ROOM, MPI_INT, peer, 0, WORLD,
         MPI_STATUS_IGNORE);
    note("message", peer, 8);
    PLAIN(MPI_Send_init_c, out, 13, MPI_INT, peer, 0, WORLD, &r[0]);
    SEND(peer, 52, MPI_Start, &r[0]);
    PLAIN(MPI_Mprobe, peer, 0, WORLD, &message, MPI_STATUS_IGNORE);
    RECEIVE(52, MPI_Mrecv_c, in[0], ROOM, MPI_INT, &message, MPI_STATUS_IGNORE);
    PLAIN(MPI_Wait, &r[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&r[0]);
#endif
}

int main(int argc, char **argv)
{
    MPI_Status statuses[4];
    PLAIN(MPI_Init, &argc, &argv);
    ledger_open(2);
    peer = 1 - rank;
    for (int i = 0; i < ROOM; i++)
        out[i] = i;
    blocking();
    send_modes();
    completions(statuses, statuses);
    completions(MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE);
    many_requests();
    persistent();
    matched_probes();
    null_process();
    cancelled();
    derived_types();
    size_classes();
    errors();
    paused();
    large_counts();
    PLAIN(MPI_Finalize, );
    return ledger_close();
}
