! The main program has 2 MB of temporaries on the stack, and calls two routines in quick turns.
program huge_main
  implicit none
  double precision :: now = 0
  block
    double precision, volatile :: a(250000)
    a = 1
    do while (now < 0.3)
      a(1:100) = sin(a(1:100))
      a(1:100) = exp(a(1:100))
      call cpu_time(now)
    end do
  end block
end program
