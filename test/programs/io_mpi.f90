! MPI-IO through the Fortran binding.
program shared
  use mpi
  implicit none
  real(8) :: field(1000)
  integer :: file, rank, error
  integer(MPI_OFFSET_KIND) :: own

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  field = rank
  own = rank * 8000
  call MPI_File_open(MPI_COMM_WORLD, 'shared', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, &
                     file, error)
  call MPI_File_write_at_all(file, own, field, 1000, MPI_REAL8, MPI_STATUS_IGNORE, error)
  call MPI_File_read_at(file, own, field, 250, MPI_REAL8, MPI_STATUS_IGNORE, error)
  call MPI_File_close(file, error)
  call MPI_Finalize(error)
end program
