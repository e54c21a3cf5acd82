/*
 * Folds an OpenMP runtime's frames, and the probe's around them, into one stand-in, which goes away
 * again where the runtime calls the program. So all threads of a team meet in one path.
 *
 *     relax > probe > GOMP_parallel > probe > relax [OpenMP region] > GOMP_barrier > syscall
 *     relax > relax [OpenMP region] > [OpenMP runtime]
 */
#include "profile/probe_folding.h"

static bool ends_in_probe(const struct code *code, uint32_t path)
{
    const struct module *module = code_module(code, code_place(code, path)->function);
    return module && module->probe && !code_traits(code, path)->in_mpi;
}

struct error *code_enter(struct code *code, uint32_t place, uint32_t *path)
{
    enum origin origin = code->places.items[place].value.origin;
    if (probe_absorbs(code, *path, place))
        return NULL;
    if (code_in_runtime(code, *path)) {
        if (origin == ORIGIN_OPENMP || origin == ORIGIN_LIBC)
            return NULL;
        *path = code_caller(code, *path);
    }
    if (origin != ORIGIN_OPENMP)
        return code_extend(code, place, path);
    if (origin_is_openmp_clock(code_path_function(code, *path)->name))
        return NULL;
    while (ends_in_probe(code, *path))
        *path = code_caller(code, *path);
    return code_extend(code, PATH_RUNTIME, path);
}
