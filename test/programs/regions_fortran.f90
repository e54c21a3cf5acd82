! Names with trailing blanks, one reused buffer, threads, and a pause.
program regions
  use rankprof
  implicit none
  character(len=20) :: name
  integer :: i
  call rankprof_begin('main')
  do i = 1, 4
    write (name, '(a,i0)') 'sweep ', mod(i, 2)
    call rankprof_begin(name)
    call rankprof_end(trim(name))
  end do
  !$omp parallel num_threads(2)
  call rankprof_begin('team')
  call rankprof_end()
  !$omp end parallel
  call rankprof_pause()
  call rankprof_begin('unseen')
  call rankprof_end('unseen')
  call rankprof_resume()
  call rankprof_end('main')
  print '(a)', 'done'
end program
