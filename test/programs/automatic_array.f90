! A 1 MB automatic array lies between the hot loop and its two callers, which share the time 2:1.
module layers
  implicit none
contains
  subroutine hot(a, n)
    integer, intent(in) :: n
    double precision, intent(inout) :: a(n)
    a = sqrt(a + 1)
  end subroutine

  subroutine with_array(n, total)
    integer, intent(in) :: n
    double precision, intent(inout) :: total
    double precision :: a(n)
    integer :: i
    a = total
    do i = 1, 10
      call hot(a, n)
    end do
    total = a(n)
  end subroutine

  subroutine phase(until, n, total)
    double precision, intent(in) :: until
    integer, intent(in) :: n
    double precision, intent(inout) :: total
    double precision :: now
    do
      call with_array(n, total)
      call cpu_time(now)
      if (now > until) exit
    end do
  end subroutine

  subroutine early(n, total)
    integer, intent(in) :: n
    double precision, intent(inout) :: total
    call phase(0.6d0, n, total)
  end subroutine

  subroutine late(n, total)
    integer, intent(in) :: n
    double precision, intent(inout) :: total
    call phase(0.9d0, n, total)
  end subroutine
end module

program automatic_array
  use layers
  implicit none
  double precision :: total = 1
  call early(131072 + command_argument_count(), total)
  call late(131072 + command_argument_count(), total)
  print *, total
end program
