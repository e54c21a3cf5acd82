! Two ranks send to each other first, more than any MPI buffers.
program head_to_head
    use mpi
    use iso_fortran_env, only: output_unit
    implicit none
    integer, parameter :: n = 4000000
    integer :: rank, request, ierror
    integer, asynchronous :: token
    real, allocatable :: field(:)

    allocate(field(n), source=0.0)
    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    print '(a, i0)', 'pid ', getpid()
    flush(output_unit)
    ! A receive that is complete cannot be taking the data.
    call MPI_Irecv(token, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, request, ierror)
    call MPI_Send(rank, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, ierror)
    call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
    call MPI_Send(field, n, MPI_REAL, 1 - rank, 0, MPI_COMM_WORLD, ierror) ! the send
    call MPI_Recv(field, n, MPI_REAL, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
    call MPI_Finalize(ierror)
end program
