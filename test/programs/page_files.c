/*
 * I/O, blocks and regions, for the page's tests. Takes a file's path and a region's name.
 *
 * After a paused start each rank writes PIECES pieces to files of its own, and rank 0 reads one
 * over and over. Then rank R holds a block of (R + 1) * BLOCK bytes, and loses one of LOST bytes,
 * in a function that is too quick for a sample.
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "rankprof.h"
#include "work.h"

#define FILES 7
#define PIECES 1200
#define SMALL 100
#define LARGE 300
#define BLOCK (32 << 20)
#define LOST (8 << 20)

static char bytes[LARGE];
static char *volatile block, *volatile lost;

static int create(const char *path, int rank, int number)
{
    char name[4096];
    snprintf(name, sizeof name, "%s-%d-%d", path, rank, number);
    const int file = open(name, O_WRONLY | O_CREAT, 0600);
    if (file < 0)
        abort();
    return file;
}

NOINLINE static void save(const char *path, int rank)
{
    for (int number = 0; number < FILES; number++) {
        const int file = create(path, rank, number);
        for (int piece = 0; piece < (number ? 2 : PIECES); piece++)
            if (write(file, bytes, piece % 2 ? LARGE : SMALL) < 0) /* the writes */
                abort();
        close(file);
    }
}

/* Takes its time in the kernel, whatever the file system. */
NOINLINE static void load(void)
{
    static char piece[1 << 20];
    const int file = open("sparse", O_RDWR | O_CREAT, 0600);
    if (file < 0 || ftruncate(file, sizeof piece))
        abort();
    for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;)
        if (pread(file, piece, sizeof piece, 0) < 0) /* the reads */
            abort();
    close(file);
}

NOINLINE static void lose(void)
{
    lost = malloc(LOST); /* never freed */
    lost = NULL;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    rankprof_pause();
    usleep(400000);
    rankprof_resume();

    rankprof_begin("step");
    for (int round = 0; round < 3; round++) {
        rankprof_begin(argv[2]);
        BURN(0.02);
        rankprof_end(argv[2]);
    }
    save(argv[1], rank);
    if (!rank)
        load();
    rankprof_end("step");

    const size_t size = (size_t)(rank + 1) * BLOCK;
    if (!(block = malloc(size))) /* the block */
        abort();
    memset(block, 1, size);
    lose();
    BURN(0.05);
    free(block);
    return MPI_Finalize();
}
