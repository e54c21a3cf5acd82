/* Carries a file between the guest and QEMU's folder on the host, by semihosting: the guest has no
 * driver for a disk or a network, and its console is slow.
 *   courier get FILE   copies the host's file to standard output
 *   courier put FILE   copies standard input to the host's file */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    HOST_OPEN = 1,
    HOST_CLOSE = 2,
    HOST_WRITE = 5,
    HOST_READ = 6
};
enum {
    MODE_READ = 1,
    MODE_WRITE = 5
};

/* Reads and writes return how many bytes were left over. */
static size_t ask_host(uintptr_t operation, uintptr_t first, uintptr_t second, uintptr_t third)
{
    const uintptr_t arguments[] = {first, second, third};
    register uintptr_t x0 __asm__("x0") = operation;
    register const uintptr_t *x1 __asm__("x1") = arguments;
    __asm__ volatile("hlt 0xf000" : "+r"(x0) : "r"(x1) : "memory");
    return x0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    /* The host cannot make a page fault for us. */
    static char block[1 << 16];
    memset(block, 1, sizeof block);

    int get = !strcmp(argv[1], "get");
    size_t size;
    size_t file =
        ask_host(HOST_OPEN, (uintptr_t)argv[2], get ? MODE_READ : MODE_WRITE, strlen(argv[2]));
    if (file == SIZE_MAX)
        return 1;
    if (get) {
        while ((size = sizeof block - ask_host(HOST_READ, file, (uintptr_t)block, sizeof block)))
            if (size > sizeof block || fwrite(block, 1, size, stdout) != size)
                return 1;
    } else {
        while ((size = fread(block, 1, sizeof block, stdin)))
            if (ask_host(HOST_WRITE, file, (uintptr_t)block, size))
                return 1;
    }
    return ask_host(HOST_CLOSE, file, 0, 0) || fflush(stdout);
}
