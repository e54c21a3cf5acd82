/* The many symbols of one MPI function, and its one name in C. */
#ifndef RANKPROF_PROFILE_MPI_NAMES_H
#define RANKPROF_PROFILE_MPI_NAMES_H

#include <stdbool.h>

#define MPI_NAME_SIZE 64

/* Stands for the call on a stack that shows only MPI's insides. */
#define MPI_NAME_UNKNOWN "[MPI, call unknown]"

/* "MPI_Send" for PMPI_Send, mpi_send_, ompi_send_f and so on. It goes by the form alone, so the
 * symbol must be known to be MPI's. False if it has no such form. */
bool mpi_name_of(const char *symbol, char name[MPI_NAME_SIZE]);

/* Whether a function of that C name moves data or waits, so that its calls ought to be counted. */
bool mpi_name_communicates(const char *name);

#endif
