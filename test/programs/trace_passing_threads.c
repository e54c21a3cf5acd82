/* trace_passing_threads THREADS CALLS: one thread after another makes so many MPI calls. Prints the
 * KiB by which the shared memory that is resident has grown, besides the main thread's ring. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static long shared_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long kib = -1;
    while (status && fgets(line, sizeof line, status))
        sscanf(line, "RssShmem: %ld", &kib);
    if (kib < 0)
        exit(1);
    fclose(status);
    return kib;
}

static void *call(void *count)
{
    for (long left = *(long *)count; left > 0; left--)
        MPI_Barrier(MPI_COMM_SELF);
    return NULL;
}

static void run_thread(long calls)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, call, &calls) || pthread_join(thread, NULL))
        exit(1);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    const long before = shared_kib(), calls = strtol(argv[2], NULL, 10);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
        run_thread(calls);
    /* More than a ring holds, so the recorder has emptied the others' by the end of it. */
    call(&(long){500000});
    run_thread(1);
    printf("%ld\n", shared_kib() - before - 1024);
    return MPI_Finalize();
}
