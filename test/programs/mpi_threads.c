/*
 * Under MPI_THREAD_MULTIPLE: three threads at once, each with its own number of calls, then many
 * short-lived ones, and requests that one thread starts and another completes.
 */
#define _GNU_SOURCE
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t together;
static const int out[3];

static void *steady(void *argument)
{
    int n = (int)(long)argument, in[8];
    MPI_Request requests[2];
    pthread_barrier_wait(&together);
    for (int i = 0; i < 1000 * n; i++) {
        MPI_Irecv(in, 8, MPI_INT, 0, n, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, n, MPI_INT, 0, n, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    printf("%d %d\n", n, gettid());
    pthread_barrier_wait(&together);
    return NULL;
}

static void *brief(void *request)
{
    MPI_Send(out, 2, MPI_INT, 0, 0, MPI_COMM_WORLD);
    return NULL;
}

static void *completer(void *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

int main(int argc, char **argv)
{
    int provided, in[8];
    pthread_t threads[3];
    MPI_Request request;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (provided != MPI_THREAD_MULTIPLE)
        return 1;
    pthread_barrier_init(&together, NULL, 3);
    for (long i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, steady, (void *)(i + 1));
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    for (int i = atoi(argv[1]); i > 0; i--) {
        MPI_Recv_init(in, 8, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Start(&request);
        pthread_create(&threads[0], NULL, brief, NULL);
        pthread_join(threads[0], NULL);
        pthread_create(&threads[0], NULL, completer, &request);
        pthread_join(threads[0], NULL);
        MPI_Request_free(&request);
    }
    return MPI_Finalize();
}
