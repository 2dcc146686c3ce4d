subroutine faults(a, x, n, s)
  integer :: n, i, j
  real :: a(n, n), x(n), work(100), s, t
  !$OMP PARALLEL DO ! race: missing private t; missing reduction s
  do j = 1, n
    do i = 1, n
      t = a(i, j)
      s = s + t * t
    end do
  end do
  !$omp parallel do ! race: missing private work
  do j = 1, n
    work = a(1:100, j)
    a(1:100, j) = work(100:1:-1)
  end do
  !$omp parallel
  !$omp do ! race: wrong nowait a
  do j = 2, n
    a(:, j) = 0
  end do
  !$omp enddo nowait
  !$omp do
  do j = 2, n
    x(j) = a(1, j - 1)
  end do
  !$omp end parallel
end subroutine

subroutine sound(a, n, s)
  integer :: n, i, j
  real :: a(n, n), s, t, u
  common /own/ u
  !$omp threadprivate(/own/)
  !$omp parallel default(shared) &
  !$omp & private(T)
  !$omp do
  do j = 1, n
    do i = 1, n
      t = a(i, j)
      u = t
      a(i, j) = u * t
      !$omp critical
      s = s + t
      !$omp end critical
    end do
  end do
  !$omp end parallel
end subroutine
