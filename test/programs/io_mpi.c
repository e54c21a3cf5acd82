/* With no argument, MPI-IO of each kind. Otherwise a bad habit; "parts" and "busy" have none. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT 1000

static char block[1 << 20];
static int rank, ranks;

static void must(int condition)
{
    if (!condition)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static void use_mpi_io(void)
{
    const MPI_Offset size = COUNT * sizeof(double), own = rank * size, all = ranks * size;
    MPI_File file;
    MPI_Request request;
    MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, own, block, COUNT, MPI_DOUBLE, MPI_STATUS_IGNORE); /* alone */
    MPI_File_write_at_all(file, all + own, block, COUNT, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, 2 * all + own, block, COUNT, MPI_DOUBLE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at(file, 3 * all - 24, block, 99, MPI_BYTE, MPI_STATUS_IGNORE); /* cut short */
    MPI_File_read_at_all_begin(file, own, block, COUNT, MPI_DOUBLE);
    MPI_File_read_at_all_end(file, block, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    char name[32];
    sprintf(name, "own.%d", rank);
    FILE *log = fopen(name, "w");
    must(fwrite(block, 1, 12345, log) == 12345 && !fclose(log));
}

static void write_on_one_rank(void)
{
    FILE *file = rank ? NULL : fopen("output", "w");
    for (int step = 0; step < 4; step++) {
        for (const double start = MPI_Wtime(); file && MPI_Wtime() < start + 0.2;)
            for (int i = 0; i < 10000; i++)
                fprintf(file, "%.15e\n", i / 7.0); /* the lone writer */
        MPI_Barrier(MPI_COMM_WORLD);
    }
    /* So that no other line writes. */
    if (file)
        __fpurge(file);
}

/* One line, like the call of a solver that prints its residual. */
#define SOLVE(start)                                                                               \
    while (MPI_Wtime() < (start) + 0.3)                                                            \
        memset(block, rank, sizeof block);                                                         \
    must(write(STDOUT_FILENO, "solved\n", 7) == 7)

static void compute_on_one_rank(void)
{
    const double start = MPI_Wtime();
    if (!rank) {
        SOLVE(start);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void write_pieces(size_t size, int count)
{
    char name[32];
    sprintf(name, "pie\nces.%d", rank);
    const int fd = creat(name, 0600);
    for (int i = 0; i < count; i++)
        must(write(fd, block, size) == (ssize_t)size); /* piece by piece */
    close(fd);
}

/* Of 8 MiB. */
static void read_input(int first, int step)
{
    const int fd = open("input", O_RDONLY);
    for (int round = 0; round < 10; round++)
        for (off_t at = first; at < 8; at += step)
            must(pread(fd, block, sizeof block, at << 20) == sizeof block); /* the input */
    close(fd);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc < 2) {
        use_mpi_io();
    } else if (!strcmp(argv[1], "lone")) {
        write_on_one_rank();
    } else if (!strcmp(argv[1], "busy")) {
        compute_on_one_rank();
    } else if (!strcmp(argv[1], "parts")) {
        read_input(rank, ranks);
        write_pieces(sizeof block, 4);
    } else {
        read_input(0, 1);
        write_pieces(8, 30000);
    }
    MPI_Finalize();
    return 0;
}
