! The Fortran twin of known_split.c.
module physics
  implicit none
  double precision :: spent(4) = 0, last = 0
  double precision, volatile :: x = 0
  character(len=32768), volatile :: text = ' '
contains
  subroutine lap(part)
    integer, intent(in) :: part
    double precision :: now
    call cpu_time(now)
    spent(part) = spent(part) + now - last
    last = now
  end subroutine

  subroutine heavy()
    integer :: i
    real :: draw ! rounds that are all alike would fall into step with the timer
    call random_number(draw)
    do i = 1, int(200000 + 400000 * draw); x = x + 1; end do ! first
    call lap(1)
    do i = 1, 200000; x = x - 1; end do ! second
    call lap(2)
  end subroutine

  subroutine light()
    integer :: i
    do i = 1, 150000; x = x + 2; end do ! third
    call lap(3)
  end subroutine

  subroutine delegate()
    integer :: i
    do i = 1, 20; x = index(text, 'ab'); end do ! library call
    call lap(4)
  end subroutine
end module

program known_split
  use physics
  implicit none
  call cpu_time(last)
  do while (last < 1)
    call heavy()
    call light()
    call delegate()
  end do
  print '(a, f10.6)', 'first', spent(1), 'second', spent(2), 'third', spent(3)
  print '(a, f10.6)', 'library', spent(4), 'total', last
end program
