! Time in each kind of Fortran procedure.
module solver
  implicit none
  integer, parameter :: steps = 20000000
contains
  subroutine relax(x)
    real(8) :: x
    integer :: i
    do i = 1, steps; x = x * 0.5d0 + 1; end do ! HOT
    call inner(x)
    x = x + 1
  contains
    subroutine inner(y)
      real(8) :: y
      integer :: j
      do j = 1, steps; y = y * 0.25d0 + 1; end do
    end subroutine
  end subroutine
end module

subroutine outside(x)
  use solver
  real(8) :: x
  do i = 1, steps; x = x * 0.75d0 + 1; end do
end subroutine

program heat
  use solver
  real(8) :: x
  x = command_argument_count()
  call relax(x)
  call outside(x)
  !$omp parallel num_threads(2) reduction(+ : x)
  do i = 1, steps; x = x * 0.125d0 + 1; end do
  !$omp end parallel
  if (x < 0) stop 1
end program
