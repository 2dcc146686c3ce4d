module elsewhere
  real :: far
end module

module loops
  implicit none
  real :: factor, mine
  !$omp threadprivate(mine)
contains
  subroutine scalars(a, b, n, top, any_low)
    integer :: n, i, j
    real :: a(n, n), b(n, n), top, t
    logical :: any_low
    rows: do j = 1, n ! => omp parallel do private(i, t) reduction(max:top) reduction(.or.:any_low)
      do i = 1, n ! left: inside the loop at line 14
        t = a(i, j) * 2
        top = max(top, t)
        any_low = any_low .or. t < 0
      end do
    end do rows
    b = a ! left: array syntax
    write (*, *) (a(i, 1), i = 1, n)
  end subroutine

  subroutine neighbours(x, y, z, n)
    integer :: n, i
    real :: x(n), y(n), z(n), s
    s = 0
    do i = 1, n ! => omp do
      x(i) = 1
    end do
    do i = 1, n ! => omp do reduction(+:s)
      s = s + y(i)
    end do
    do i = 1, n ! => omp do
      z(i) = s
    end do
  end subroutine

  ! The second loop would make j private in a region that they shared.
  subroutine counter_read(a, x, n, j0)
    integer :: n, i, j, j0
    real :: a(n, n), x(n)
    j = j0
    do i = 1, n ! => omp parallel do
      x(i) = j
    end do
    do i = 1, n ! => omp parallel do private(j)
      do j = 1, n ! left: inside
        a(j, i) = 0
      end do
    end do
  end subroutine

  subroutine work_arrays(a, kept, n)
    integer :: n, i, j
    real :: a(n, n), kept(n), work(n)
    do j = 1, n ! => omp parallel do private(i, work)
      work = a(:, j) ! left: inside
      do i = 1, n ! left: inside
        a(i, j) = work(n + 1 - i)
      end do
    end do
    do j = 1, n ! left: each iteration overwrites kept
      kept = a(:, j) ! left: array syntax
      a(:, j) = kept(n:1:-1) ! left: array syntax
    end do
  end subroutine

  subroutine host(x, n)
    integer :: n, i
    real :: x(n), t
    do i = 1, n ! left: i changes in each iteration, and a callee names it
      call inner
    end do
    associate (u => t)
      do i = 1, n ! left: may be read after the loop
        x(i) = 0
      end do
    end associate
    call inner
  contains
    subroutine inner
      x(i) = 1
    end subroutine
  end subroutine

  subroutine others(x, names, n, p, q)
    integer :: n, i
    real :: x(n), t
    real, pointer :: p(:), q(:)
    character(8) :: names(n)
    associate (u => t)
      do i = 1, n ! left: another name may reach it
        u = x(i)
        x(i) = u * u
      end do
    end associate
    do i = 1, n ! left: text
      names(1) = names(i)
    end do
    do i = 1, n ! left: mine has a copy in each thread
      x(i) = mine
    end do
    do i = 1, n ! left: rests on p not overlapping q
      p(i) = q(i)
    end do
    do i = 1, n ! left: it can be left early
      if (x(i) < 0) exit
      x(i) = 0
    end do
    do i = 1, n ! left: depends on how it is compiled
      x(i) = 0
      !$ t = t + 1
    end do
    do concurrent (i = 1:n) ! left: DO CONCURRENT
      x(i) = 0
    end do
    do i = 1, n; x(i) = 0; end do ! => omp parallel do
    do i = 1, n ! left: its bounds read n, which it changes
      n = i
      x(i) = n
    end do
  end subroutine

  subroutine flags(a, n, found, listed)
    use elsewhere, only: near => far
    integer :: n, i, j
    real :: a(n, n), listed
    logical :: found
    namelist /settings/ listed
    do j = 1, n ! => omp parallel do private(i) reduction(.or.:found)
      do i = 1, n ! left: inside
        if (a(i, j) < 0) found = .true.
      end do
    end do
    do j = 1, n ! left: listed changes in each iteration, and cannot stand in a clause
      listed = listed + a(1, j)
    end do
    do j = 1, n ! left: cannot stand in a clause
      near = near + a(1, j)
    end do
    do j = 2, n ! left: reads what
      DO I = 2, N ! => omp parallel do if(N-2 > 8000)
        a(i, j) = a(i, j - 1)
      END DO
    end do
  end subroutine

  subroutine shares_counters(x, n)
    integer :: n, i, k
    real :: x(n)
    call first
    call second
    x(1) = k
  contains
    subroutine first
      do i = 1, n ! => omp parallel do
        x(i) = 0
      end do
    end subroutine
    subroutine second
      k = 0
      do i = 1, n ! left: k may be read after the loop
        if (x(i) > 0) k = i
      end do
    end subroutine
  end subroutine

  pure subroutine clean(x)
    real, intent(out) :: x(:)
    integer :: i
    do i = 1, size(x) ! left: pure procedure
      x(i) = 0
    end do
  end subroutine
end module
