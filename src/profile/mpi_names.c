#include "profile/mpi_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/text.h"

static bool drop_start(const char **text, const char *start)
{
    bool found = !strncasecmp(*text, start, strlen(start));
    *text += found ? strlen(start) : 0;
    return found;
}

static bool drop_end(const char *text, size_t *length, const char *end)
{
    size_t size = strlen(end);
    bool found = *length > size && !strncasecmp(text + *length - size, end, size);
    *length -= found ? size : 0;
    return found;
}

bool mpi_name_of(const char *symbol, char name[MPI_NAME_SIZE])
{
    /* Open MPI's MPI_Finalize jumps there, and so is on no stack. */
    if (!strcmp(symbol, "ompi_mpi_finalize"))
        symbol = "MPI_Finalize";
    const char *stem = symbol;
    bool extension = drop_start(&stem, "mpix_") || drop_start(&stem, "pmpix_");
    bool standard = extension || drop_start(&stem, "mpi_") || drop_start(&stem, "pmpi_") ||
                    drop_start(&stem, "pmpir_") || drop_start(&stem, "qmpi_") ||
                    (drop_start(&stem, "internal_") && isupper((unsigned char)*stem));
    /* These two start the names of their libraries' insides as well. */
    bool open_mpi = stem == symbol && drop_start(&stem, "ompi_");
    bool mpich = stem == symbol && drop_start(&stem, "mpir_");

    size_t length = strcspn(stem, "@.");
    while (drop_end(stem, &length, "_"))
        ;
    bool large = drop_end(stem, &length, "_large");
    bool fortran = drop_end(stem, &length, "_f08ts") || drop_end(stem, &length, "_f08") ||
                   drop_end(stem, &length, "_fts") || drop_end(stem, &length, "_f");
    bool descriptor = drop_end(stem, &length, "_cdesc");
    drop_end(stem, &length, "_cptr");
    if (!(standard || (open_mpi && fortran) || (mpich && descriptor)) ||
        !isalpha((unsigned char)*stem) || length + sizeof "MPIX__c" > MPI_NAME_SIZE)
        return false;

    snprintf(name, MPI_NAME_SIZE, "MPI%s_%.*s%s", extension ? "X" : "", (int)length, stem,
             large ? "_c" : "");
    char *first = strchr(name, '_') + 1;
    for (char *at = first; *at; at++) {
        if (!isalnum((unsigned char)*at) && *at != '_')
            return false;
        *at = (char)(at == first ? toupper((unsigned char)*at) : tolower((unsigned char)*at));
    }
    return true;
}

bool mpi_name_communicates(const char *name)
{
    static const char *const patterns[] = {
        "*send*",     "*recv*",       "*probe",        "MPI_Wait*",       "MPI_Test*",
        "MPI_Start*", "*barrier*",    "*bcast*",       "*gather*",        "*scatter*",
        "*alltoall*", "*reduce",      "*reduce_c",     "*scan*",          "MPI_Put*",
        "MPI_Get",    "*accumulate*", "MPI_Win_fence", "MPI_File_*read*", "MPI_File_*write*",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (!fnmatch(patterns[i], name, FNM_CASEFOLD))
            return true;
    return false;
}
