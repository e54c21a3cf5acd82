! Two calls of MPI_Waitall that the line table cannot tell apart.
program one_line
    use mpi
    implicit none
    integer :: e, first(2), second(2), out(8), in(8, 2)
    out = 0
    call MPI_Init(e)
    call MPI_Irecv(in(1, 1), 8, MPI_INTEGER, 0, 1, MPI_COMM_SELF, first(1), e)
    call MPI_Irecv(in(1, 2), 8, MPI_INTEGER, 0, 2, MPI_COMM_SELF, second(1), e)
    call MPI_Isend(out, 3, MPI_INTEGER, 0, 1, MPI_COMM_SELF, first(2), e)
    call MPI_Isend(out, 5, MPI_INTEGER, 0, 2, MPI_COMM_SELF, second(2), e)
    call MPI_Waitall(2, first, MPI_STATUSES_IGNORE, e); call MPI_Waitall(2, second, MPI_STATUSES_IGNORE, e)
    call MPI_Finalize(e)
end program
