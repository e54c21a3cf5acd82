/* Recognises the MPI library that the program has loaded. */
#include "probe/abi.h"

#include <dlfcn.h>

#include "probe/loader.h"
#include "probe/lock.h"
#include "probe/process.h"

#define VERSION_SIZE 8192 /* the largest MPI_MAX_LIBRARY_VERSION_STRING */

struct abi abi;
struct queries pmpi;

/* Tools define PMPI_ names too, but have no use for this one: who has it is the MPI itself. */
static const char LANDMARK[] = "PMPI_Group_translate_ranks";
static _Atomic(void *) adopted_landmark, adopted_library;

static bool find_queries(void *library, struct queries *queries)
{
    bool found = true;
#define X(name) found &= (queries->name = (mpi_function *)dlsym(library, "PMPI_" #name)) != NULL;
    ABI_QUERIES(X)
#undef X
    return found;
}

/* Both families can also be built with MPI 5's ABI, and keep their own symbols then. */
static bool has_standard_abi(void *library, const char *file)
{
    mpi_function *get_version = (mpi_function *)dlsym(library, "PMPI_Abi_get_version");
    int major = -1, minor = -1;
    if (get_version)
        get_version((word)&major, &minor);
    return major > 0 || strstr(file, "mpi_abi");
}

static bool find_objects(void *library, struct abi *found)
{
    for (int i = 0; i < HANDLE_COUNT; i++) {
        /* If the executable has a copy of the object, that is the one in use. */
        void *copy = dlsym(RTLD_DEFAULT, ABI_OPEN_MPI_OBJECTS[i]);
        void *own = dlsym(library, ABI_OPEN_MPI_OBJECTS[i]);
        if (!own)
            return false;
        found->handles[i] = (word)(copy ? copy : own);
    }
    return true;
}

/* Vendors' builds of Open MPI give their own name and number, but keep the library's. */
static bool is_known_open_mpi(const char *version, const char *file)
{
    static const char prefix[] = "Open MPI v";
    if (strncmp(version, prefix, sizeof prefix - 1) != 0)
        return strstr(file, ".so.20") || strstr(file, ".so.40");
    const char *number = version + sizeof prefix - 1;
    return number[0] >= '2' && number[0] <= '5' && number[1] == '.';
}

static bool recognise(void *library, const char *file, struct abi *found, struct queries *queries,
                      char *version)
{
    if (!library || !find_queries(library, queries) || has_standard_abi(library, file))
        return false;
    *found = ABI_OPEN_MPI;
    if (!find_objects(library, found)) {
        /* MPICH's header refers to this, so each library of that ABI must have it. */
        if (!dlsym(library, "MPIR_Dup_fn"))
            return false;
        *found = ABI_MPICH;
    }
    int length;
    if (queries->Get_library_version((word)version, &length) != ABI_SUCCESS)
        return false;
    return !found->is_open_mpi || is_known_open_mpi(version, file);
}

static void adopt(void *landmark)
{
    static struct lock lock;
    struct abi found;
    struct queries queries;
    char version[VERSION_SIZE + 1] = "";
    void *library = loader_open(loader_path(landmark));
    if (!recognise(library, loader_file_name(landmark), &found, &queries, version)) {
        if (library)
            loader_close(library);
        return;
    }
    lock_take(&lock);
    if (!adopted_landmark) {
        abi = found;
        pmpi = queries;
        process_start_counting(version);
        adopted_library = library;
        adopted_landmark = landmark;
    }
    lock_release(&lock);
}

bool abi_adopt(void *scope, void *function)
{
    void *landmark = dlsym(scope, LANDMARK);
    if (landmark && !adopted_landmark)
        adopt(landmark);
    if (landmark && landmark == adopted_landmark)
        return true;
    process_note_unknown(loader_file_name(landmark ? landmark : function));
    return false;
}

bool abi_defines(const char *name, void *function)
{
    return adopted_library && dlsym(adopted_library, name) == function;
}

bool abi_verify(void)
{
    enum {
        BYTES = 0x1234567
    };
    struct status room[4] = {0}; /* more than enough, in case the layout is another */
    word status = (word)room;
    pmpi.Status_set_elements(status, abi.handles[HANDLE_BYTE], BYTES);
    pmpi.Status_set_cancelled(status, 0);
    if (abi_status_bytes(status) != BYTES || abi_status_is_cancelled(status))
        return false;
    pmpi.Status_set_cancelled(status, 1);
    return abi_status_bytes(status) == BYTES && abi_status_is_cancelled(status);
}
