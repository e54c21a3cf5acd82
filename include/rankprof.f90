! Names parts of a program for rankprof, and pauses its recording.
!
!     use rankprof
!     call rankprof_begin('solve')
!     call solve()
!     call rankprof_end('solve')
!
! Compile this file with the program, or include it at the top of one
! source file, of fixed or free form. There is no library to link.
! rankprof.h says how it works. The file can be copied into a project.
      module rankprof
      use, intrinsic :: iso_c_binding
      implicit none
      private
      public :: rankprof_begin, rankprof_end
      public :: rankprof_pause, rankprof_resume

      integer(c_int), parameter :: question = 1380974593

      interface
        function confstr(name, answer, size) bind(c, name='confstr')
          import :: c_int, c_funptr, c_size_t
          integer(c_int), value :: name
          type(c_funptr) :: answer
          integer(c_size_t), value :: size
          integer(c_size_t) :: confstr
        end function
      end interface

      abstract interface
        subroutine probe_entry(what, name, length) bind(c)
          import :: c_int, c_char, c_size_t
          integer(c_int), value :: what
          character(kind=c_char), intent(in) :: name(*)
          integer(c_size_t), value :: length
        end subroutine
      end interface

! Threads that set these at the same time set them alike.
      type(c_funptr), save :: found = c_null_funptr
      logical, save :: is_absent = .false.

      contains

      recursive subroutine pass(what, name)
        integer(c_int), intent(in) :: what
        character(len=*), intent(in) :: name
        procedure(probe_entry), pointer :: probe
        type(c_funptr) :: answer
        if (is_absent) return
        answer = found
        if (.not. c_associated(answer)) then
          if (confstr(question, answer, 8_c_size_t) /= 8) then
            is_absent = .true.
            return
          end if
          found = answer
        end if
        call c_f_procpointer(answer, probe)
        call probe(what, name, len(name, c_size_t))
      end subroutine

! Begins a region in the calling thread. Trailing blanks do not count.
      recursive subroutine rankprof_begin(name)
        character(len=*), intent(in) :: name
        call pass(1_c_int, name)
      end subroutine

! Ends the thread's innermost region. Give its name to have that checked.
      recursive subroutine rankprof_end(name)
        character(len=*), intent(in), optional :: name
        if (present(name)) then
          call pass(2_c_int, name)
        else
          call pass(2_c_int, '')
        end if
      end subroutine

! These two act on all threads of the rank. They do not nest.
      recursive subroutine rankprof_pause()
        call pass(3_c_int, '')
      end subroutine

      recursive subroutine rankprof_resume()
        call pass(4_c_int, '')
      end subroutine
      end module rankprof
