/*
 * Folds MPI's insides into the call that the program made.
 *
 *     main > mpi_allreduce_ > PMPI_Allreduce > ompi_coll_base_... > my_sum > memcpy
 *     main > MPI_Allreduce > my_sum > memcpy
 */
#include "profile/code.h"
#include "profile/mpi_names.h"

struct error *code_call(struct code *code, const char *name, uint32_t *function)
{
    struct code_functions_entry *entry;
    TRY(text_pool_intern(&code->texts, name, &name));
    TRY(code_functions_insert(&code->functions, name, &entry));
    entry->value = (struct function){.name = name, .label = name, .call = true};
    *function = (uint32_t)(entry - code->functions.items);
    return NULL;
}

static struct error *append_call(struct code *code, const char *name, uint32_t *path)
{
    struct place key = {0};
    struct code_places_entry *place;
    TRY(code_call(code, name, &key.function));
    TRY(code_places_insert(&code->places, key, &place));
    place->value.origin = ORIGIN_MPI;
    return code_append(code, (uint32_t)(place - code->places.items), path);
}

static bool in_one_folder(const char *a, const char *b)
{
    size_t length = (size_t)(basename(a) - a);
    return length == (size_t)(basename(b) - b) && !strncmp(a, b, length);
}

/* Whether MPI, in the call that ends the folded path, has come back to the program. */
static bool is_callback(const struct code *code, uint32_t call, uint32_t index, bool static_mpi)
{
    const struct code_places_entry *place = &code->places.items[index];
    const struct module *module = code_module(code, place->key.function);
    if (!module || origin_is_runtime(place->value.origin))
        return false;
    if (place->value.user && (!static_mpi || code->user_code->count))
        return true;
    /* A static MPI shares the program's module, and can have lines too. */
    for (uint32_t at = code_caller(code, call); at != PATH_ROOT; at = code_caller(code, at)) {
        const struct place *caller = code_place(code, at);
        if (static_mpi ? place->value.user && code_traits(code, at)->user_path == at &&
                             in_one_folder(caller->file, place->key.file)
                       : code_module(code, caller->function) == module)
            return true;
    }
    return false;
}

static struct error *enter_mpi(struct code *code, const struct function *entry, uint32_t *path)
{
    char name[MPI_NAME_SIZE], outer[MPI_NAME_SIZE];
    if (!code->mpi_module && !code->modules.items[entry->module].value.probe)
        code->mpi_module = entry->module + 1;
    if (!mpi_name_of(entry->name, name))
        return append_call(code, MPI_NAME_UNKNOWN, path);
    /* Only its callee tells a static Fortran binding from a routine of the user's. */
    while (!code->shared_mpi && mpi_name_of(code_path_function(code, *path)->name, outer) &&
           !strcmp(name, outer))
        *path = code_caller(code, *path);
    return append_call(code, name, path);
}

struct error *code_fold(struct code *code, uint32_t path, uint32_t *folded)
{
    uint32_t index = code->paths.items[path].key.place;
    enum origin origin = code->places.items[index].value.origin;
    const struct function *function = code_path_function(code, path);
    *folded = code_traits(code, code_caller(code, path))->folded;
    const struct function *last = code_path_function(code, *folded);

    if (!last->call) {
        bool cut_in_transport = origin == ORIGIN_SUPPORT && code->shared_mpi &&
                                code_place(code, *folded)->function == PATH_UNKNOWN;
        return origin == ORIGIN_MPI || cut_in_transport ? enter_mpi(code, function, folded)
                                                        : code_append(code, index, folded);
    }
    if (is_callback(code, *folded, index, code_traits(code, path)->in_static_mpi))
        return code_append(code, index, folded);

    /* A binding such as MPI::Comm::Send is named by its callee. On a cut stack that could be a call
     * that MPI made for itself. */
    char name[MPI_NAME_SIZE];
    if (origin != ORIGIN_MPI || strcmp(last->name, MPI_NAME_UNKNOWN) != 0 ||
        code_traits(code, *folded)->cut || !mpi_name_of(function->name, name))
        return NULL;
    *folded = code_caller(code, *folded);
    return append_call(code, name, folded);
}
