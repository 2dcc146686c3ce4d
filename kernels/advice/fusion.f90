! Two sweeps, of which the second reads the rows that the first writes.
subroutine before(n, h, flux)
  integer, intent(in) :: n
  real(8), intent(inout) :: h(n, n), flux(n, n)
  integer :: i, j
  do j = 2, n
    do i = 1, n
      flux(i, j) = 0.1d0*(h(i, j) - h(i, j - 1))
    end do
  end do
  do j = 2, n - 1
    do i = 1, n
      h(i, j) = h(i, j) + flux(i, j + 1) - flux(i, j)
    end do
  end do
end subroutine

subroutine after(n, h, flux)
  integer, intent(in) :: n
  real(8), intent(inout) :: h(n, n), flux(n, n)
  integer :: i, j
  do j = 2, n
    do i = 1, n
      flux(i, j) = 0.1d0*(h(i, j) - h(i, j - 1))
    end do
    if (j == 2) cycle
    do i = 1, n
      h(i, j - 1) = h(i, j - 1) + flux(i, j) - flux(i, j - 1)
    end do
  end do
end subroutine
