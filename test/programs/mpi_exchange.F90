! The exchange of mpi_exchange.c, through mpif.h, or with -DUSE_MPI or -DUSE_F08 through a module.
#ifdef USE_F08
#define HANDLE(kind) type(kind)
#define E
#define ONLY_E
#else
#define HANDLE(kind) integer
#define E , ierror
#define ONLY_E ierror
#endif
program exchange
#if defined(USE_F08)
    use mpi_f08
    implicit none
    type(MPI_Status) :: status
#else
#ifdef USE_MPI
    use mpi
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
    integer :: ierror, status(MPI_STATUS_SIZE)
#endif
    integer :: rank, peer, round, out(10), in(100), sums(4), all(6), index, count, indices(2), tag
    integer :: ones(2) = 1, places(2) = [0, 8]
    integer, volatile :: cell
    double precision :: sparse(15), found(20)
    integer(MPI_ADDRESS_KIND) :: address(1)
    integer(MPI_OFFSET_KIND) :: offset
    HANDLE(MPI_Request) :: requests(2)
    HANDLE(MPI_Datatype) :: absolute, types(2)
    HANDLE(MPI_Comm) :: world, reversed
    HANDLE(MPI_File) :: file

    call MPI_Init(ONLY_E)
    world = MPI_COMM_WORLD
    call MPI_Comm_rank(world, rank E)
    peer = 1 - rank
    out = rank + 1
    sums = rank + 1
    cell = rank + 1
    all = 0
    types = MPI_INTEGER
    sparse = [(round, round = 1, 15)]

    do round = 1, 3
        call MPI_Irecv(in, 100, MPI_INTEGER, MPI_ANY_SOURCE, 1, world, requests(1) E)
        call MPI_Isend(out, 10, MPI_INTEGER, peer, 1, world, requests(2) E)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE E)
    end do
    call MPI_Send(sparse(1:15:3), 5, MPI_DOUBLE_PRECISION, peer, 2, world E)
    call MPI_Recv(found, 20, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 2, world, MPI_STATUS_IGNORE E)
    if (any(found(1:5) /= sparse(1:15:3))) error stop 'the section arrived changed'

    call MPI_Comm_split(world, 0, peer, reversed E)
    call MPI_Recv_init(in, 100, MPI_INTEGER, rank, 3, reversed, requests(2) E)
    call MPI_Start(requests(2) E)
    call MPI_Ssend(out, 2, MPI_INTEGER, rank, 3, reversed E)
    call MPI_Waitany(2, requests, index, status E)
    call MPI_Start(requests(2) E)
    call MPI_Ssend(out, 3, MPI_INTEGER, rank, 3, reversed E)
    call MPI_Waitsome(2, requests, count, indices, MPI_STATUSES_IGNORE E)
    call MPI_Request_free(requests(2) E)
    call MPI_Comm_free(reversed E)

    call MPI_Allreduce(MPI_IN_PLACE, sums, 4, MPI_INTEGER, MPI_SUM, world E)
    all(3 * rank + 1) = rank + 1
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 3, MPI_INTEGER, world E)
    call MPI_Alltoallw(out, ones, places, types, in, ones, places, types, world E)
    call MPI_Get_address(cell, address(1) E)
    call MPI_Type_create_hindexed(1, ones, address, MPI_INTEGER, absolute E)
    call MPI_Type_commit(absolute E)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, world E)
    call MPI_Type_free(absolute E)

    offset = 24 * rank
    call MPI_File_open(world, 'exchanged', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file E)
    call MPI_File_write_at(file, offset, out, 6, MPI_INTEGER, MPI_STATUS_IGNORE E)
    call MPI_File_close(file E)
    call MPI_Barrier(world E)
#ifdef USE_F08
    tag = status%MPI_TAG
#else
    tag = status(MPI_TAG)
#endif
    if (rank == 0) print '(4(i0, 1x), i0)', sums(4), all(4), in(3), cell, tag
    if (rank == 0) print '(2(i0, 1x), i0)', index, count, indices(1)
    call MPI_Finalize(ONLY_E)
end program
