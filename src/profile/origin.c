#include "profile/origin.h"

#include <fnmatch.h>

#include "base/text.h"

static bool matches(const char *text, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (!fnmatch(*patterns, text, 0))
            return true;
    return false;
}

#define MATCHES(text, ...) matches(text, (const char *const[]){__VA_ARGS__, NULL})

bool origin_is_probe(const char *module_name)
{
    return text_starts_with(module_name, "librankprof-");
}

enum origin origin_of_module(const char *name)
{
    if (origin_is_probe(name) ||
        MATCHES(name, "libc[.-]*", "libpthread[.-]*", "librt[.-]*", "libdl[.-]*", "ld-linux*",
                "ld-2.*", "ld-musl*", "\\[vdso\\]"))
        return ORIGIN_LIBC;
    if (MATCHES(name, "libgomp[.-]*", "libomp[.-]*", "libiomp5[.-]*", "libnvomp[.-]*",
                "libcraymp[.-]*"))
        return ORIGIN_OPENMP;
    if (MATCHES(name, "libmpi[.-]*", "libmpi_mpifh*", "libmpi_usempi*", "libmpi_cxx*",
                "libmpi_cray*", "libmpi_gnu*", "libmpi_intel*", "libmpi_ibm*", "libmpich*",
                "libmpifort*", "libmpicxx*", "libmpi_abi*", "libopen-pal*", "libopen-rte*",
                "libmca_common*", "mca_*.so", "libpmix[.-]*", "libpmi[.-]*", "libpmi2[.-]*"))
        return ORIGIN_MPI;
    if (MATCHES(name, "libevent[._-]*", "libuc[cmpst][._-]*", "libfabric[.-]*", "lib*-fi.so*",
                "libpsm[2_]*", "libinfinipath*", "libhcoll*"))
        return ORIGIN_SUPPORT;
    if (MATCHES(name, "libopenblas*", "libscipy_openblas*", "libcuda[.-]*", "libhsa-runtime*"))
        return ORIGIN_POOL;
    return ORIGIN_OTHER;
}

bool origin_is_mpi_interface(const char *module_name)
{
    return MATCHES(module_name, "libmpi[.-]*", "libmpich[.-]*");
}

enum origin origin_of_function(const char *name, bool shared_mpi)
{
    /* With the real ones in a library, this is the user's own, such as MPI_Exchange_halo. */
    if (shared_mpi && MATCHES(name, "MPI_*") && !MATCHES(name, "*@plt"))
        return ORIGIN_OTHER;
    /* Not mpi_*: users name their own routines so, and the Fortran bindings call these anyway. */
    if (MATCHES(name, "MPI_[A-Z][a-z_]*", "PMPI_*", "MPIR_*", "MPID_*", "MPIDI_*", "ompi_*",
                "pmpi_*", "pmpir_*", "mpi_*_@plt", "\\[MPI, *"))
        return ORIGIN_MPI;
    if (MATCHES(name, "GOMP_*", "gomp_*", "__kmp_*", "__kmpc_*", "kmp_flag*"))
        return ORIGIN_OPENMP;
    if (MATCHES(name, "start_thread", "clone", "clone3", "__clone", "__clone3", "syscall",
                "sched_yield", "__sched_yield"))
        return ORIGIN_LIBC;
    return ORIGIN_OTHER;
}

bool origin_is_openmp_clock(const char *function_name)
{
    return MATCHES(function_name, "omp_get_wtime*");
}

bool origin_is_system_source(const char *path)
{
    /* Not all of /usr: some sites keep their users' work there. */
    return MATCHES(path, "/usr/include/*", "/usr/lib/*", "/usr/lib64/*", "/usr/share/*",
                   "/usr/local/include/*", "/usr/src/debug/*", "/usr/mpi/*", "/opt/rh/*",
                   "/opt/intel/*", "/opt/cray/*", "/opt/nvidia/*", "*/include/c++/*", "*/lib/gcc/*",
                   "*/lib64/gcc/*", "*/lib/clang/*", "*/sysroot/usr/include/*", "*/libgcc/*",
                   "*/libgfortran/*", "*/libgomp/*", "*/libstdc++-v3/*", "*/sysdeps/*",
                   "*/ompi/mpi/*", "*/include/mpi.h", "*/include/mpicxx.h");
}
