! Two loops under !$OMP SIMD, of which compilers vectorise one, and two parallel nests.
module kernels
  implicit none
contains
  subroutine update(n, x, y, z)
    integer, intent(in) :: n
    real(8), intent(out) :: x(n)
    real(8), intent(in) :: y(n), z(n)
    integer :: i
    real(8) :: t
    !$OMP SIMD PRIVATE(t)
    do i = 1, n ! update starts
      t = y(i) * z(i)
      x(i) = t / (y(i) + z(i)) ! update ends
    end do
  end subroutine

  ! A division that may trap cannot be done in lanes that the condition leaves out.
  subroutine limit(n, x, y, z)
    integer, intent(in) :: n
    real(8), intent(inout) :: x(n)
    real(8), intent(in) :: y(n), z(n)
    integer :: i
    !$OMP SIMD
    do i = 1, n ! limit starts
      if (y(i) * z(i) > 0) then
        x(i) = y(i) / z(i) + z(i) / y(i)
      else
        x(i) = x(i) / z(i) ! limit ends
      end if
    end do
  end subroutine

  subroutine sweep(n, m, grid)
    integer, intent(in) :: n, m
    real(8), intent(inout) :: grid(n, m)
    integer :: i, j
    !$OMP PARALLEL DO PRIVATE(i)
    do j = 1, m ! outer starts
      do i = 2, n ! sweep starts
        grid(i, j) = 0.5d0 * grid(i - 1, j) + 0.25d0 * grid(i, j) ! sweep ends
      end do
    end do
  end subroutine

  ! gcc gives the outer loop a second entry, and none of its jumps the line of its DO statement.
  subroutine pair(n, m, grid, x)
    integer, intent(in) :: n, m
    real(8), intent(inout) :: grid(n, m)
    real(8), intent(in) :: x(n)
    integer :: i, j
    !$OMP PARALLEL DO PRIVATE(i)
    do j = 1, m
      !$OMP SIMD
      do i = 2, n - 1 ! former starts
        grid(i, j) = grid(i, j) / (x(i - 1) + x(i + 1)) ! former ends
      end do
      do i = 1, n ! latter starts
        grid(i, j) = 1 + 0.5d0 * grid(n - i / 2, j) ! latter ends
      end do
    end do
  end subroutine
end module

program loops_simd
  use kernels
  implicit none
  integer :: n, step, kernel
  real(8), allocatable :: x(:), y(:), z(:), grid(:, :)
  real(8) :: start, now
  n = 1001 + command_argument_count()
  allocate (x(n), y(n), z(n), grid(n, n / 100))
  x = 1
  y = 2
  z = 3
  grid = 1
  do kernel = 1, 4
    call cpu_time(start)
    now = start
    do while (now - start < 0.05)
      do step = 1, 50
        if (kernel == 1) call update(n, x, y, z)
        if (kernel == 2) call limit(n, x, y, z)
        if (kernel == 3) call sweep(n, n / 100, grid)
        if (kernel == 4) call pair(n, n / 100, grid, y)
      end do
      call cpu_time(now)
    end do
  end do
  print *, x(1), grid(2, 1)
end program
