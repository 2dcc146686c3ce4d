subroutine arrays(a, b, open_ended, n, s)
  integer :: n, i, j
  real :: a(n, n), b(n, n), open_ended(*), s, t
  do j = 1, n ! => acc parallel loop collapse(2) private(i, t)
    do i = 1, n ! left: inside
      t = b(i, j)
      a(i, j) = t * t
    end do
  end do
  do j = 1, n ! => acc parallel loop private(i) reduction(+:s)
    do i = 1, j ! left: inside
      s = s + a(i, j)
    end do
  end do
  do i = 1, n ! left: no data clause can name open_ended
    open_ended(i) = 0
  end do
end subroutine
