! The Fortran twin of planted.h. Compile with -ffree-line-length-none.
#define WORK(seconds) block; integer(8) :: now, rate, until; integer, volatile :: turn; integer :: i; call system_clock(now, rate); until = now + int((seconds) * rate, 8); do while (now < until); do i = 1, 2000; turn = i; end do; call system_clock(now); end do; end block

module planted
  implicit none
  double precision, parameter :: BALANCED = 0.55d0, EVEN = 0.2d0, UNEVEN = 0.05d0, FAULT = 0.2d0
contains
  double precision function wall_s()
    integer(8) :: count, rate
    call system_clock(count, rate)
    wall_s = dble(count) / rate
  end function

  double precision function about(seconds)
    double precision, intent(in) :: seconds
    integer(8), save :: state = 0
    !$omp threadprivate(state)
    state = mod(state * 1664525 + 1013904223, 2_8**32)
    about = seconds + (state / 2d0**31 - 1) * min(seconds / 4, 2.5d-4)
  end function

  logical function is_slow(slow, member, members, round)
    character(*), intent(in) :: slow
    integer, intent(in) :: member, members, round
    is_slow = (slow == 'last' .and. member == members - 1) .or. &
              (slow == 'each' .and. member == mod(round, members))
  end function

  double precision function queued_s()
    double precision :: ran, queued
    integer :: file
    open(newunit=file, file='/proc/thread-self/schedstat', action='read')
    read(file, *) ran, queued
    close(file)
    queued_s = 1d-9 * queued
  end function

  character(16) function word(position)
    integer, intent(in) :: position
    call get_command_argument(position, word)
  end function

  double precision function number(position)
    integer, intent(in) :: position
    character(16) :: text
    text = word(position)
    read(text, *) number
  end function
end module
