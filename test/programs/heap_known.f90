! Known allocation in Fortran, as in heap_known.c. Two threads make small blocks; one frees them.
program heap_known
  implicit none
  type box
    character, pointer :: bytes(:)
  end type
  integer, parameter :: mib = 1048576
  type(box), save, volatile :: nodes(200000), one
  real(8), allocatable, volatile :: grid(:)
  integer :: i

  allocate(one%bytes(40 * mib)) ! the scratch
  deallocate(one%bytes)
  do i = 1, 1000
    allocate(one%bytes(10000)) ! the leak
  end do
  !$omp parallel do num_threads(2)
  do i = 1, size(nodes)
    allocate(nodes(i)%bytes(120)) ! the nodes
  end do
  allocate(grid(6 * mib)) ! the grid
  deallocate(grid)
  do i = 1, size(nodes)
    deallocate(nodes(i)%bytes)
  end do
  do i = 1, 30000
    allocate(one%bytes(4000)) ! the churn
    deallocate(one%bytes)
  end do
end program
