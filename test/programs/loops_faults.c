/* One loop causes nearly all page faults, and prints how many. */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static long faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

int main(void)
{
    long page = sysconf(_SC_PAGESIZE), size = 2000 * page, before = faults();
    for (int round = 0; round < 15; round++) {
        char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(memory, size, MADV_NOHUGEPAGE);
        for (long at = 0; at < size; at += page) /* touch starts */
            memory[at] = 1;                      /* touch ends */
        munmap(memory, size);
    }
    printf("faults %ld\n", faults() - before);
    return 0;
}
