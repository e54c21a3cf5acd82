/* Prints all that a process inherits, and copies its input. */
#include <sys/stat.h>

#include "work.h"

extern char **environ;

static void print_lines(const char *path, const char *const *starts)
{
    FILE *file = fopen(path, "r");
    for (char line[512]; file && fgets(line, sizeof line, file);)
        for (const char *const *start = starts; *start; start++)
            if (!strncmp(line, *start, strlen(*start)))
                fputs(line, stdout);
    if (file)
        fclose(file);
}

int main(int argc, char **argv)
{
    for (int fd = 0; fd < 256; fd++) {
        struct stat status;
        if (!fstat(fd, &status))
            printf("fd %d, type %o\n", fd, status.st_mode & S_IFMT);
    }
    for (int i = 0; i < argc; i++)
        printf("argument [%s]\n", argv[i]);
    for (char **entry = environ; *entry; entry++)
        puts(*entry);
    print_lines("/proc/self/status",
                (const char *[]){"SigBlk", "SigIgn", "SigPnd", "ShdPnd", "Umask",
                                 "Cpus_allowed_list", "TracerPid", NULL});
    print_lines("/proc/self/limits", (const char *[]){"Max", NULL});
    printf("group of the launcher: %d\n", getpgrp() == getpgid(getppid()));
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    return 0;
}
