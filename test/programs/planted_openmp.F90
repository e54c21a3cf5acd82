! The Fortran twin of planted_openmp.c.
#include "planted.inc"

module solver
  use omp_lib
  use planted
  implicit none
  integer, parameter :: ENTRIES = 5
  integer :: threads
  double precision :: step
  character(16) :: slow
  ! Room for either runtime's lock: gfortran's module gives libgomp's size.
  integer(omp_lock_kind) :: lock(4)
  double precision, allocatable :: waited(:), arrived(:)
contains
  double precision function part_of(thread, round)
    integer, intent(in) :: thread, round
    part_of = merge(UNEVEN + FAULT, UNEVEN, is_slow(slow, thread, threads, round))
  end function

  subroutine update_interior()
    integer :: cell
    !$omp parallel do schedule(static)
    do cell = 0, threads - 1
      WORK(about(BALANCED * step))
    end do
  end subroutine

  subroutine apply_boundary(round)
    integer, intent(in) :: round
    integer :: cell
    double precision :: part
    !$omp parallel do schedule(static) private(part) ! waits in loop
    do cell = 0, threads - 1
      part = part_of(cell, round)
      WORK(EVEN * step)
      WORK(part * step) ! the fault of loop
      arrived(cell) = wall_s()
    end do
    waited = waited + (maxval(arrived) - arrived)
  end subroutine

  subroutine sweep_interior()
    WORK(about(BALANCED * step))
  end subroutine

  subroutine sweep_boundary(part)
    double precision, intent(in) :: part
    WORK(EVEN * step)
    WORK(part * step) ! the fault of barrier
  end subroutine

  subroutine sweep(rounds)
    integer, intent(in) :: rounds
    integer :: round, me
    !$omp parallel private(round, me)
    me = omp_get_thread_num()
    do round = 0, rounds - 1
      call sweep_boundary(part_of(me, round))
      call sweep_interior()
      arrived(me) = wall_s()
      !$omp barrier ! waits in barrier
      if (me == 0) waited = waited + (maxval(arrived) - arrived)
      !$omp barrier
    end do
    !$omp end parallel
  end subroutine

  subroutine write_output()
    double precision :: start
    start = wall_s()
    WORK(FAULT * step) ! the fault of serial
    waited(1:) = waited(1:) + (wall_s() - start)
  end subroutine

  subroutine tally_critical()
    integer :: entry, me
    double precision :: asked
    !$omp parallel private(entry, me, asked)
    me = omp_get_thread_num()
    do entry = 1, ENTRIES
      asked = wall_s()
      !$omp critical ! waits in critical
      waited(me) = waited(me) + (wall_s() - asked)
      WORK(FAULT / ENTRIES * step) ! the fault of critical
      !$omp end critical
      WORK(UNEVEN / ENTRIES * step)
    end do
    !$omp end parallel
  end subroutine

  subroutine tally_lock()
    integer :: entry, me
    double precision :: asked
    !$omp parallel private(entry, me, asked)
    me = omp_get_thread_num()
    do entry = 1, ENTRIES
      asked = wall_s()
      call omp_set_lock(lock(1)) ! waits in lock
      waited(me) = waited(me) + (wall_s() - asked)
      WORK(FAULT / ENTRIES * step) ! the fault of lock
      call omp_unset_lock(lock(1))
      WORK(UNEVEN / ENTRIES * step)
    end do
    !$omp end parallel
  end subroutine

  double precision function team_queued_s() result(sum)
    sum = 0
    !$omp parallel
    !$omp critical (files)
    sum = sum + queued_s()
    !$omp end critical (files)
    !$omp end parallel
  end function
end module

program planted_openmp
  use solver
  implicit none
  character(16) :: name
  double precision :: queued
  integer :: round, rounds, thread

  threads = omp_get_max_threads()
  name = word(1)
  slow = word(2)
  step = number(3)
  rounds = nint(number(4))
  allocate(waited(0:threads - 1), arrived(0:threads - 1), source=0d0)
  call omp_init_lock(lock(1))

  queued = team_queued_s()
  if (name == 'barrier') then
    call sweep(rounds)
  else
    do round = 0, rounds - 1
      call update_interior()
      if (name == 'loop' .or. slow == 'none') then
        call apply_boundary(round)
      else if (name == 'serial') then
        call write_output()
      else if (name == 'critical') then
        call tally_critical()
      else if (name == 'lock') then
        call tally_lock()
      else
        error stop
      end if
    end do
  end if
  print '(a, f12.6)', 'queued ', team_queued_s() - queued
  print '(a, i0, f12.6)', ('waited.', thread, waited(thread), thread = 0, threads - 1)
end program
