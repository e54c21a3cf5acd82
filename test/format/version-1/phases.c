/*
 * The program in phases.prof:
 *
 *     gcc -O2 $(pkg-config --cflags rankprof) phases.c -o phases
 *     prof-run --io --heap ./phases
 *
 * It was recorded like example.c.
 */
#include <fcntl.h>
#include <rankprof.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile kept, *volatile scratch;

int main(void)
{
    static const char record[1000];
    kept = malloc(2 << 20);
    rankprof_pause();
    usleep(300000);
    rankprof_resume();

    rankprof_begin("solve");
    scratch = malloc(8 << 20);
    const int fd = open("results", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (size_t size = 200; size <= 600; size += 200) {
        rankprof_begin("output");
        usleep(200000);
        if (write(fd, record, size) < 0)
            return 1;
        rankprof_end("output");
    }
    free(scratch);
    rankprof_end("solve");
    return close(fd);
}
