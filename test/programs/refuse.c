/* refuse CALL ERRNO COMMAND...: runs the command with one system call failing, as a container's
 * seccomp profile does. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "work.h"

int main(int argc, char **argv)
{
    if (argc < 4)
        return 99;
    unsigned call = !strcmp(argv[1], "perf_event_open") ? SYS_perf_event_open
                    : !strcmp(argv[1], "pwrite")        ? SYS_pwrite64
                                                        : SYS_process_vm_readv;
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (unsigned)strtoul(argv[2], NULL, 10)),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}))
        return 98;
    execvp(argv[3], argv + 3);
    return 97;
}
