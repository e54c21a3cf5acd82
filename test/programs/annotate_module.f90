! A routine with a loop that can be vectorised and one that cannot. Tests lengthen it at the mark.
module Solver
contains
  subroutine Relax(n, a, b)
    integer :: n, i
    real(8) :: a(n), b(n)
    do i = 1, n ! vector loop
      a(i) = a(i) * 0.5d0 + b(i)
    end do
    ! cold stretch
    do i = 2, n ! scalar loop
      a(i) = a(i - 1) * 0.5d0 + b(i)
    end do
  end subroutine Relax
end module Solver

program main
  use Solver
  real(8) :: a(1000) = 1, b(1000) = 1, now = 0
  integer :: i
  do while (now < 0.08)
    do i = 1, 200
      call Relax(999 + command_argument_count(), a, b)
    end do
    call cpu_time(now)
  end do
  print *, a(7)
end program main
