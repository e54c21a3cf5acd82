/* One-sided calls and MPI-IO between two ranks. */
#include "mpi_ledger.h"

#define PUT(bytes, function, ...) (CALL(bytes, 0, function, __VA_ARGS__), note("put", peer, bytes))
#define GET(bytes, function, ...) (CALL(0, bytes, function, __VA_ARGS__), note("get", peer, bytes))
#define WRITE(bytes, function, ...) CALL(bytes, 0, function, __VA_ARGS__)
#define IGNORE MPI_STATUS_IGNORE

static int out[100], in[100], peer;

/* The window's ranks are the world's reversed, so the target `rank` is the other process. */
static void one_sided(void)
{
    MPI_Comm reversed;
    MPI_Group world, other;
    MPI_Request request;
    MPI_Win win;
    int *base;
    PLAIN(MPI_Comm_split, WORLD, 0, peer, &reversed);
    PLAIN(MPI_Win_allocate, 400, 4, MPI_INFO_NULL, reversed, &base, &win);
    PLAIN(MPI_Comm_free, &reversed);
    memset(base, 0, 400);

    PLAIN(MPI_Win_fence, 0, win);
    PUT(40 + 4 * rank, MPI_Put, out, 10 + rank, MPI_INT, rank, 0, 10 + rank, MPI_INT, win);
    GET(12, MPI_Get, in, 3, MPI_INT, rank, 20, 3, MPI_INT, win);
    PUT(20, MPI_Accumulate, out, 5, MPI_INT, rank, 30, 5, MPI_INT, MPI_SUM, win);
    PLAIN(MPI_Put, out, 10, MPI_INT, MPI_PROC_NULL, 0, 10, MPI_INT, win);
    PLAIN(MPI_Win_fence, MPI_MODE_NOSUCCEED, win);
    REQUIRE(base[9] == 9 && base[34] == 4);

    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &other);
    PLAIN(MPI_Win_post, other, 0, win);
    PLAIN(MPI_Win_start, other, 0, win);
    PUT(4, MPI_Put, out, 1, MPI_INT, rank, 0, 1, MPI_INT, win);
    PLAIN(MPI_Win_complete, win);
    PLAIN(MPI_Win_wait, win);
    PLAIN(MPI_Barrier, WORLD);

    PLAIN(MPI_Win_lock, MPI_LOCK_SHARED, rank, 0, win);
    CALL(8, 8, MPI_Get_accumulate, out, 2, MPI_INT, in, 2, MPI_INT, rank, 0, 2, MPI_INT, MPI_SUM,
         win);
    CALL(4, 4, MPI_Fetch_and_op, out, in + 2, MPI_INT, rank, 5, MPI_SUM, win);
    for (int bytes = 4; bytes <= 8; bytes += 4) {
        note("put", peer, bytes);
        note("get", peer, bytes);
    }
    /* MPI_NO_OP makes the origin's arguments meaningless. */
    GET(4, MPI_Fetch_and_op, NULL, in + 3, MPI_INT, rank, 6, MPI_NO_OP, win);
    GET(12, MPI_Get_accumulate, out, 3, MPI_INT, in + 4, 3, MPI_INT, rank, 10, 3, MPI_INT,
        MPI_NO_OP, win);
    PLAIN(MPI_Win_flush, rank, win);
    PLAIN(MPI_Win_unlock, rank, win);

    PLAIN(MPI_Win_lock_all, 0, win);
    PUT(24, MPI_Rput, out, 6, MPI_INT, rank, 40, 6, MPI_INT, win, &request);
    PLAIN(MPI_Wait, &request, IGNORE);
    GET(28, MPI_Rget, in, 7, MPI_INT, rank, 50, 7, MPI_INT, win, &request);
    PLAIN(MPI_Wait, &request, IGNORE);
    PUT(32, MPI_Raccumulate, out, 8, MPI_INT, rank, 60, 8, MPI_INT, MPI_SUM, win, &request);
    PLAIN(MPI_Wait, &request, IGNORE);
#if MPI_VERSION >= 4
    PUT(36, MPI_Put_c, out, 9, MPI_INT, rank, 70, 9, MPI_INT, win);
    GET(8, MPI_Get_c, in, 2, MPI_INT, rank, 80, 2, MPI_INT, win);
#endif
    PLAIN(MPI_Win_flush_all, win);
    PLAIN(MPI_Win_unlock_all, win);
    PLAIN(MPI_Win_free, &win);

    /* The next window, in the world's order, can get the same handle. */
    PLAIN(MPI_Win_create, in, 400, 4, MPI_INFO_NULL, WORLD, &win);
    PLAIN(MPI_Win_fence, 0, win);
    PUT(16, MPI_Put, out, 4, MPI_INT, peer, 0, 4, MPI_INT, win);
    PLAIN(MPI_Win_fence, 0, win);
    PLAIN(MPI_Win_free, &win);
}

/* The library makes MPI calls of its own in these, which are not the program's. */
static void files(void)
{
    MPI_File file;
    MPI_Status status;
    MPI_Offset mine = 200L * rank;
    PLAIN(MPI_File_open, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    REQUIRE(outcome == MPI_SUCCESS);
    WRITE(200, MPI_File_write_at_all, file, mine, out, 50, MPI_INT, IGNORE);
    WRITE(40, MPI_File_write_at, file, mine, out, 10, MPI_INT, &status);
    PLAIN(MPI_File_set_view, file, mine, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    WRITE(12, MPI_File_write, file, out, 3, MPI_INT, IGNORE);
    WRITE(20, MPI_File_write_all, file, out, 5, MPI_INT, IGNORE);
    PLAIN(MPI_File_sync, file);
    PLAIN(MPI_Barrier, WORLD);
    RECEIVE(8, MPI_File_read, file, in, 2, MPI_INT, IGNORE);
    REQUIRE(in[1] == 9);
    RECEIVE(16, MPI_File_read_all, file, in, 4, MPI_INT, &status);
    RECEIVE(24, MPI_File_read_at_all, file, 0, in, 6, MPI_INT, IGNORE);
    PLAIN(MPI_File_set_view, file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    /* The file ends first. */
    RECEIVE(30, MPI_File_read_at, file, 370, in, 400, MPI_BYTE, IGNORE);
    WRITE(7, MPI_File_write_ordered, file, out, 7, MPI_BYTE, IGNORE);
    WRITE(9, MPI_File_write_shared, file, out, 9, MPI_BYTE, IGNORE);
    RECEIVE(11, MPI_File_read_shared, file, in, 11, MPI_BYTE, IGNORE);
#if MPI_VERSION >= 4
    WRITE(13, MPI_File_write_at_c, file, mine, out, 13, MPI_BYTE, IGNORE);
    RECEIVE(15, MPI_File_read_at_c, file, mine, in, 15, MPI_BYTE, IGNORE);
#endif
    PLAIN(MPI_File_close, &file);
}

static void files_in_two_steps(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_Offset mine = 200L * rank;
    PLAIN(MPI_File_open, WORLD, "data", MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    WRITE(44, MPI_File_iwrite_at, file, mine, out, 11, MPI_INT, &request);
    PLAIN(MPI_Wait, &request, IGNORE);
    PLAIN(MPI_File_iread_at, file, mine, in, 12, MPI_INT, &request);
    RECEIVE(48, MPI_Wait, &request, IGNORE);
    WRITE(52, MPI_File_write_at_all_begin, file, mine, out, 13, MPI_INT);
    PLAIN(MPI_File_write_at_all_end, file, out, IGNORE);
    PLAIN(MPI_File_read_at_all_begin, file, mine, in, 14, MPI_INT);
    RECEIVE(56, MPI_File_read_at_all_end, file, in, IGNORE);
    PLAIN(MPI_File_close, &file);
}

int main(int argc, char **argv)
{
    int provided;
    PLAIN(MPI_Init_thread, &argc, &argv, MPI_THREAD_FUNNELED, &provided);
    ledger_open(2);
    peer = 1 - rank;
    for (int i = 0; i < 100; i++)
        out[i] = i;
    one_sided();
    files();
    files_in_two_steps();
    PLAIN(MPI_Finalize, );
    return ledger_close();
}
