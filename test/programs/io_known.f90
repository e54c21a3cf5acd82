! Formatted, unformatted, stream and direct access, and a unit that is never closed.
program known
  implicit none
  real(8) :: field(50000), total
  integer :: i, unit

  field = 1
  open(newunit=unit, file='formatted')
  do i = 1, 5000
    write(unit, '(i8, f12.4)') i, field(i)
  end do
  do i = 1, 300
    write(unit, '(a)') 'flush'
    flush(unit) ! each one a call
  end do
  close(unit)

  open(newunit=unit, file='records', form='unformatted')
  write(unit) field
  rewind(unit)
  read(unit) field ! reads it back
  close(unit)

  open(newunit=unit, file='direct', access='direct', recl=80)
  write(unit, rec=3) field(1:10)
  read(unit, rec=3) total
  close(unit)

  open(newunit=unit, file='left-open', access='stream')
  write(unit) field(1:7), total
end program
