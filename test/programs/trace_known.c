/*
 * trace_known WHAT [COUNT]
 *
 *     ways    two ranks; the message with tag N has 8 N bytes, and each is received another way
 *     pause   one rank: three barriers, of which the second is paused; with a COUNT, a message too
 *     flood   one rank: COUNT messages to itself, with tags that count up, after a line "pid N"
 *     gated   the same, after a line on its standard input
 *     hang    one rank: 100 barriers, a line "pid N", and a receive that nothing answers
 *     spin    the same, but it tests for that message in a loop
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define ROOM in, 100, MPI_DOUBLE
#define IGNORE MPI_STATUS_IGNORE
#define CROWD 3000 /* more requests than a profile describes */

static double out[100], in[100];

static void send_ways(MPI_Comm reversed)
{
    MPI_Request request;
    usleep(200000);
    MPI_Send(out, 1, MPI_DOUBLE, 1, 1, WORLD);
    MPI_Send(out, 2, MPI_DOUBLE, 0, 2, reversed);
    MPI_Issend(out, 3, MPI_DOUBLE, 1, 3, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    MPI_Send(out, 4, MPI_DOUBLE, 1, 4, WORLD);
    MPI_Send_init(out, 5, MPI_DOUBLE, 1, 5, WORLD, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, IGNORE);
    }
    MPI_Request_free(&request);
    MPI_Send(out, 6, MPI_DOUBLE, 1, 6, WORLD);
    MPI_Send(out, 7, MPI_DOUBLE, MPI_PROC_NULL, 7, WORLD);
    for (int i = 0; i < CROWD; i++)
        MPI_Send(out, 9, MPI_DOUBLE, 1, 9, WORLD);
}

static void receive_ways(MPI_Comm reversed)
{
    static MPI_Request crowd[CROWD];
    static double rooms[CROWD][10];
    MPI_Request request;
    MPI_Message message;
    MPI_Recv(ROOM, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
    MPI_Irecv(ROOM, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &request);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    MPI_Recv(ROOM, 0, 3, WORLD, IGNORE);
    MPI_Mprobe(MPI_ANY_SOURCE, 4, WORLD, &message, IGNORE);
    MPI_Mrecv(ROOM, &message, IGNORE);
    MPI_Recv_init(ROOM, MPI_ANY_SOURCE, 5, WORLD, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, IGNORE);
    }
    MPI_Request_free(&request);
    MPI_Irecv(ROOM, 0, 6, WORLD, &request);
    for (int found = 0; !found;)
        MPI_Test(&request, &found, IGNORE);
    MPI_Irecv(ROOM, 0, 7, WORLD, &request);
    for (int i = 0, found; i < 20000; i++) {
        MPI_Improbe(0, 7, WORLD, &found, &message, IGNORE);
        MPI_Test(&request, &found, IGNORE);
    }
    MPI_Cancel(&request);
    MPI_Wait(&request, IGNORE);
    for (int i = 0; i < CROWD; i++)
        MPI_Irecv(rooms[i], 10, MPI_DOUBLE, MPI_ANY_SOURCE, 9, WORLD, &crowd[i]);
    MPI_Waitall(CROWD, crowd, MPI_STATUSES_IGNORE);
}

static void ways(void)
{
    int rank;
    MPI_Comm reversed;
    MPI_Request request;
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    (rank ? receive_ways : send_ways)(reversed);
    MPI_Sendrecv(out, 8, MPI_DOUBLE, 1 - rank, 8, ROOM, MPI_ANY_SOURCE, 8, WORLD, IGNORE);
    MPI_Bcast(out, 10, MPI_DOUBLE, 0, reversed);
    MPI_Iallreduce(out, in, 11, MPI_DOUBLE, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    if (!fork()) {
        int found;
        MPI_Iprobe(MPI_PROC_NULL, 0, WORLD, &found, IGNORE);
        _exit(0);
    }
    wait(NULL);
}

static void exchange(int tag)
{
    MPI_Sendrecv(out, 1, MPI_DOUBLE, 0, tag, ROOM, 0, tag, WORLD, IGNORE);
}

static void say_pid(void)
{
    printf("pid %d\n", getpid());
    fflush(stdout);
}

static void await_nothing(int spins)
{
    for (int i = 0; i < 100; i++)
        MPI_Barrier(WORLD);
    say_pid();
    for (int found; spins;)
        MPI_Iprobe(0, 0, WORLD, &found, IGNORE);
    MPI_Recv(ROOM, 0, 0, WORLD, IGNORE);
}

int main(int argc, char **argv)
{
    const int count = argc > 2 ? atoi(argv[2]) : 0;
    MPI_Init(&argc, &argv);
    if (!strcmp(argv[1], "ways")) {
        ways();
    } else if (!strcmp(argv[1], "pause")) {
        MPI_Barrier(WORLD);
        MPI_Pcontrol(0);
        MPI_Barrier(WORLD);
        if (count)
            exchange(0);
        MPI_Pcontrol(1);
        MPI_Barrier(WORLD);
    } else if (!strcmp(argv[1], "hang") || !strcmp(argv[1], "spin")) {
        await_nothing(!strcmp(argv[1], "spin"));
    } else {
        say_pid();
        if (!strcmp(argv[1], "gated"))
            getchar();
        for (int i = 0; i < count; i++)
            exchange(i % 30000);
    }
    return MPI_Finalize();
}
