! The Fortran twin of planted_mpi.c.
#include "planted.inc"

module solver
  use planted
  implicit none
  ! With Open MPI's module, gfortran 12 gives the call of MPI_Wait the line of 'end subroutine'.
  include 'mpif.h'
  integer, parameter :: HALO = 2**13, RENDEZVOUS = 2**17, LARGE = 2**24
  integer, parameter :: READY = 1, ENTERED = 2, LEFT = 3
  integer :: rank, ranks
  double precision :: step, out(LARGE / 8), in(LARGE / 8)
  interface
    subroutine usleep(microseconds) bind(C)
      use iso_c_binding
      integer(c_int), value :: microseconds
    end subroutine
  end interface
contains
  subroutine update_interior(asleep)
    logical, intent(in) :: asleep
    if (asleep) then
      call usleep(int(1d6 * BALANCED * step))
    else
      WORK(about(BALANCED * step))
    end if
  end subroutine

  subroutine apply_boundary(part)
    double precision, intent(in) :: part
    WORK(EVEN * step)
    WORK(part * step) ! the fault
  end subroutine

  subroutine read_boundary(part)
    double precision, intent(in) :: part
    call usleep(int(1d6 * part * step)) ! the sleep
  end subroutine

  subroutine smooth(part)
    double precision, intent(in) :: part
    WORK(part * step)
  end subroutine

  subroutine smooth_interior()
    call smooth(about(BALANCED * step) / step)
  end subroutine

  subroutine smooth_boundary(part)
    double precision, intent(in) :: part
    call smooth(EVEN + part) ! the helper's call
  end subroutine

  subroutine stand_by(until)
    double precision, intent(in) :: until
    call usleep(max(0, int(1d6 * (until - wall_s()))))
  end subroutine

  subroutine compute(layout, part)
    character(*), intent(in) :: layout
    double precision, intent(in) :: part
    select case (layout)
    case ('after')
      call update_interior(ranks == 3)
      if (ranks /= 3 .or. part > UNEVEN) then
        call apply_boundary(part)
      else
        call usleep(int(1d6 * (EVEN + part) * step))
      end if
    case ('before')
      call apply_boundary(part)
      call update_interior(.false.)
    case ('helper-after')
      call smooth_interior()
      call smooth_boundary(part)
    case ('helper-before')
      call smooth_boundary(part)
      call smooth_interior()
    case ('asleep')
      call update_interior(.true.)
      call read_boundary(part - UNEVEN)
    case default
      error stop
    end select
  end subroutine

  subroutine meet(name, half, times)
    character(*), intent(in) :: name
    integer, intent(in) :: half
    double precision, intent(out) :: times(3)
    integer, parameter :: all = MPI_COMM_WORLD, REAL8 = MPI_DOUBLE_PRECISION
    integer :: requests(4), status(MPI_STATUS_SIZE), statuses(MPI_STATUS_SIZE, 4), last, peer, e
    last = ranks - 1
    peer = last - rank

    times(READY:ENTERED) = wall_s()
    select case (name)
    case ('allreduce')
      call MPI_Allreduce(out, in, 1, REAL8, MPI_SUM, all, e) ! in allreduce
    case ('barrier')
      call MPI_Barrier(all, e) ! in barrier
    case ('split')
      call MPI_Allreduce(out, in, 1, REAL8, MPI_MAX, half, e) ! in split
    case ('bcast')
      call MPI_Bcast(out, 1, REAL8, last, all, e) ! in bcast
    case ('reduce')
      call MPI_Reduce(out, in, 1, REAL8, MPI_SUM, 0, all, e) ! in reduce
    case ('iallreduce')
      call MPI_Iallreduce(out, in, 1, REAL8, MPI_SUM, all, requests(1), e)
      times(ENTERED) = wall_s()
      call MPI_Wait(requests(1), status, e) ! in iallreduce
    case ('waitall')
      call MPI_Irecv(in, 64, MPI_BYTE, peer, 0, all, requests(1), e)
      call MPI_Isend(out, 64, MPI_BYTE, peer, 0, all, requests(2), e)
      times(ENTERED) = wall_s()
      call MPI_Waitall(2, requests, statuses, e) ! in waitall
    case ('halo')
      call MPI_Irecv(in, HALO, MPI_BYTE, peer, 0, all, requests(1), e)
      call MPI_Irecv(in(HALO / 8 + 1), HALO, MPI_BYTE, peer, 0, all, requests(2), e)
      call MPI_Isend(out, HALO, MPI_BYTE, peer, 0, all, requests(3), e)
      call MPI_Isend(out, HALO, MPI_BYTE, peer, 0, all, requests(4), e)
      times(ENTERED) = wall_s()
      call MPI_Waitall(4, requests, statuses, e) ! in halo
    case ('send', 'ssend')
      if (rank /= 0) then
        call MPI_Recv(in, RENDEZVOUS, MPI_BYTE, peer, 0, all, status, e)
      else if (name == 'send') then
        call MPI_Send(out, RENDEZVOUS, MPI_BYTE, peer, 0, all, e) ! in send
      else
        call MPI_Ssend(out, 8, MPI_BYTE, peer, 0, all, e) ! in ssend
      end if
    case ('transfer')
      if (rank == 0) then
        call MPI_Recv(in, LARGE, MPI_BYTE, peer, 0, all, status, e) ! in transfer
      else
        call MPI_Send(out, LARGE, MPI_BYTE, peer, 0, all, e)
      end if
    case ('chain')
      if (rank == 0) then
        call MPI_Recv(in, 1, REAL8, 1, 0, all, status, e) ! at the chain's end
      else
        if (rank < last) call MPI_Recv(in, 1, REAL8, rank + 1, 0, all, status, e) ! in chain
        times([READY, LEFT]) = wall_s()
        call MPI_Send(out, 1, REAL8, rank - 1, 0, all, e)
        return
      end if
    case default
      error stop
    end select
    times(LEFT) = wall_s()
  end subroutine

  subroutine write_times(times, queued)
    double precision, intent(in) :: times(:, :), queued
    character(32) :: name
    integer :: file
    write(name, '(a, i0)') 'times.', rank
    open(newunit=file, file=name)
    write(file, '(f0.9)') queued
    write(file, '(f0.9, 1x, f0.9, 1x, f0.9)') times
    close(file)
  end subroutine
end module

program planted_mpi
  use solver
  implicit none
  character(16) :: name, slow, layout
  double precision, allocatable :: times(:, :)
  double precision :: queued, start
  integer :: round, half, e

  name = word(1)
  slow = word(2)
  layout = word(3)
  step = number(4)
  allocate(times(3, 0:nint(number(5)) - 1))
  if (name == 'transfer') then
    out = 1
    in = 1
  end if

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  call MPI_Comm_split(MPI_COMM_WORLD, mod(rank, 2), -rank, half, e)
  call MPI_Barrier(MPI_COMM_WORLD, e)

  queued = queued_s()
  start = wall_s()
  do round = 0, ubound(times, 2)
    if (name == 'split' .and. mod(rank, 2) == 0) then
      call stand_by(start + (round + 1) * step)
    else
      call compute(layout, merge(UNEVEN + FAULT, UNEVEN, is_slow(slow, rank, ranks, round)))
    end if
    call meet(name, half, times(:, round))
  end do
  queued = queued_s() - queued

  call MPI_Finalize(e)
  call write_times(times, queued)
end program
