/*
 * A library to preload, which times what a tool adds to a real program's MPI calls. It stands on
 * both sides of the tool, so the time in MPI itself, waiting included, drops out of each call:
 *
 *     program → outer clock → tool → inner clock → MPI
 *
 * The inner side is what the tool takes for MPI. The outer is put into the program's linkage tables
 * once MPI has started, which needs LD_BIND_NOW. At the end it appends a line to $CLAMP_FILE: the
 * calls, those of them that reached the inner side, the nanoseconds between the two sides,
 * those of them in stalls, and those of the last call, MPI_Finalize, which is in neither sum.
 * For C calls from one thread.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define STALL_NS 100000

#define MESSAGES(X) X(Send) X(Bsend) X(Isend) X(Recv) X(Irecv) X(Sendrecv) X(Probe) X(Iprobe)
#define REQUESTS(X) X(Wait) X(Waitall) X(Waitany) X(Waitsome) X(Test) X(Testall) X(Testany)
#define COLLECTIVES(X) X(Barrier) X(Bcast) X(Reduce) X(Allreduce) X(Allgather) X(Alltoall)
#define FUNCTIONS(X) MESSAGES(X) REQUESTS(X) COLLECTIVES(X) X(Finalize)

/* None of them has more arguments, and all travel in such words. */
typedef uintptr_t word;
#define PARAMETERS                                                                                 \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l
typedef int mpi_function(PARAMETERS);

struct clamp {
    const char *name;
    mpi_function *outer, *tool, *real;
};

static const struct clamp *under_way;
static uint64_t calls, reached;
static int64_t inner_ns, between_ns, stalled_ns, last_ns;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void add_call(int64_t ns)
{
    calls++;
    between_ns += last_ns;
    stalled_ns += last_ns > STALL_NS ? last_ns : 0;
    last_ns = ns;
}

/* Tools can define PMPI_ names too, so it is looked up in the library itself. */
static mpi_function *real_function(const char *name)
{
    Dl_info place;
    char profiling_name[32];
    snprintf(profiling_name, sizeof profiling_name, "P%s", name);
    if (!dladdr(dlsym(RTLD_DEFAULT, "PMPI_Group_size"), &place))
        abort();
    return (mpi_function *)dlsym(dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD), profiling_name);
}

#define DEFINE_CLAMP(function)                                                                     \
    static mpi_function outer_##function;                                                          \
    static struct clamp clamp_##function = {"MPI_" #function, outer_##function, NULL, NULL};       \
    static int outer_##function(PARAMETERS)                                                        \
    {                                                                                              \
        under_way = &clamp_##function;                                                             \
        const int64_t start = now_ns();                                                            \
        const int result = clamp_##function.tool(ARGUMENTS);                                       \
        add_call(now_ns() - start - inner_ns);                                                     \
        under_way = NULL;                                                                          \
        return result;                                                                             \
    }                                                                                              \
    mpi_function MPI_##function;                                                                   \
    int MPI_##function(PARAMETERS)                                                                 \
    {                                                                                              \
        if (!clamp_##function.real)                                                                \
            clamp_##function.real = real_function(clamp_##function.name);                          \
        if (under_way != &clamp_##function)                                                        \
            return clamp_##function.real(ARGUMENTS);                                               \
        reached++;                                                                                 \
        const int64_t start = now_ns();                                                            \
        const int result = clamp_##function.real(ARGUMENTS);                                       \
        inner_ns = now_ns() - start;                                                               \
        return result;                                                                             \
    }
FUNCTIONS(DEFINE_CLAMP)

static void divert(const char *name, mpi_function **slot)
{
#define ADDRESS(function) &clamp_##function,
    static struct clamp *const clamps[] = {FUNCTIONS(ADDRESS) NULL};
    const word page = (word)sysconf(_SC_PAGESIZE);
    for (struct clamp *const *clamp = clamps; *clamp; clamp++) {
        if (strcmp((*clamp)->name, name) != 0 || *slot == (*clamp)->outer)
            continue;
        if (mprotect((void *)((word)slot & ~(page - 1)), page, PROT_READ | PROT_WRITE))
            abort();
        (*clamp)->tool = *slot;
        *slot = (*clamp)->outer;
    }
}

static int divert_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *file = basename(module->dlpi_name);
    if (strstr(file, "eztrace") || strstr(file, "libmpi") || strstr(file, "mca_"))
        return 0;
    word values[DT_JMPREL + 1] = {0};
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++)
        for (const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(module->dlpi_addr + part->p_vaddr);
             part->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag <= DT_JMPREL)
                values[entry->d_tag] = entry->d_un.d_val;
    const ElfW(Rela) *list = (const ElfW(Rela) *)values[DT_JMPREL];
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)values[DT_SYMTAB];
    for (size_t at = 0; at < values[DT_PLTRELSZ] / sizeof *list; at++)
        divert((const char *)values[DT_STRTAB] + symbols[ELF64_R_SYM(list[at].r_info)].st_name,
               (mpi_function **)(module->dlpi_addr + list[at].r_offset));
    return 0;
}

#define DEFINE_START(function)                                                                     \
    mpi_function function;                                                                         \
    int function(PARAMETERS)                                                                       \
    {                                                                                              \
        const int result = real_function(#function)(ARGUMENTS);                                    \
        dl_iterate_phdr(divert_module, NULL);                                                      \
        return result;                                                                             \
    }
DEFINE_START(MPI_Init)
DEFINE_START(MPI_Init_thread)

__attribute__((destructor)) static void report(void)
{
    FILE *file = calls ? fopen(getenv("CLAMP_FILE"), "a") : NULL;
    if (file) {
        fprintf(file, "%ju %ju %jd %jd %jd\n", (uintmax_t)calls, (uintmax_t)reached,
                (intmax_t)between_ns, (intmax_t)stalled_ns, (intmax_t)last_ns);
        fclose(file);
    }
}
